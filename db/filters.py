"""Which recipes a list may hold."""

from dataclasses import dataclass

import sqlalchemy as sa

from foodchi.db.tables.core import is_available, recipes


@dataclass(frozen=True)
class RecipeFilter:
    """A filter whose words are already understood. `lookup.filters.understand` makes one."""

    tags: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    max_minutes: int | None = None

    def __bool__(self) -> bool:
        return bool(self.tags or self.without) or self.max_minutes is not None

    def condition(self) -> sa.ColumnElement[bool]:
        """Whether a row of `recipes` is available and passes."""
        quick = sa.true() if self.max_minutes is None else recipes.c.minutes <= self.max_minutes
        return is_available() & quick
