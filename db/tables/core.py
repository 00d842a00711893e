"""Sites, users, recipes, stars and runs.

`external_id` is the site's own id. Tables of millions of rows have no foreign keys, because PostgreSQL
checks those row by row.
"""

import sqlalchemy as sa

from foodchi.db.dialect import Id
from foodchi.db.tables import metadata

sites = sa.Table(
    "fc_sites",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("top_rating", sa.Double),  # The top of the rating scale. NULL while no star has a rating.
    # True once the user has stated the scale. Otherwise it follows the stored ratings.
    sa.Column("top_rating_fixed", sa.Boolean, nullable=False, server_default=sa.false()),
    # How the last import read its ratings: stars, thumbs or counts. Dislike events count as thumbs.
    sa.Column("rating_kind", sa.Text),
)

users = sa.Table(
    "fc_users",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("site_id", Id, nullable=False),
    sa.Column("external_id", sa.Text, nullable=False),
    sa.Column("name", sa.Text),
    sa.UniqueConstraint("site_id", "external_id"),
    # A forgotten user's id must not pass to a newcomer while a training run still holds it.
    sqlite_autoincrement=True,
)

# Not tied to `sites`, so that a user stays forgotten when their site is dropped and filled again.
forgotten_users = sa.Table("fc_forgotten_digests", metadata, sa.Column("digest", sa.Text, primary_key=True))

recipes = sa.Table(
    "fc_recipes",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("site_id", Id, nullable=False),
    sa.Column("external_id", sa.Text, nullable=False),
    sa.Column("title", sa.Text),
    sa.Column("ingredients", sa.Text),  # Separated by "|". NULL when unknown.
    sa.Column("url", sa.Text),
    sa.Column("tags", sa.Text),  # The site's own tags, in lower case, as a JSON array. NULL when unknown.
    sa.Column("minutes", sa.Integer),
    sa.Column("published_at", sa.BigInteger),
    sa.Column("added_at", sa.BigInteger),  # When foodchi first stored it. NULL if that was before 0.2.0.
    # A recipe is withdrawn by its source, by a crawl that finds its page gone, or by `foodchi hide`.
    sa.Column("unavailable", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("gone", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("hidden", sa.Boolean, nullable=False, server_default=sa.false()),
    # The id leads, since the `stars` view knows only the user's site when it is asked for a recipe.
    sa.UniqueConstraint("external_id", "site_id"),
)

stars = sa.Table(
    "fc_stars",
    metadata,
    sa.Column("user_id", Id, primary_key=True),
    sa.Column("recipe_id", Id, primary_key=True),
    sa.Column("rating", sa.Double),
    sa.Column("starred_at", sa.BigInteger),
    sa.Column("first_seen_at", sa.BigInteger),
    sa.Column("removed_at", sa.BigInteger),
    sa.Column("imported", sa.Boolean, nullable=False, server_default=sa.false()),
    # A thumb down or a dislike event. A low rating is a dislike too, but does not set this.
    sa.Column("disliked", sa.Boolean, nullable=False, server_default=sa.false()),
    # When foodchi stored the star, or brought it back. NULL if that was before 0.2.0.
    sa.Column("stored_at", sa.Double),
    sa.Index(None, "recipe_id", "removed_at"),
    sqlite_with_rowid=False,
)

runs = sa.Table(
    "fc_runs",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("job", sa.Text, nullable=False),
    sa.Column("site", sa.Text),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    sa.Column("detail", sa.Text),
    sa.Column("facts", sa.JSON),
    sa.Column("host", sa.Text, nullable=False),
    sa.Column("lock", sa.Text, nullable=False),
)

DISLIKED_SHARE = 0.4
"""A rating of at most this share of the site's top rating counts as seen, never as liked."""


def is_available(recipe: sa.FromClause = recipes) -> sa.ColumnElement[bool]:
    """Whether a row of `recipes`, or of an alias of it, may be recommended."""
    return ~sa.or_(recipe.c.unavailable, recipe.c.gone, recipe.c.hidden)


is_starred = stars.c.removed_at.is_(None)
is_liked = sa.and_(
    is_starred,
    ~stars.c.disliked,
    sa.or_(stars.c.rating.is_(None), stars.c.rating > sites.c.top_rating * DISLIKED_SHARE),
)
may_dislike = sa.or_(sites.c.top_rating.is_not(None), sites.c.rating_kind.is_not(None))
"""False for a site whose stars are all likes, so that counting them needs only the index."""
site_stars = sites.join(users, users.c.site_id == sites.c.id).join(stars, stars.c.user_id == users.c.id)
