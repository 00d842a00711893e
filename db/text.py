"""Makes outside text fit both databases."""

import re

MAX_ID_LENGTH = 200
"""The longest user or recipe id. PostgreSQL cannot index much longer ones."""

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Drop NULs, which PostgreSQL refuses, and replace lone surrogates, which are not valid UTF-8."""
    return _LONE_SURROGATE.sub("\ufffd", text.replace("\0", ""))
