"""The query parameters that the API and the pages share, with their limits."""

from typing import Annotated

from fastapi import Query

from foodchi.lookup.limits import MAX_EXCLUSIONS, MAX_LIKES, MAX_NAME_LENGTH, MAX_ROWS
from foodchi.lookup.lists import Level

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
Without = Annotated[
    tuple[str, ...],
    Query(
        max_length=MAX_EXCLUSIONS,
        description=f"Up to {MAX_EXCLUSIONS} ingredients to leave out. This is no allergy guarantee.",
    ),
]
Search = Annotated[
    str, Query(max_length=MAX_NAME_LENGTH, description="Part of a name, in Chinese, English or pinyin.")
]
