"""The pages."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from foodchi.db.lists import live
from foodchi.db.runs import unfinished
from foodchi.errors import BadInputError
from foodchi.lookup import filters, recipes, similar, users
from foodchi.lookup.dishes import Dish
from foodchi.lookup.limits import MAX_LIKES
from foodchi.lookup.lists import Recommender
from foodchi.lookup.names import DishNames
from foodchi.ops.monitoring import status
from foodchi.web import operations
from foodchi.web.parameters import LevelParameter, Likes, Search, Without
from foodchi.web.rendering import render
from foodchi.web.source import SourceOf, Visit

_MATCHES = 10
_ROWS = 20

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)

PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


@router.get("/")
def home(
    source: SourceOf, q: Search = "", likes: Likes = (), level: LevelParameter = None, without: Without = ()
) -> str:
    if sites := source.sites():
        return try_it(source, sites[0].name, q, likes, level, without)
    return render("empty.html", sites=[], site=None)


@router.get("/sites/{site}")
def try_it(
    source: SourceOf,
    site: str,
    q: Search = "",
    likes: Likes = (),
    level: LevelParameter = None,
    without: Without = (),
) -> str:
    answer = problem = None
    with source.visit(site) as visit:
        names = source.names(visit)
        levels = live(visit.connection, visit.site)
        if likes and levels:
            try:
                answer = Recommender(
                    visit.connection,
                    visit.site,
                    level,
                    None,
                    filters.understand(visit.connection, visit.site, without=without),
                ).for_likes(names, likes)
            except BadInputError as error:
                problem = str(error)
    picking = _picking(names, q, likes, level, without)
    return _page(visit, "try.html", levels=levels, answer=answer, problem=problem, **picking)


@router.get("/sites/{site}/matches")
def matches(
    source: SourceOf,
    site: str,
    q: Search = "",
    likes: Likes = (),
    level: LevelParameter = None,
    without: Without = (),
) -> str:
    """The part of the page that static/search.js replaces."""
    with source.visit(site) as visit:
        return _page(visit, "matches.html", **_picking(source.names(visit), q, likes, level, without))


@router.get("/sites/{site}/users")
def find_user(
    source: SourceOf,
    site: str,
    user: str = "",
    level: LevelParameter = None,
    without: Without = (),
    page: PageNumber = 1,
) -> str:
    if user:
        return user_page(source, site, user, level, without, page)
    with source.visit(site) as visit:
        some = {
            each: users.count_stars(visit.connection, each)
            for each in users.some(visit.connection, visit.site, _ROWS)
        }
    return _page(visit, "users.html", users=some)


@router.get("/sites/{site}/users/{user_id:path}")
def user_page(
    source: SourceOf,
    site: str,
    user_id: str,
    level: LevelParameter = None,
    without: Without = (),
    page: PageNumber = 1,
) -> str:
    with source.visit(site) as visit:
        user = users.find(visit.connection, visit.site, user_id)
        levels = live(visit.connection, visit.site)
        answer = (
            Recommender(
                visit.connection,
                visit.site,
                level,
                None,
                filters.understand(visit.connection, visit.site, without=without),
            ).for_user(user)
            if levels
            else None
        )
        total = users.count_stars(visit.connection, user)
        stars = users.newest_stars(visit.connection, user, (page - 1) * _ROWS, _ROWS)
    paging = {"total": total, "page": page, "has_older": page * _ROWS < total}
    return _page(visit, "user.html", user=user, levels=levels, answer=answer, stars=stars, **paging)


@router.get("/sites/{site}/dishes/{name:path}")
def dish_page(source: SourceOf, site: str, name: str) -> str:
    with source.visit(site) as visit:
        dish = source.names(visit).understand(name)
        best = recipes.best(visit.connection, visit.site, dish.id, _MATCHES)
        found = {
            "similar": similar.to_dish(visit.connection, visit.site, dish, _ROWS),
            "recipes": best,
            "stars": recipes.count_stars(visit.connection, best),
            "titles": recipes.titles(visit.connection, visit.site, dish.id, _ROWS),
            "is_on_map": any(point["name"] == dish.name for point in source.dish_map(visit)),
        }
    return _page(visit, "dish.html", dish=dish, typed=name, **found)


@router.get("/sites/{site}/map")
def map_page(source: SourceOf, site: str, dish: Search = "") -> str:
    with source.visit(site) as visit:
        return _page(visit, "map.html", dishes=source.dish_map(visit), focus=dish)


@router.get("/sites/{site}/operations")
def operations_page(source: SourceOf, site: str) -> str:
    with source.visit(site) as visit:
        past = operations.past(visit.connection, visit.site)
    # These two open connections of their own, so they come after the visit.
    current = status.read(source.database, source.config, site)
    return _page(visit, "operations.html", status=current, alive=unfinished(source.database), **past)


@router.get("/api")
@router.get("/docs")
def api_page(source: SourceOf, request: Request) -> str:
    """In place of FastAPI's own page, which loads its scripts from a CDN."""
    sites = source.sites()
    return render("api.html", sites=sites, site=next(iter(sites), None), paths=request.app.openapi()["paths"])


def _page(visit: Visit, template: str, **values: object) -> str:
    return render(template, sites=visit.sites, site=visit.site, **values)


def _picking(
    names: DishNames, q: str, likes: tuple[str, ...], level: str | None, without: tuple[str, ...]
) -> dict[str, object]:
    picks: dict[str, Dish | None] = {typed: names.exactly(typed) for typed in likes}
    unpicked = [dish for dish in names.search(q, _MATCHES + len(picks)) if dish not in picks.values()]
    return {
        "q": q,
        "picks": picks,
        "matches": unpicked[:_MATCHES],
        "is_full": len(picks) >= MAX_LIKES,
        "level": level,
        "without": ", ".join(filter(None, without)),
    }
