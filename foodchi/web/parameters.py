"""The API's query parameters, with their limits."""

from difflib import get_close_matches
from typing import Annotated

from fastapi import Query, Request

from foodchi.db.lists import Level
from foodchi.errors import BadInputError
from foodchi.lookup.filters import MAX_FILTER_WORDS
from foodchi.lookup.limits import MAX_LIKES, MAX_NAME_LENGTH, MAX_ROWS

LevelParameter = Annotated[
    Level | None, Query(description="`dish` or `recipe`. The default is `dish`, if there are dish lists.")
]
Top = Annotated[int | None, Query(ge=1, le=MAX_ROWS, description=f"Rows to return, up to {MAX_ROWS}.")]
Likes = Annotated[
    tuple[str, ...],
    Query(
        max_length=MAX_LIKES,
        description=f"Up to {MAX_LIKES} dishes; at recipe level also titles or recipe ids. "
        "Repeat it, or use commas.",
    ),
]
Tags = Annotated[
    tuple[str, ...],
    Query(description="A tag that every recipe must have, such as `vegetarian`. Repeat it, or use commas."),
]
Without = Annotated[
    tuple[str, ...],
    Query(description=f"Up to {MAX_FILTER_WORDS} ingredients to leave out. This is no allergy guarantee."),
]
MaxMinutes = Annotated[int | None, Query(ge=1, description="Only recipes known to take this long or less.")]
ListName = Annotated[
    str | None,
    Query(alias="list", description="A list from `[lists.NAME]` in the config. It brings its own filters."),
]
Search = Annotated[
    str, Query(max_length=MAX_NAME_LENGTH, description="Part of a name, in Chinese, English or pinyin.")
]


async def refuse_ignored(request: Request) -> None:
    """FastAPI would ignore an unknown parameter, and all but the last value of a repeated one."""
    operation = request.app.openapi()["paths"][request.scope["route"].path_format]["get"]
    known = {
        each["name"]: each["schema"] for each in operation.get("parameters", ()) if each["in"] == "query"
    }
    for name in request.query_params:
        if name not in known:
            hint = "".join(f" Did you mean `{near}`?" for near in get_close_matches(name, known, 1))
            takes = ", ".join(known) or "none"
            raise BadInputError(f"Unknown parameter {name[:50]!r}.{hint} This address takes: {takes}.")
        if known[name].get("type") != "array" and len(set(request.query_params.getlist(name))) > 1:
            raise BadInputError(f"The parameter `{name}` takes one value, but was given several.")
