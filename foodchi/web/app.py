"""Puts the pages, the API and the guard together, and turns errors into answers."""

import logging
from contextlib import suppress
from importlib import metadata

import sqlalchemy as sa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from foodchi.db.engine import explain
from foodchi.errors import BadInputError, NotFoundError
from foodchi.lookup.filters import UnknownWordError
from foodchi.lookup.names import UnknownDishError
from foodchi.lookup.users import UnknownUserError
from foodchi.web import api, monitoring
from foodchi.web.guard import Guard
from foodchi.web.pages import api_guide, food, operations, try_it, users
from foodchi.web.pages.layout import page
from foodchi.web.pages.options import without_suggestions
from foodchi.web.rendering import STATIC, address, render
from foodchi.web.source import Source, UnreadableError
from foodchi.web.state import PageState

log = logging.getLogger(__name__)

_DATABASE_ERRORS = (UnreadableError, sa.exc.DBAPIError, sa.exc.TimeoutError)


def create_app(source: Source) -> FastAPI:
    app = FastAPI(title="foodchi", version=metadata.version("foodchi"), docs_url=None, redoc_url=None)
    app.state.source = source
    app.state.timings = monitoring.request_timings()
    for module in (api, monitoring, try_it, users, food, operations, api_guide):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (BadInputError, RequestValidationError, HTTPException, *_DATABASE_ERRORS):
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(monitoring.Timer, timings=app.state.timings)
    app.add_middleware(Guard, settings=source.config.serve)
    # API requests are checked against this description, which would otherwise be built during the first.
    app.openapi()
    return app


def _answer_error(request: Request, error: Exception) -> Response:
    status, detail = _describe(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    if request.scope["path"].startswith(("/api/", "/healthz", "/metrics")):
        return JSONResponse({"detail": detail} | _ways_out(request, error), status, headers)
    source: Source = request.app.state.source
    values = {"status": status, "detail": detail, "suggestions": []}
    # The page around the message is read from the database, which may be down whatever the error was.
    with suppress(*_DATABASE_ERRORS):
        if status < 500:
            site = next(
                (each for each in source.sites() if each.name == request.path_params.get("site")), None
            )
            if isinstance(error, UnknownDishError):
                values |= {"detail": without_suggestions(error), "suggestions": error.suggestions}
            return HTMLResponse(
                page("error.html", source, PageState(request), site, **values), status, headers
            )
    return HTMLResponse(
        render("error.html", sites=[], site=None, troubles=[], state=None, **values), status, headers
    )


def _ways_out(request: Request, error: Exception) -> dict[str, object]:
    """What a program can ask for next."""
    match error:
        case UnknownDishError(suggestions=[_, *_]):
            return {"suggestions": [dish.name for dish in error.suggestions]}
        case UnknownWordError(suggestions=[_, *_]):
            return {"suggestions": error.suggestions}
        case UnknownUserError():
            return {"popular": _popular_address(request)}
    return {}


def _popular_address(request: Request) -> str | None:
    """The popular list with the same filters, or None if those of a named list are not in our config."""
    query: dict[str, object] = {name: request.query_params.getlist(name) for name in request.query_params}
    if query.pop("list", None):
        source: Source = request.app.state.source
        if not (named := source.config.lists.get(request.query_params["list"])):
            return None
        filters = {"tag": named.tags, "without": named.without, "max_minutes": named.max_minutes}
        query = {"top": named.top, **query, "level": "recipe", **filters}
    return address("api", "sites", request.path_params["site"], "popular", **query)


def _describe(error: Exception) -> tuple[int, str]:
    match error:
        case BadInputError():
            return 404 if isinstance(error, NotFoundError) else 422, str(error)
        case RequestValidationError():
            return 422, " ".join(f"{each['loc'][1]}: {each['msg']}." for each in error.errors())
        case HTTPException():
            return error.status_code, f"{error.detail}."
    log.error("Database error: %s", explain(error) if isinstance(error, sa.exc.DBAPIError) else error)
    return 503, "The database does not answer. The server's log says why."
