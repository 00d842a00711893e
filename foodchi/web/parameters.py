"""The query parameters that the API and the pages share, with their limits."""

from typing import Annotated

from fastapi import Query

from foodchi.lookup.limits import LONGEST_NAME, MOST_EXCLUSIONS, MOST_LIKES, MOST_ROWS
from foodchi.lookup.lists import Level

LevelParameter = Annotated[
    Level | None, Query(description="`dish` or `recipe`. The default is `dish`, if there are dish lists.")
]
Top = Annotated[int | None, Query(ge=1, le=MOST_ROWS, description=f"Rows to return, up to {MOST_ROWS}.")]
Likes = Annotated[
    tuple[str, ...],
    Query(
        max_length=MOST_LIKES,
        description=f"Up to {MOST_LIKES} dishes; at recipe level also titles or recipe ids. "
        "Repeat it, or use commas.",
    ),
]
Without = Annotated[
    tuple[str, ...],
    Query(
        max_length=MOST_EXCLUSIONS,
        description=f"Up to {MOST_EXCLUSIONS} ingredients to leave out. This is no allergy guarantee.",
    ),
]
Search = Annotated[
    str, Query(max_length=LONGEST_NAME, description="Part of a name, in Chinese, English or pinyin.")
]
