"""The API page, with examples from the site's own data. FastAPI's own page would load scripts from a CDN."""

from collections.abc import Iterator

from fastapi import Request

from foodchi.db.lists import live
from foodchi.lookup import lists, users
from foodchi.web.pages.layout import page, page_router
from foodchi.web.rendering import address
from foodchi.web.source import SiteVisit, Source, SourceOf
from foodchi.web.state import StateOf

_TOP = 3

router = page_router()


@router.get("/api")
@router.get("/docs")
def first_api_page(source: SourceOf, state: StateOf, request: Request) -> str:
    if sites := source.sites():
        return api_page(source, state, request, sites[0].name)
    return page("api.html", source, state, None, examples=[], **_description(source, request))


@router.get("/sites/{site}/api")
def api_page(source: SourceOf, state: StateOf, request: Request, site: str) -> str:
    with source.visit(site) as visit:
        examples = list(_examples(source, visit))
    return page("api.html", source, state, visit.site, examples=examples, **_description(source, request))


def _description(source: Source, request: Request) -> dict[str, object]:
    return {
        "paths": request.app.openapi()["paths"],
        "origin": str(request.base_url).rstrip("/"),
        "needs_token": source.config.serve.token is not None,
    }


def _examples(source: Source, visit: SiteVisit) -> Iterator[tuple[str, str]]:
    """Addresses that work on this site as it is now, each with the pattern of its endpoint."""
    connection, site = visit.connection, visit.site

    def example(pattern: str, value: str = "", /, **query: object) -> tuple[str, str]:
        parts = [value if part.startswith("{") else part for part in pattern.split("/")]
        return f"/api/sites/{{site}}/{pattern}", address("api", "sites", site.name, *parts, **query)

    levels, facets = live(connection, site), source.facets(visit)
    best = source.names(visit).dishes[:2]
    yield from (example("dishes", q=dish.name[:4], top=_TOP) for dish in best[:1])
    yield from (example("tags"), example("lists"))
    if not levels:
        return
    filtered = {"tag": facets.tags[:1], "max_minutes": facets.has_minutes and 30}
    yield example("popular", top=_TOP)
    for user in users.search(connection, site, "", 0, 1):
        of_user = ("users/{user_id}/recommendations", user.user_id)
        yield example(*of_user, top=_TOP)
        if any(filtered.values()):
            yield example(*of_user, **filtered, top=_TOP)
        yield from (example(*of_user, list=name) for name in lists.names(connection, site)[:1])
    if best:
        yield example("recommendations", likes=[dish.name for dish in best], top=_TOP)
    if best and "dish" in levels:
        yield example("dishes/{name}/similar", best[0].name, top=_TOP)
    if "recipe" in levels:
        yield example("popular", level="recipe", top=_TOP)
        for row in lists.LiveRecommender(connection, site, "recipe", 1).popular().recommendations:
            yield example("recipes/{recipe_id}/similar", row.recipe_id, top=_TOP)
