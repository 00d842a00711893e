"""Decides which of a file's columns plays which role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from foodchi.errors import BadInputError

# Best first. Case, spaces and punctuation are ignored.
_SPELLINGS = {
    "user": "userid user memberid member authorid uid username 用户id 用户",
    "recipe": "recipeid recipe itemid item id 菜谱id 菜谱",
    "rating": "rating 评分",
    "date": "date starredat datesubmitted timestamp datetime createdat time 日期 时间",
    "title": "title recipetitle recipename name 标题 菜名",
    "ingredients": "ingredients recipeingredientparts 食材 用料",
    "url": "url recipeurl link 链接",
    "tags": "tags keywords",
    "minutes": "minutes",
    "published_at": "publishedat published submitted datepublished",
    "site": "site",
}
STAR_ROLES = ("user", "recipe", "rating", "date", "title", "ingredients", "url", "site")
RECIPE_ROLES = ("recipe", "title", "ingredients", "url", "tags", "minutes", "published_at", "site")


def parse_choices(flag: str | None) -> dict[str, str]:
    """`--columns user=A,recipe=B` as a mapping. A role with no name ignores that role's column."""
    choices = {}
    for pair in filter(str.strip, (flag or "").split(",")):
        role, equals, name = pair.partition("=")
        if not equals or role.strip() not in _SPELLINGS:
            raise BadInputError(
                f"--columns has {pair!r}. Write ROLE=COLUMN, where ROLE is one of {', '.join(_SPELLINGS)}."
            )
        choices[role.strip()] = name.strip()
    return choices


@dataclass(frozen=True)
class Columns:
    """The roles wanted of one file, and the user's own names for any of them."""

    roles: Sequence[str]
    choices: dict[str, str]

    @property
    def required(self) -> list[str]:
        return [role for role in ("user", "recipe") if role in self.roles]

    def is_header(self, cells: Sequence[str]) -> bool:
        found = self._positions(cells)
        return len(found) > 1 and all(role in found for role in self.required)

    def find(self, header: Sequence[str], file: str) -> dict[str, int]:
        """The position of each role that the header has."""
        found = self._positions(header)
        if not self.is_header(header):
            missing = next((role for role in self.required if role not in found), "title")
            names = ", ".join(filter(None, header))[:300] or "none"
            raise BadInputError(
                f"{file} has no {missing} column (it has: {names}). Name it with --columns {missing}=NAME"
                + (", or give a file of recipes with --recipes." if missing == "user" else ".")
            )
        keys = [_key(name) for name in header]
        for position in found.values():
            if keys.count(keys[position]) > 1:
                raise BadInputError(f"{file} has two columns named {header[position]!r}. Rename one.")
        return found

    def _positions(self, header: Sequence[str]) -> dict[str, int]:
        keys = [_key(name) for name in header]
        chosen = {_key(name) for name in self.choices.values()}
        found = {}
        for role in self.roles:
            if self.choices.get(role) == "":
                continue
            # --columns covers both files, so where its name is absent the usual spellings still apply.
            usual = [key for key in _SPELLINGS[role].split() if key not in chosen]
            own = [_key(self.choices[role])] if role in self.choices else []
            if key := next((key for key in own + usual if key in keys), None):
                found[role] = keys.index(key)
        return found


def check_choices_used(choices: dict[str, str], headers: Sequence[str]) -> None:
    keys = {_key(name) for name in headers}
    for role, name in choices.items():
        if name and _key(name) not in keys:
            raise BadInputError(f"--columns {role}={name}: no such column. There are: {', '.join(headers)}.")


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
