"""Lists for a user or for some likes, and what is like a dish or a recipe."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from foodchi.api.opening import reading
from foodchi.config import Config
from foodchi.db.engine import Database
from foodchi.db.lists import LEVELS, Level
from foodchi.errors import BadInputError
from foodchi.lookup import filters, lists, users
from foodchi.lookup.limits import MAX_ROWS

if TYPE_CHECKING:
    from foodchi.lookup.similar import SimilarDishes, SimilarRecipes


def recommend(
    config: Config,
    user: str | None = None,
    likes: Sequence[str] = (),
    *,
    popular: bool = False,
    list_name: str | None = None,
    level: Level | None = None,
    top: int | None = None,
    tags: Sequence[str] = (),
    without: Sequence[str] = (),
    max_minutes: int | None = None,
    database: Database | None = None,
) -> lists.Recommendations:
    if (user is not None) + bool(likes) + popular != 1:
        raise BadInputError("Name either one user, or dishes with --likes, or ask for --popular.")
    if list_name is not None and user is None:
        raise BadInputError("--list shows a user's named list, so name a user.")
    _check(level, top)
    with reading(config, database) as (connection, site):
        known = None if user is None else users.find(connection, site, user)
        recipe_filter = filters.understand(connection, site, tags, without, max_minutes)
        level = level or (None if list_name is None else "recipe")
        recommender = lists.LiveRecommender(connection, site, level, top, recipe_filter)
        if known:
            return recommender.for_user(known) if list_name is None else recommender.named(known, list_name)
        if popular:
            return recommender.popular()
        from foodchi.lookup.names import DishNames

        return recommender.for_likes(DishNames.enough_for(connection, site, likes), likes)


def similar(
    config: Config,
    name: str,
    *,
    level: Level | None = None,
    model: Literal["word2vec"] | None = None,
    top: int | None = None,
    tags: Sequence[str] = (),
    without: Sequence[str] = (),
    max_minutes: int | None = None,
    database: Database | None = None,
) -> "SimilarDishes | SimilarRecipes":
    from foodchi.lookup import similar as lookup
    from foodchi.lookup.names import DishNames

    _check(level, top)
    if model not in (None, "word2vec"):
        raise BadInputError(f"--model can only be word2vec, not {model!r}. Leave it out for the default.")
    if model and level == "recipe":
        raise BadInputError("word2vec has vectors for dishes only. Leave out `--level recipe`.")
    with reading(config, database) as (connection, site):
        recipe_filter = filters.understand(connection, site, tags, without, max_minutes)
        names = DishNames.enough_for(connection, site, [name])
        if not model and lists.version(connection, site, level).level == "recipe":
            return lookup.recipes(connection, site, names, name, top, recipe_filter)
        return lookup.dishes(connection, site, names, name, top, recipe_filter, model)


def _check(level: str | None, top: int | None) -> None:
    if level not in (None, *LEVELS):
        raise BadInputError(f"--level must be dish or recipe, not {level!r}.")
    if top is not None and not 1 <= top <= MAX_ROWS:
        raise BadInputError(f"--top must be from 1 to {MAX_ROWS}.")
