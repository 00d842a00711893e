"""The pages."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from foodchi.db.lists import live
from foodchi.db.sites import Site
from foodchi.errors import BadInputError
from foodchi.lookup import recipes, similar, users
from foodchi.lookup.dishes import Dish
from foodchi.lookup.limits import MOST_LIKES
from foodchi.lookup.lists import Lister
from foodchi.lookup.names import DishNames
from foodchi.web import operations
from foodchi.web.parameters import LevelParameter, Likes, Search, Without
from foodchi.web.rendering import render
from foodchi.web.source import Source, SourceOf

_MATCHES = 10
_ROWS = 20

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)

PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


def in_layout(source: Source, template: str, site: Site | None, **values: object) -> str:
    sites = source.sites()
    return render(template, sites=sites, site=site or next(iter(sites), None), **values)


@router.get("/")
def home(
    source: SourceOf, q: Search = "", likes: Likes = (), level: LevelParameter = None, without: Without = ()
) -> str:
    if sites := source.sites():
        return try_it(source, sites[0].name, q, likes, level, without)
    return in_layout(source, "empty.html", None)


@router.get("/sites/{site}")
def try_it(
    source: SourceOf,
    site: str,
    q: Search = "",
    likes: Likes = (),
    level: LevelParameter = None,
    without: Without = (),
) -> str:
    chosen = source.site(site)
    names = source.names(chosen)
    answer = problem = None
    with source.database.read() as connection:
        levels = live(connection, chosen)
        if likes and levels:
            try:
                answer = Lister(connection, chosen, level, None, without).for_likes(names, likes)
            except BadInputError as error:
                problem = str(error)
    picking = _picking(names, q, likes, level, without)
    return in_layout(source, "try.html", chosen, levels=levels, answer=answer, problem=problem, **picking)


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
    chosen = source.site(site)
    return render("matches.html", site=chosen, **_picking(source.names(chosen), q, likes, level, without))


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
    chosen = source.site(site)
    with source.database.read() as connection:
        some = {each: users.count_stars(connection, each) for each in users.some(connection, chosen, _ROWS)}
    return in_layout(source, "users.html", chosen, users=some)


@router.get("/sites/{site}/users/{user_id:path}")
def user_page(
    source: SourceOf,
    site: str,
    user_id: str,
    level: LevelParameter = None,
    without: Without = (),
    page: PageNumber = 1,
) -> str:
    chosen = source.site(site)
    with source.database.read() as connection:
        user = users.find(connection, chosen, user_id)
        levels = live(connection, chosen)
        answer = Lister(connection, chosen, level, None, without).for_user(user) if levels else None
        total = users.count_stars(connection, user)
        stars = users.newest_stars(connection, user, (page - 1) * _ROWS, _ROWS)
    paging = {"total": total, "page": page, "has_older": page * _ROWS < total}
    return in_layout(
        source, "user.html", chosen, user=user, levels=levels, answer=answer, stars=stars, **paging
    )


@router.get("/sites/{site}/dishes/{name:path}")
def dish_page(source: SourceOf, site: str, name: str) -> str:
    chosen = source.site(site)
    dish = source.names(chosen).understand(name)
    with source.database.read() as connection:
        found = {
            "similar": similar.to_dish(connection, chosen, dish, _ROWS),
            "recipes": recipes.most_starred(connection, chosen, dish.id, _MATCHES),
            "titles": recipes.titles(connection, chosen, dish.id, _ROWS),
        }
    is_on_map = any(point["name"] == dish.name for point in source.dish_map(chosen))
    return in_layout(source, "dish.html", chosen, dish=dish, typed=name, is_on_map=is_on_map, **found)


@router.get("/sites/{site}/map")
def map_page(source: SourceOf, site: str, dish: Search = "") -> str:
    chosen = source.site(site)
    return in_layout(source, "map.html", chosen, dishes=source.dish_map(chosen), focus=dish)


@router.get("/sites/{site}/operations")
def operations_page(source: SourceOf, site: str) -> str:
    chosen = source.site(site)
    return in_layout(source, "operations.html", chosen, **operations.read(source, chosen))


@router.get("/api")
@router.get("/docs")
def api_page(source: SourceOf, request: Request) -> str:
    """In place of FastAPI's own page, which loads its scripts from a CDN."""
    return in_layout(source, "api.html", None, paths=request.app.openapi()["paths"])


def _picking(
    names: DishNames, q: str, likes: tuple[str, ...], level: str | None, without: tuple[str, ...]
) -> dict[str, object]:
    picks: dict[str, Dish | None] = {typed: names.exactly(typed) for typed in likes}
    unpicked = [dish for dish in names.search(q, _MATCHES + len(picks)) if dish not in picks.values()]
    return {
        "q": q,
        "picks": picks,
        "matches": unpicked[:_MATCHES],
        "is_full": len(picks) >= MOST_LIKES,
        "level": level,
        "without": ", ".join(filter(None, without)),
    }
