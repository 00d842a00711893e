"""What a visitor has chosen. It all lives in the address, so that Back, reload and sharing work."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Request

from foodchi.db.text import storable
from foodchi.web.rendering import address, query_string

_CARRIED = ("likes", "level", "tag", "max_minutes", "without")
"""A link to another page of the same site keeps these."""


class PageState:
    """A page's query. Values are not checked here, since a page shows a wrong one beside its field."""

    def __init__(self, request: Request) -> None:
        self._path = quote(request.scope["path"])
        self._query = {
            name: list(dict.fromkeys(filter(None, map(_trimmed, request.query_params.getlist(name)))))
            for name in request.query_params
        }

    def values(self, name: str) -> list[str]:
        return self._query.get(name, [])

    def value(self, name: str) -> str:
        return next(reversed(self.values(name)), "")

    def number(self, name: str) -> int | None:
        """The value as a whole number from 1 to 999,999, or None if it is anything else."""
        return int(self.value(name)) if re.fullmatch("[1-9][0-9]{0,5}", self.value(name)) else None

    def here(self, **changes: object) -> str:
        """The address of this page with some values changed. An empty value removes its parameter."""
        return f"{self._path}?{query_string(self._query | changes)}".removesuffix("?")

    def at(self, *segments: str, **changes: object) -> str:
        """The address of another page, with the picks and the filters of this one."""
        return address(*segments, **self.carried | changes)

    @property
    def carried(self) -> dict[str, object]:
        return {name: self.values(name) for name in _CARRIED}


def _trimmed(text: str) -> str:
    """Pasted text often brings spaces with it, some of them invisible."""
    return storable(text).replace("\u200b", "").replace("\ufeff", "").strip()


async def _state(request: Request) -> PageState:
    return PageState(request)


StateOf = Annotated[PageState, Depends(_state)]
