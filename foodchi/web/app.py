"""Puts the pages, the API and the guard together, and turns errors into answers."""

import logging
from importlib import metadata

import sqlalchemy as sa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from foodchi.db.engine import explain
from foodchi.errors import BadInputError, NotFoundError
from foodchi.lookup.names import UnknownDishError
from foodchi.web import api, monitoring, pages
from foodchi.web.guard import Guard
from foodchi.web.rendering import STATIC, render
from foodchi.web.source import Source, UnreadableError

log = logging.getLogger(__name__)

_ANSWERED = (
    BadInputError,
    RequestValidationError,
    HTTPException,
    UnreadableError,
    sa.exc.DBAPIError,
    sa.exc.TimeoutError,
)


def create_app(source: Source) -> FastAPI:
    app = FastAPI(title="foodchi", version=metadata.version("foodchi"), docs_url=None, redoc_url=None)
    app.state.source = source
    app.state.timings = monitoring.request_timings()
    for router in (api.router, monitoring.router, pages.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in _ANSWERED:
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(monitoring.Timer, timings=app.state.timings)
    app.add_middleware(Guard, settings=source.config.serve)
    return app


def _answer_error(request: Request, error: Exception) -> Response:
    status, detail = _describe(error)
    suggestions = error.suggestions if isinstance(error, UnknownDishError) else []
    headers = error.headers if isinstance(error, HTTPException) else None
    if request.scope["path"].startswith(("/api/", "/healthz", "/metrics")):
        extra = {"suggestions": [dish.name for dish in suggestions]} if suggestions else {}
        return JSONResponse({"detail": detail} | extra, status, headers)
    source: Source = request.app.state.source
    sites = source.sites() if status < 500 else []
    named = [site for site in sites if site.name == request.path_params.get("site")]
    site = next(iter(named or sites), None)
    page = render("error.html", sites=sites, site=site, status=status, detail=detail, suggestions=suggestions)
    return HTMLResponse(page, status, headers)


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
