"""What to import, and how to read it: the flags of `foodchi import`, and `[sites.NAME.import]`."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from foodchi.settings import Settings

DEFAULT_SITE = "local"

DateOrder = Literal["dmy", "mdy", "ymd"]
RatingKind = Literal["stars", "thumbs", "counts"]
Meaning = Literal["like", "dislike", "remove", "ignore"]


def _pairs(value: object) -> object:
    """A flag's `a=b,c=d` as a mapping. The config file may give that text, or a table."""
    if isinstance(value, dict):
        return {str(key): "" if each is None else str(each) for key, each in value.items()}
    if not isinstance(value, str):
        return value
    pairs = [pair.partition("=") for pair in value.split(",") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("write ROLE=COLUMN or WORD=MEANING, like user=member_no or saved=like")
    return {key.strip(): meaning.strip() for key, _, meaning in pairs}


class ImportSettings(Settings):
    # Each of these two is a path, "-" for standard input, or a database URL, which may hold a password.
    source: str | None = Field(default=None, repr=False, min_length=1)
    recipes: str | None = Field(default=None, repr=False, min_length=1)
    query: str | None = Field(default=None, min_length=1)
    recipes_query: str | None = Field(default=None, min_length=1)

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

    @field_validator("url_template")
    @classmethod
    def _check_template(cls, template: str | None) -> str | None:
        if template is not None and not re.fullmatch(r"[^{}\s]*(\{recipe_id\}[^{}\s]*)+", template):
            raise ValueError(
                "write an address with {recipe_id} in it, like https://example.org/r/{recipe_id}"
            )
        return template

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if self.top_rating and self.ratings not in (None, "stars"):
            raise ValueError(f"--top-rating is for stars, so it does not go with --ratings {self.ratings}")
        return self
