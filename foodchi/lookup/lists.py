"""Recommendations: a user's stored list, or a list made from the stored model."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

import sqlalchemy as sa

from foodchi.db.lists import Live, live
from foodchi.db.sites import Site
from foodchi.db.views.lists import VIEWS
from foodchi.errors import NotFoundError
from foodchi.lookup import dishes, recipes, users
from foodchi.lookup.exclusions import Exclusions
from foodchi.lookup.likes import Like, understand
from foodchi.lookup.recipes import Recipe

if TYPE_CHECKING:
    from foodchi.lookup.names import DishNames

Level = Literal["dish", "recipe"]

_Dish = tuple[str | None, str | None, int | None]
"""Name, English name and id."""

_DEEPEST_REFILL = 5000
# Beyond this many, a user's older likes cost much time and change little.
_NEWEST_LIKES = 1000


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


@dataclass(frozen=True)
class _Candidate:
    recipe: Recipe
    dish: _Dish
    """A listed dish stays what it was, should its recipe have been remapped."""
    score: float
    because: str | None


def version(connection: sa.Connection, site: Site, level: Level | None) -> Live:
    """The live lists at this level. With no level: dishes, or recipes on a site that has only those."""
    levels = live(connection, site)
    if found := levels.get(level or ("dish" if "dish" in levels else "recipe")):
        return found
    wanted = f"{level} lists" if level else "lists"
    raise NotFoundError(f"{site.name} has no {wanted} yet. Run `foodchi etl` and `foodchi train`.")


class Lister:
    """Makes lists from one live version, within one read transaction."""

    def __init__(
        self,
        connection: sa.Connection,
        site: Site,
        level: Level | None = None,
        top: int | None = None,
        without: Sequence[str] = (),
    ) -> None:
        self._connection, self._site = connection, site
        self._without = Exclusions(without)
        self._live = version(connection, site, level)
        self._top = top or self._live.top
        self.level = self._live.level

    def for_user(self, user: users.User) -> Recommendations:
        """The stored list. The model supplies what is missing: after filtering, or for a user who is new."""
        stored = self._stored(user)
        if stored and not self._without and self._top <= self._live.top:
            return self._answer(stored, user.user_id, [], [])
        notes = [] if stored else ["The last training run left no list for this user; this one is made now."]
        return self._answer(itertools.chain(stored, self._refill(user)), user.user_id, [], notes)

    def for_likes(self, names: "DishNames", typed: Sequence[str]) -> Recommendations:
        likes, keys = understand(self._connection, self._site, names, self.level, typed)
        answer = self._answer(self._modelled(keys, ()), None, likes, [])
        if answer.recommendations and not any(row.because for row in answer.recommendations):
            answer.notes.append(
                f"The {answer.model} model links nothing to these, so this is what is popular."
            )
        return answer

    def _answer(
        self, candidates: Iterable[_Candidate], user_id: str | None, likes: list[Like], notes: list[str]
    ) -> Recommendations:
        if self._without and not recipes.any_ingredients(self._connection, self._site):
            candidates = []
            notes.append("No recipe here has a list of ingredients, so none can pass the filter.")
        rows = list(itertools.islice(self._passing(candidates), self._top))
        if self._without and candidates and len(rows) < self._top:
            notes.append("No more pass the filter, which also leaves out recipes with unknown ingredients.")
        return Recommendations(
            self._site.name,
            user_id,
            likes,
            self._without.ingredients,
            self.level,
            self._live.model,
            datetime.fromtimestamp(int(self._live.trained_at), UTC),
            rows,
            notes,
        )

    def _passing(self, candidates: Iterable[_Candidate]) -> Iterator[Row]:
        tried: set[int | None] = set()
        ranks = itertools.count(1)
        for candidate in candidates:
            dish, dish_en, dish_id = candidate.dish
            item = dish_id if self.level == "dish" else candidate.recipe.key
            if item not in tried and (recipe := self._recipe_to_cook(candidate)):
                cooking = recipe.recipe_id, recipe.title, recipe.recipe_url, recipe.ingredients
                yield Row(next(ranks), dish, dish_en, candidate.score, candidate.because, *cooking, dish_id)
            tried.add(item)

    def _recipe_to_cook(self, candidate: _Candidate) -> Recipe | None:
        if not self._without:
            return candidate.recipe
        dish, dish_en, dish_id = candidate.dish
        if self._without.named_in(dish, dish_en):
            return None
        if self._without.allow(candidate.recipe):
            return candidate.recipe
        if self.level == "recipe" or dish_id is None:
            return None
        others = recipes.with_ingredients(self._connection, self._site, dish_id)
        return next(filter(self._without.allow, others), None)

    def _stored(self, user: users.User) -> list[_Candidate]:
        values = {"site": self._site.name, "user_id": user.user_id}
        rows = self._connection.execute(_STORED[self.level], values).all()
        found = recipes.by_id(self._connection, self._site, [row.recipe_id for row in rows])
        return [
            _Candidate(
                found[row.recipe_id],
                (row.dish, row.dish_en, row.dish_id) if self.level == "dish" else _dish(found[row.recipe_id]),
                row.score,
                row.because,
            )
            for row in rows
        ]

    def _refill(self, user: users.User) -> Iterator[_Candidate]:
        yield from self._modelled(*users.history(self._connection, user, self.level, _NEWEST_LIKES))

    def _modelled(self, liked: Collection[int], seen: Collection[int]) -> Iterator[_Candidate]:
        """The model's suggestions, best first. Each time a filter uses them up, they start again, longer."""
        from foodchi.recommender.serving import serve

        size = self._top
        dish_of: dict[int, _Dish]
        while True:
            suggestions = serve.for_likes(self._connection, self._site, self.level, liked, size, seen)
            items = {key for each in suggestions for key in (each.item_id, each.because_id) if key}
            if self.level == "dish":
                found = recipes.by_key(self._connection, [each.recipe_id for each in suggestions])
                named = dishes.by_key(self._connection, self._site, items)
                dish_of = {key: (dish.name, dish.name_en, dish.id) for key, dish in named.items()}
                names = {key: dish.name for key, dish in named.items()}
            else:
                found = recipes.by_key(self._connection, items)
                dish_of = {key: _dish(recipe) for key, recipe in found.items()}
                names = {key: recipe.title or recipe.recipe_id for key, recipe in found.items()}
            for each in suggestions:
                because = names[each.because_id] if each.because_id else None
                yield _Candidate(found[each.recipe_id], dish_of[each.item_id], each.score, because)
            if len(suggestions) < size or size == _DEEPEST_REFILL:
                return
            size = min(size * 5, _DEEPEST_REFILL)


def _dish(recipe: Recipe) -> _Dish:
    return recipe.dish, recipe.dish_en, recipe.dish_id


def _one_users_rows(view_name: str) -> sa.Executable:
    view = VIEWS[view_name].subquery()
    theirs = (view.c.site == sa.bindparam("site")) & (view.c.user_id == sa.bindparam("user_id"))
    return sa.select(view).where(theirs).order_by(view.c.rank)


_STORED = {"dish": _one_users_rows("recommendations"), "recipe": _one_users_rows("recipe_recommendations")}
