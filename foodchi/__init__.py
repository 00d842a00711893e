"""Crawl recipe sites, map titles to dishes, and keep recommendations fresh in SQL.

Start with `db = foodchi.connect("foodchi.db")`.
"""

from typing import TYPE_CHECKING

from foodchi.errors import BadInputError, FoodchiError, NotFoundError, StoppedError

if TYPE_CHECKING:
    from foodchi.api.client import Client, connect, match_dishes
else:

    def __getattr__(name: str) -> object:
        """Loads the libraries only when they are first needed, so that `import foodchi` is instant."""
        if name not in __all__:
            raise AttributeError(f"module 'foodchi' has no attribute {name!r}")
        from foodchi.api import client

        return getattr(client, name)


__all__ = [
    "BadInputError",
    "Client",
    "FoodchiError",
    "NotFoundError",
    "StoppedError",
    "connect",
    "match_dishes",
]


def __dir__() -> list[str]:
    return __all__
