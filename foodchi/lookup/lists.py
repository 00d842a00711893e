"""Recommendations: a user's stored list, or a list made from the stored model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from foodchi.db.filters import RecipeFilter
from foodchi.db.lists import Level, Live, live
from foodchi.db.sites import StoredSite
from foodchi.db.tables.lists import named_lists
from foodchi.db.views.lists import VIEWS
from foodchi.errors import BadInputError, NotFoundError
from foodchi.lookup import dishes, recipes
from foodchi.lookup.likes import Like, understand
from foodchi.lookup.recipes import Recipe
from foodchi.lookup.users import User

if TYPE_CHECKING:
    from foodchi.lookup.names import DishNames

NO_FILTER = RecipeFilter()
NO_MORE_PASS = "No more pass the filter. A recipe passes only if what the filter asks about is known of it."


@dataclass(frozen=True)
class Row:
    """A recommended dish with a recipe for it, or a recommended recipe with its dish."""

    rank: int
    dish: str | None
    dish_en: str | None
    score: float
    because: str | None
    recipe_id: str
    title: str | None
    recipe_url: str | None
    ingredients: list[str]
    dish_id: int | None
    reason: str
    because_en: str | None
    because_id: int | None
    """The id of the dish that `because` names, or that the recipe it names is."""
    because_recipe_id: str | None
    minutes: int | None


@dataclass(frozen=True)
class Recommendations:
    site: str
    user_id: str | None
    likes: list[Like]
    without: list[str]
    level: str
    model: str
    trained_at: datetime
    recommendations: list[Row]
    notes: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    max_minutes: int | None = None
    list_name: str | None = None


@dataclass(frozen=True)
class _Entry:
    """A row before its names are looked up. The ids are keys of dishes or of recipes, by the level."""

    item_id: int
    score: float
    reason: str
    because_id: int | None
    recipe_id: int


def version(connection: sa.Connection, site: StoredSite, level: Level | None) -> Live:
    """The live lists at this level. With no level: dishes, or recipes on a site that has only those."""
    levels = live(connection, site)
    if found := levels.get(level or ("dish" if "dish" in levels else "recipe")):
        return found
    wanted = f"{level} lists" if level else "lists"
    raise NotFoundError(f"{site.name} has no {wanted} yet. Run `foodchi etl` and `foodchi train`.")


def names(connection: sa.Connection, site: StoredSite) -> list[str]:
    """The names of the site's live named lists. Every user has each of them, so one user's rows tell."""
    if not (current := live(connection, site).get("recipe")):
        return []
    of_version = named_lists.c.version_id == current.id
    first = sa.select(sa.func.min(named_lists.c.user_id)).where(of_version).scalar_subquery()
    query = sa.select(named_lists.c.name).where(of_version, named_lists.c.user_id == first)
    return sorted(connection.scalars(query))


class LiveRecommender:
    """Makes lists from one live version, within one read transaction."""

    def __init__(
        self,
        connection: sa.Connection,
        site: StoredSite,
        level: Level | None = None,
        top: int | None = None,
        recipe_filter: RecipeFilter = NO_FILTER,
    ) -> None:
        self._connection, self._site, self._top, self._filter = connection, site, top, recipe_filter
        self._live = version(connection, site, level)
        self.level: Level = "dish" if self._live.level == "dish" else "recipe"

    def for_user(self, user: User) -> Recommendations:
        """The stored list. The stored model makes one that is longer or filtered, or for a new user."""
        notes = []
        if not self._filter:
            stored = self._stored(_STORED[self.level], user)
            if len(stored) >= (self._top or 1):
                return self._answer(self._rows(stored[: self._top]), user_id=user.user_id)
            if not stored:
                notes.append("The last training run left no list for this user; this one is made now.")
        return self._answer(self._rows(self._served(user_id=user.key)), user_id=user.user_id, notes=notes)

    def for_likes(self, names: "DishNames", typed: Sequence[str]) -> Recommendations:
        """A list for someone new, who likes these dishes or recipes."""
        wanted = understand(self._connection, self._site, names, self.level, typed)
        entries = self._served(likes=list(wanted.by_key), exclude=wanted.excluded)
        rows = [
            _as_typed(row, wanted.by_key[entry.because_id]) if entry.because_id else row
            for row, entry in zip(self._rows(entries), entries, strict=True)
        ]
        answer = self._answer(rows, likes=wanted.likes)
        if rows and all(row.reason == "popular" for row in rows):
            answer.notes.append(
                f"The {answer.model} model links nothing to these, so this is what is popular."
            )
        return answer

    def popular(self) -> Recommendations:
        """A list for someone of whom nothing is known."""
        return self._answer(self._rows(self._served()))

    def named(self, user: User, name: str) -> Recommendations:
        """The user's list of `[lists.NAME]`, as it is stored."""
        if self.level != "recipe" or self._filter:
            raise BadInputError("A named list holds recipes and has its own filter, so it takes no other.")
        if name not in (known := names(self._connection, self._site)):
            advice = (
                f"There are: {', '.join(known)}." if known else "Add [lists.NAME] to the config and train."
            )
            raise NotFoundError(f"{self._site.name} has no list named {name!r}. {advice}")
        stored = self._stored(_NAMED, user, name=name)[: self._top]
        notes = [] if stored else ["The last training run left no such list for this user."]
        return self._answer(self._rows(stored), user_id=user.user_id, notes=notes, list_name=name)

    def _answer(self, rows: list[Row], **fields: Any) -> Recommendations:
        answer = Recommendations(
            **{"user_id": None, "likes": [], **fields},
            site=self._site.name,
            level=self.level,
            model=self._live.model,
            trained_at=datetime.fromtimestamp(int(self._live.trained_at), UTC),
            recommendations=rows,
            without=list(self._filter.without),
            tags=list(self._filter.tags),
            max_minutes=self._filter.max_minutes,
        )
        if self._filter and len(rows) < (self._top or self._live.top):
            answer.notes.append(NO_MORE_PASS)
        return answer

    def _stored(self, query: sa.Executable, user: User, **values: str) -> list[_Entry]:
        rows = self._connection.execute(query, {"site": self._site.name, "user_id": user.user_id, **values})
        return [_Entry(*row) for row in rows.all()]

    def _served(
        self, user_id: int | None = None, likes: Collection[int] = (), exclude: Collection[int] = ()
    ) -> list[_Entry]:
        # Imported late, since it loads NumPy, which a stored list does without.
        from foodchi.recommender.serving.recommend import recommend

        suggestions = recommend(
            self._connection,
            self._site,
            self.level,
            self._top or self._live.top,
            user_id=user_id,
            likes=likes,
            recipe_filter=self._filter,
            exclude=exclude,
        )
        return [
            _Entry(each.item_id, each.score, each.reason.name.lower(), each.because_id, each.recipe_id)
            for each in suggestions
        ]

    def _rows(self, entries: Sequence[_Entry]) -> list[Row]:
        liked = {entry.because_id for entry in entries if entry.because_id}
        linked = {entry.recipe_id for entry in entries}
        if self.level == "recipe":
            found = recipes.by_key(self._connection, linked | liked)
            return [
                _recipe_row(rank, entry, found[entry.recipe_id], found.get(entry.because_id or 0))
                for rank, entry in enumerate(entries, 1)
            ]
        found = recipes.by_key(self._connection, linked)
        named = dishes.by_key(self._connection, self._site, liked | {entry.item_id for entry in entries})
        return [
            _dish_row(
                rank, entry, found[entry.recipe_id], named[entry.item_id], named.get(entry.because_id or 0)
            )
            for rank, entry in enumerate(entries, 1)
        ]


def _recipe_row(rank: int, entry: _Entry, recipe: Recipe, liked: Recipe | None) -> Row:
    return Row(
        rank=rank,
        dish=recipe.dish,
        dish_en=recipe.dish_en,
        score=entry.score,
        because=(liked.title or liked.recipe_id) if liked else None,
        recipe_id=recipe.recipe_id,
        title=recipe.title,
        recipe_url=recipe.recipe_url,
        ingredients=recipe.ingredients,
        dish_id=recipe.dish_id,
        reason=entry.reason,
        because_en=liked.dish_en if liked else None,
        because_id=liked.dish_id if liked else None,
        because_recipe_id=liked.recipe_id if liked else None,
        minutes=recipe.minutes,
    )


def _dish_row(rank: int, entry: _Entry, recipe: Recipe, dish: dishes.Dish, liked: dishes.Dish | None) -> Row:
    """A listed dish stays what it was, should its recipe have been remapped."""
    row = replace(
        _recipe_row(rank, entry, recipe, None), dish=dish.name, dish_en=dish.name_en, dish_id=dish.id
    )
    return replace(row, because=liked.name, because_en=liked.name_en, because_id=liked.id) if liked else row


def _as_typed(row: Row, like: Like) -> Row:
    """The reason names the dish that was asked for, not the recipe or variant that stood in for it."""
    if like.recipe_id is not None:
        return row
    return replace(
        row, because=like.dish, because_en=like.dish_en, because_id=like.dish_id, because_recipe_id=None
    )


def _one_users_entries(view_name: str) -> sa.Select[*tuple[Any, ...]]:
    view = VIEWS[view_name].subquery().c
    theirs = (view.site == sa.bindparam("site")) & (view.user_id == sa.bindparam("user_id"))
    if "list" in view:
        theirs &= view.list == sa.bindparam("name")
    recipe = recipes.key_of(view.site, view.recipe_id)
    of_dishes = "dish_id" in view
    item = view.dish_id if of_dishes else recipe
    liked = view.because_id if of_dishes else recipes.key_of(view.site, view.because_recipe_id)
    return sa.select(item, view.score, view.reason, liked, recipe).where(theirs).order_by(view.rank)


_STORED = {
    "dish": _one_users_entries("recommendations"),
    "recipe": _one_users_entries("recipe_recommendations"),
}
_NAMED = _one_users_entries("named_recommendations")
