"""The JSON API."""

from dataclasses import dataclass

from fastapi import APIRouter

from foodchi.lookup import filters, similar, users
from foodchi.lookup.lists import Recommendations, Recommender
from foodchi.web.parameters import LevelParameter, Likes, Search, Top, Without
from foodchi.web.source import SourceOf

_MATCHES = 20


@dataclass(frozen=True)
class Problem:
    detail: str


@dataclass(frozen=True)
class Match:
    dish: str
    dish_en: str | None
    family: str | None
    users: int
    dish_id: int


router = APIRouter(
    prefix="/api",
    responses={
        404: {"model": Problem, "description": "An unknown site, user or dish, or no lists yet"},
        422: {"model": Problem, "description": "A parameter is wrong or past its limit"},
    },
)


@router.get("/sites")
def sites(source: SourceOf) -> dict[str, list[str]]:
    """The names of the sites."""
    return {"sites": [site.name for site in source.sites()]}


# Ids and names are text that may hold slashes, hence ":path".
@router.get("/sites/{site}/users/{user_id:path}/recommendations")
def user_recommendations(
    source: SourceOf,
    site: str,
    user_id: str,
    level: LevelParameter = None,
    top: Top = None,
    without: Without = (),
) -> Recommendations:
    """A user's list."""
    with source.visit(site) as visit:
        user = users.find(visit.connection, visit.site, user_id)
        return Recommender(
            visit.connection,
            visit.site,
            level,
            top,
            filters.understand(visit.connection, visit.site, without=without),
        ).for_user(user)


@router.get("/sites/{site}/recommendations")
def recommendations_for_likes(
    source: SourceOf,
    site: str,
    likes: Likes,
    level: LevelParameter = None,
    top: Top = None,
    without: Without = (),
) -> Recommendations:
    """A list for someone new, from the stored model."""
    with source.visit(site) as visit:
        return Recommender(
            visit.connection,
            visit.site,
            level,
            top,
            filters.understand(visit.connection, visit.site, without=without),
        ).for_likes(source.names(visit), likes)


@router.get("/sites/{site}/dishes/{name:path}/similar")
def similar_dishes(source: SourceOf, site: str, name: str, top: Top = None) -> similar.Similar:
    """Dishes like this one. The name may be Chinese, English, pinyin or misspelt."""
    with source.visit(site) as visit:
        return similar.dishes(visit.connection, visit.site, source.names(visit), name, top)


@router.get("/sites/{site}/dishes")
def search_dishes(source: SourceOf, site: str, q: Search = "", top: Top = None) -> dict[str, list[Match]]:
    """Dishes by name, best liked first."""
    with source.visit(site) as visit:
        found = source.names(visit).search(q, top or _MATCHES)
    return {"dishes": [Match(dish.name, dish.name_en, dish.family, dish.users, dish.id) for dish in found]}
