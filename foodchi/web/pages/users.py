"""The table of users, and one user's stars beside their lists."""

from fastapi import Response

from foodchi.errors import NotFoundError
from foodchi.lookup import lists, users
from foodchi.web.pages import options as list_options
from foodchi.web.pages.layout import page, page_router
from foodchi.web.source import SiteVisit, Source, SourceOf
from foodchi.web.state import PageState, StateOf

_ROWS = 20

router = page_router()


@router.get("/sites/{site}/users")
def users_page(source: SourceOf, state: StateOf, site: str) -> str:
    with source.visit(site) as visit:
        found = _search(visit, state.value("user"), state.number("page") or 1)
    return page("users.html", source, state, visit.site, **found)


@router.get("/sites/{site}/users/{user_id:path}")
def user_page(source: SourceOf, state: StateOf, response: Response, site: str, user_id: str) -> str:
    with source.visit(site) as visit:
        try:
            user = users.find(visit.connection, visit.site, user_id)
        except NotFoundError:
            response.status_code = 404
            template, values = "users.html", _search(visit, user_id.strip(), 1)
        else:
            template, values = "user.html", _stars(visit, user, state.number("page") or 1)
            values |= _list(source, visit, state, user)
    return page(template, source, state, visit.site, **values)


def _search(visit: SiteVisit, typed: str, number: int) -> dict[str, object]:
    found = users.search(visit.connection, visit.site, typed, (number - 1) * _ROWS, _ROWS + 1)
    is_sure = typed and found and (len(found) == 1 or found[0].user_id == typed)
    return {
        "typed": typed,
        "users": {user: users.count_stars(visit.connection, user) for user in found[:_ROWS]},
        "meant": found[0] if is_sure and number == 1 else None,
        "page": number,
        "has_more": len(found) > _ROWS,
    }


def _stars(visit: SiteVisit, user: users.User, number: int) -> dict[str, object]:
    total = users.count_stars(visit.connection, user)
    stars = users.newest_stars(visit.connection, user, (number - 1) * _ROWS, _ROWS)
    return {"user": user, "stars": stars, "total": total, "page": number, "has_more": number * _ROWS < total}


def _list(source: Source, visit: SiteVisit, state: PageState, user: users.User) -> dict[str, object]:
    options = list_options.read(source, visit, state)
    names, name = lists.names(visit.connection, visit.site), state.value("list")
    answer = None
    if name in names:
        answer = lists.LiveRecommender(visit.connection, visit.site, "recipe").named(user, name)
    elif name:
        fixes = {"Show their main list": state.here(list=None)}
        options.mistakes.append(list_options.Mistake("list", f"There is no list called {name!r}.", fixes))
    elif options.filter is not None:
        answer = lists.LiveRecommender(
            visit.connection, visit.site, options.level, None, options.filter
        ).for_user(user)
    return {
        "options": options,
        "list_names": names,
        "list_name": name if name in names else None,
        "answer": answer,
    }
