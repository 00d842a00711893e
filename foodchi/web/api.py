"""The JSON API. The docstrings of its endpoints are shown on the API page."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from foodchi.db.filters import RecipeFilter
from foodchi.lookup import filters, lists, similar, users
from foodchi.lookup.lists import LiveRecommender, Recommendations
from foodchi.web import parameters
from foodchi.web.parameters import LevelParameter, Likes, ListName, MaxMinutes, Search, Tags, Top, Without
from foodchi.web.source import SiteVisit, SourceOf

_MATCHES = 20


@dataclass(frozen=True)
class Error:
    detail: str


@dataclass(frozen=True)
class DishMatch:
    dish: str
    dish_en: str | None
    family: str | None
    users: int
    dish_id: int


@dataclass(frozen=True)
class Matches:
    dishes: list[DishMatch]
    guessed: bool


@dataclass(frozen=True)
class _FilterWords:
    tags: tuple[str, ...]
    without: tuple[str, ...]
    max_minutes: int | None

    def understand(self, visit: SiteVisit) -> RecipeFilter:
        return filters.understand(visit.connection, visit.site, self.tags, self.without, self.max_minutes)


async def _filter_words(
    tag: Tags = (), without: Without = (), max_minutes: MaxMinutes = None
) -> _FilterWords:
    return _FilterWords(tag, without, max_minutes)


FilterWords = Annotated[_FilterWords, Depends(_filter_words)]

router = APIRouter(
    prefix="/api",
    dependencies=[Depends(parameters.refuse_ignored)],
    responses={
        404: {"model": Error, "description": "An unknown site, user, dish, recipe or list, or no lists yet"},
        422: {"model": Error, "description": "A parameter is unknown, wrong or past its limit"},
    },
)


# Ids and names are text that may hold slashes, hence ":path".
@router.get("/sites/{site}/users/{user_id:path}/recommendations")
def user_recommendations(
    source: SourceOf,
    site: str,
    user_id: str,
    words: FilterWords,
    level: LevelParameter = None,
    top: Top = None,
    list_name: ListName = None,
) -> Recommendations:
    """A user's list."""
    with source.visit(site) as visit:
        user, recipe_filter = users.find(visit.connection, visit.site, user_id), words.understand(visit)
        level = level or (None if list_name is None else "recipe")
        recommender = LiveRecommender(visit.connection, visit.site, level, top, recipe_filter)
        return recommender.for_user(user) if list_name is None else recommender.named(user, list_name)


@router.get("/sites/{site}/recommendations")
def recommendations_for_likes(
    source: SourceOf,
    site: str,
    likes: Likes,
    words: FilterWords,
    level: LevelParameter = None,
    top: Top = None,
) -> Recommendations:
    """A list for someone new who has named some likes."""
    with source.visit(site) as visit:
        recommender = LiveRecommender(visit.connection, visit.site, level, top, words.understand(visit))
        return recommender.for_likes(source.names(visit), likes)


@router.get("/sites/{site}/popular")
def popular(
    source: SourceOf, site: str, words: FilterWords, level: LevelParameter = None, top: Top = None
) -> Recommendations:
    """The popular list, for someone of whom nothing is known. It has the same form as a user's list."""
    with source.visit(site) as visit:
        return LiveRecommender(visit.connection, visit.site, level, top, words.understand(visit)).popular()


@router.get("/sites/{site}/dishes/{name:path}/similar")
def similar_dishes(
    source: SourceOf,
    site: str,
    name: str,
    words: FilterWords,
    top: Top = None,
    model: Annotated[
        similar.SimilarModel | None, Query(description="`word2vec` gives the neighbours by that model alone.")
    ] = None,
) -> similar.SimilarDishes:
    """Dishes like this one. The name may be Chinese, English, pinyin or misspelt."""
    with source.visit(site) as visit:
        names, recipe_filter = source.names(visit), words.understand(visit)
        return similar.dishes(visit.connection, visit.site, names, name, top, recipe_filter, model)


@router.get("/sites/{site}/recipes/{recipe_id:path}/similar")
def similar_recipes(
    source: SourceOf, site: str, recipe_id: str, words: FilterWords, top: Top = None
) -> similar.SimilarRecipes:
    """Recipes like this one."""
    with source.visit(site) as visit:
        names, recipe_filter = source.names(visit), words.understand(visit)
        return similar.recipes(visit.connection, visit.site, names, recipe_id, top, recipe_filter)


@router.get("/sites/{site}/dishes")
def search_dishes(source: SourceOf, site: str, q: Search = "", top: Top = None) -> Matches:
    """Dishes by name, best liked first. `guessed` is true if none matches and these are only near to `q`."""
    with source.visit(site) as visit:
        found, guessed = source.names(visit).find(q, top or _MATCHES)
    return Matches(
        [DishMatch(dish.name, dish.name_en, dish.family, dish.users, dish.id) for dish in found], guessed
    )


@router.get("/sites/{site}/tags")
def tags(source: SourceOf, site: str) -> dict[str, list[str]]:
    """The values for `tag`: the diets, and then the site's own tags, commonest first."""
    with source.visit(site) as visit:
        return {"tags": source.facets(visit).tags}


@router.get("/sites/{site}/lists")
def list_names(source: SourceOf, site: str) -> dict[str, list[str]]:
    """The values for `list`."""
    with source.visit(site) as visit:
        return {"lists": lists.names(visit.connection, visit.site)}


@router.get("/sites")
def sites(source: SourceOf) -> dict[str, list[str]]:
    """The names of the sites."""
    return {"sites": [site.name for site in source.sites()]}
