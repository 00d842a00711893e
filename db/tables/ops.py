"""What the schedulers of all machines share: who is running, who has which tick, and who was told what."""

import sqlalchemy as sa

from foodchi.db.tables import metadata

schedulers = sa.Table(
    "fc_schedulers",
    metadata,
    sa.Column("token", sa.Text, primary_key=True),
    sa.Column("host", sa.Text, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
    sa.Column("timezone", sa.Text, nullable=False),
    sa.Column("lines", sa.JSON, nullable=False),  # The cron line of each job.
    sa.Column("sites", sa.JSON),  # The sites of each job. A job that is left out covers every site.
)

# `job` is a job and a site, like "train foodcom", and `tick` is the time that the cron line named.
# A row for "train" alone marks when training was first scheduled.
ticks = sa.Table(
    "fc_ticks",
    metadata,
    sa.Column("job", sa.Text, primary_key=True),
    sa.Column("tick", sa.BigInteger, primary_key=True),
    sa.Column("finished", sa.Boolean, nullable=False),
    sa.Column("claimed_at", sa.Double, nullable=False),
    sa.Column("lock", sa.Text),  # Held by the scheduler that has the tick. NULL once it hands it back.
    sa.Column("deaths", sa.Integer, nullable=False),  # How many schedulers died while they had it.
)

# A problem that one channel has been told of, until it has also been told of the recovery.
incidents = sa.Table(
    "fc_incidents",
    metadata,
    sa.Column("channel", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("title", sa.Text, nullable=False),
)
