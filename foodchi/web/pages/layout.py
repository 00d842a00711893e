"""What every page has around its content."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from foodchi.db.sites import StoredSite
from foodchi.web.rendering import render
from foodchi.web.source import Source
from foodchi.web.state import PageState


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


def page(template: str, source: Source, state: PageState, site: StoredSite | None, **values: object) -> str:
    """Call this after the visit has ended, since it reads the database on connections of its own."""
    sites = source.sites()
    site = site or next(iter(sites), None)
    return render(template, sites=sites, site=site, state=state, troubles=source.problems(), **values)
