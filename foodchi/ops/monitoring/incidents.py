"""Tells each channel of a problem once, and of its end once, however many schedulers watch."""

from collections.abc import Sequence

import sqlalchemy as sa

from foodchi.db.engine import Database
from foodchi.db.tables.ops import incidents
from foodchi.ops.monitoring.channels import Channel, Message, alert, lapse, recovery
from foodchi.ops.monitoring.health import Health
from foodchi.ops.monitoring.problems import Problem


def report(database: Database, channel: Channel, problems: Sequence[Problem], health: Health) -> None:
    """Send the `problems` that are news, and the end of each incident whose subject has no problem left.

    A message is noted only once it is sent, so one that cannot be delivered is tried at the next check.
    """
    failing, lapsed = ({each.subject for each in found} for found in (health.problems, health.lapsed))
    ours = incidents.c.channel == channel.name
    with database.read() as connection:
        rows = connection.execute(sa.select(incidents).where(ours))
        told = {(row.subject, row.kind): row.title for row in rows}
    messages: list[tuple[Message, sa.Executable]] = []
    for problem in problems:
        if (problem.subject, problem.kind) not in told:
            row = {"subject": problem.subject, "kind": problem.kind, "title": problem.title}
            messages.append((alert(problem), incidents.insert().values(channel=channel.name, **row)))
    for (subject, kind), title in told.items():
        if subject not in failing:
            ended = incidents.delete().where(ours, incidents.c.subject == subject, incidents.c.kind == kind)
            messages.append((lapse(title) if subject in lapsed else recovery(title), ended))
    for message, note in messages:
        if not channel.send(message):
            return
        with database.write() as connection:
            connection.execute(note)
