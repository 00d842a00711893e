"""SQL that unpacks a stored list, and leaves out what has gone stale since it was written.

A slot is a position in a packed list. Staleness is judged as a list is read, so it holds for every version,
and for stars that arrive while a model is training.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.functions import FunctionElement, GenericFunction

from foodchi.db.dialect import spell
from foodchi.db.tables.core import is_available, is_liked, is_starred, recipes, sites, stars
from foodchi.db.tables.dishes import recipe_dishes
from foodchi.db.tables.lists import SCORE_WIDTH, ranks, spare_recipes, versions

Column = sa.ColumnElement[Any]


class number_at(FunctionElement[int]):
    """The number of width `{2}` in slot `{1}` of the packed column `{0}`."""

    type = sa.BigInteger()
    inherit_cache = True


class _may_hold(FunctionElement[bool]):
    """A quick test that is true whenever the packed column `{0}` holds the number `{1}` of width `{2}`."""

    inherit_cache = True


class _renumbered(GenericFunction[Any]):
    """The rows of the query `{0}`, which may refer to the tables joined before it, with a `key` from 0."""

    inherit_cache = True
    package = "foodchi"


spell(
    number_at,
    on_sqlite="CAST(substr({0}, ({1} - 1) * {2} + 1, {2}) AS INTEGER)",
    on_postgresql="CAST(encode(substr({0}, ({1} - 1) * {2} + 1, {2}), 'escape') AS bigint)",
)
spell(
    _may_hold,
    on_sqlite="instr({0}, CAST(substr('0000000000000000000' || {1}, -{2}) AS BLOB))",
    on_postgresql="strpos(encode({0}, 'escape'), lpad(CAST({1} AS text), {2}, '0')) > 0",
)
# A window over the whole view would number the rows too, but no join could then reach a list by its index.
spell(
    _renumbered,
    on_sqlite="json_each((SELECT json_group_array(rank) FROM {0}))",
    on_postgresql="LATERAL (SELECT row_number() OVER (ORDER BY rank) - 1 AS key, rank AS value FROM {0} s)",
)


class Slots:
    """The slots of each row of `table` that may be shown, with ranks that have no gaps.

    A withdrawn recipe is left out, and so is a dish that has no other recipe. With `unstarred`, so is
    whatever the list's user has starred.
    """

    def __init__(self, table: sa.Table, level: str, *, unstarred: bool = False) -> None:
        self._table = table
        item = number_at(table.c.item_ids, ranks.c.rank, versions.c.id_width)
        every = sa.select(ranks.c.rank).where(ranks.c.rank <= table.c.size).correlate_except(ranks)
        kept: sa.SelectBase
        if level == "recipe":
            kept = every.where(_is_available(item))
            if unstarred:
                kept = kept.where(
                    _value(stars, stars.c.user_id, self._own_star, stars.c.recipe_id == item).is_(None)
                )
        else:
            kept = every.where(self._has_recipe(item))
            if unstarred:
                kept = kept.except_(self._starred_dishes(item))
        self.rows = _renumbered(kept.order_by("rank").scalar_subquery()).table_valued(
            sa.column("key", sa.Integer), sa.column("value", sa.Integer)
        )
        self.rank = sa.cast(self.rows.c.key + _constant(1), sa.Integer).label("rank")
        self.item_id = self.number(table.c.item_ids)

    def number(self, packed: Column, width: Column | int = versions.c.id_width) -> Column:
        return number_at(packed, self.rows.c.value, _constant(width) if isinstance(width, int) else width)

    def score(self, scale: Column = versions.c.score_scale) -> sa.Label[float]:
        scaled = self.number(self._table.c.scores, SCORE_WIDTH)
        return scaled.op("/", return_type=sa.Double)(scale).label("score")

    @property
    def linked_recipe(self) -> Column:
        """For a dish, the recipe that was stored with it, or its next best if that one is withdrawn."""
        stored = self.number(self._table.c.recipe_ids, versions.c.recipe_id_width)
        return sa.case((_is_available(stored), stored), else_=spare_recipe(self.item_id))

    def still_likes(self, recipe_id: Column) -> Column:
        rated = stars.join(sites, sites.c.id == versions.c.site_id)
        query = sa.select(is_liked).select_from(rated).where(self._own_star, stars.c.recipe_id == recipe_id)
        return query.correlate_except(stars, sites).scalar_subquery()

    @property
    def _own_star(self) -> Column:
        return (stars.c.user_id == self._table.c.user_id) & is_starred

    def _has_recipe(self, dish_id: Column) -> Column:
        if "recipe_ids" not in self._table.c:
            return is_on_offer(dish_id)
        # The stored recipe is quicker to check, and counts even if `etl` has since moved it to another dish.
        stored = number_at(self._table.c.recipe_ids, ranks.c.rank, versions.c.recipe_id_width)
        return sa.case((_is_available(stored), sa.true()), else_=is_on_offer(dish_id))

    def _starred_dishes(self, item: Column) -> sa.Select[Any]:
        """The slots of dishes that the user has starred. It reads their stars only once."""
        dish_id = _value(
            recipe_dishes, recipe_dishes.c.dish_id, recipe_dishes.c.recipe_id == stars.c.recipe_id
        )
        slot = _value(ranks, ranks.c.rank, ranks.c.rank <= self._table.c.size, item == dish_id)
        listed = _may_hold(self._table.c.item_ids, dish_id, versions.c.id_width)
        return sa.select(slot).select_from(stars).where(self._own_star, listed).correlate_except(stars)


def is_on_offer(dish_id: Column) -> Column:
    """Whether the version's site has an available recipe for this dish."""
    return _any_recipe(dish_id).is_not(None)


def spare_recipe(dish_id: Column) -> Column:
    """The key of the dish's best recipe that is still available, as far as the version ranked them."""
    spare = spare_recipes.c
    theirs = (spare.version_id == versions.c.id, spare.dish_id == dish_id, _is_available(spare.recipe_id))
    ranked = sa.select(spare.recipe_id).where(*theirs).order_by(spare.rank).limit(_constant(1))
    return sa.func.coalesce(ranked.correlate_except(spare_recipes).scalar_subquery(), _any_recipe(dish_id))


def _any_recipe(dish_id: Column) -> Column:
    mapped = recipe_dishes.c
    query = sa.select(mapped.recipe_id).where(mapped.dish_id == dish_id, _is_available(mapped.recipe_id))
    return query.limit(_constant(1)).correlate_except(recipe_dishes).scalar_subquery()


def _is_available(recipe_id: Column) -> Column:
    recipe = recipes.alias()
    on_offer = is_available(recipe) & (recipe.c.site_id == versions.c.site_id)
    return _value(recipe, on_offer, recipe.c.id == recipe_id)


def _value(table: sa.FromClause, column: Column, *conditions: Column) -> Column:
    """Planners run this look-up as it is written. Given a join, they may scan a table for each list."""
    return sa.select(column).select_from(table).where(*conditions).correlate_except(table).scalar_subquery()


def _constant(number: int) -> Column:
    return sa.literal_column(str(number), sa.Integer)
