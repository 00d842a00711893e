"""What to import, and how to read it: the flags of `foodchi import`, and `[sites.NAME.import]`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from foodchi.settings import Settings

DateOrder = Literal["dmy", "mdy", "ymd"]
RatingKind = Literal["stars", "thumbs", "counts"]
Meaning = Literal["like", "dislike", "remove", "ignore"]


def _pairs(value: object) -> object:
    """A flag's `a=b,c=d` as a mapping. The config file may give that text, or a table."""
    if not isinstance(value, str):
        return value
    pairs = [pair.partition("=") for pair in value.split(",") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("write pairs like user=member_no or saved=like, separated by commas")
    return {key.strip(): meaning.strip() for key, _, meaning in pairs}


class ImportSettings(Settings):
    # Each of these two is a path, "-" for standard input, or a database URL, which may hold a password.
    source: str | None = Field(default=None, repr=False, min_length=1)
    recipes: str | None = Field(default=None, repr=False, min_length=1)
    query: str | None = None
    recipes_query: str | None = None

    columns: Annotated[dict[str, str], BeforeValidator(_pairs)] = Field(default_factory=dict)
    no_header: bool = False
    encoding: str | None = None
    date_order: DateOrder | None = None
    ratings: RatingKind | None = None
    top_rating: float | None = Field(default=None, ge=2, le=100)
    events: Annotated[dict[str, Meaning], BeforeValidator(_pairs)] = Field(default_factory=dict)
    url_template: str | None = None

    snapshot: bool = False
    skip_bad_rows: bool = False
    force: bool = False
    dry_run: bool = False
