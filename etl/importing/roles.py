"""Decides, by their names, which of a source's columns plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from foodchi.errors import BadInputError

_ID = "(id|fk|pk|uuid|key|no|number|ref)"
_WHEN = "(at|on|date|time)"

# Patterns for a whole name without its case, spaces and punctuation. The best come first.
_OF_STARS = {
    "user": f"userid user memberid member authorid uid (user|member|customer|account|reviewer|profile){_ID} "
    "iduser username 用户id 用户",
    "recipe": f"recipeid recipe itemid item (recipe|item|dish|food){_ID} idrecipe 菜谱id 菜谱 id",
    "rating": "ratings? (user|star|review)rating ratingvalue stars thumbs? 评分",
    "liked": "(is)?liked",
    "date": "date starredat datesubmitted timestamp datetime createdat time 日期 时间 ts (date)?created "
    f"(created|rated|rating|liked|saved|added|cooked|favou?rited|bookmarked|review|reviewed|event){_WHEN} "
    "dateadded submitted (收藏|创建|评论)时间",
    "event": "event (event|action|feedback|interaction|activity)(type|name) action 事件 行为",
    "deleted": f"(is)?(deleted|removed) (deleted|removed){_WHEN}",
    "title": "title recipetitle recipename name 标题 菜名",
    "ingredients": "(recipe)?ingredients recipeingredientparts 食材 用料",
    "url": "url recipeurl link 链接",
    "available": "available",
    "tags": "(recipe)?tags",
    "minutes": "(recipe)?minutes",
    "published": "(recipe)?publishedat",
    "site": "site",
}
_OF_RECIPES = {
    "recipe": f"recipeid itemid 菜谱id (recipe|item){_ID} idrecipe id (dish|food){_ID} uuid "
    "recipe item 菜谱 key",
    "title": "title recipetitle recipename name (dish|item|food)(name|title) 标题 菜名 (菜谱)?名称",
    "ingredients": "ingredients recipeingredientparts recipeingredients? "
    "ingredients?(name|names|list|lines)? 食材 用料 原料",
    "url": "url recipeurl link permalink 链接",
    "available": "(is)?available (is)?(active|visible|enabled|public|live) ispublished",
    "deleted": f"(is)?(deleted|removed) (deleted|removed){_WHEN} (is)?(hidden|archived|draft|unavailable)",
    "tags": "(recipe)?tags keywords (recipe)?categor(y|ies) tag 标签 分类",
    "minutes": "minutes (total|readyin|totaltime)(minutes|mins?) totaltime duration(minutes)? 耗时 用时",
    "published": f"publish(ed)?{_WHEN} datepublished published (date)?submitted created{_WHEN}? 发布时间",
    "site": "site",
}
ROLES = tuple(_OF_STARS)
DETAIL_ROLES = ("title", "ingredients", "url", "available", "tags", "minutes", "published")
"""The roles that describe a recipe. A source of stars may have them too."""

_DECLARED_TYPE = re.compile(r":(token|float)(_seq)?$")  # As in RecBole's `user_id:token`.


@dataclass(frozen=True)
class Roles:
    """The roles that a source of stars or of recipes may have, and the user's own `choices` of columns."""

    of_stars: bool
    choices: Mapping[str, str]

    @property
    def required(self) -> list[str]:
        return ["user", "recipe"] if self.of_stars else ["recipe"]

    def is_header(self, names: Sequence[str]) -> bool:
        found = self.positions(names)
        return len(found) > 1 and all(role in found for role in self.required)

    def is_chosen(self, role: str, header: Sequence[str]) -> bool:
        """Whether the user has named a column of this header for the role, or has said that it has none."""
        return role in self.choices and (
            not self.choices[role] or key(self.choices[role]) in map(key, header)
        )

    def positions(self, header: Sequence[str]) -> dict[str, int]:
        keys = [key(name) for name in header]
        spellings = _OF_STARS if self.of_stars else _OF_RECIPES
        chosen = {role: key(name) for role, name in self.choices.items() if role in spellings}
        found = {}
        for role, patterns in spellings.items():
            if self.is_chosen(role, header):
                name = chosen[role]
            else:
                # --columns covers both sources, so where its name is absent the usual names still apply.
                # A column that is chosen as the recipe's id may be its title or its URL as well.
                shared = "recipe" if role in ("title", "url") else None
                taken = {name for other, name in chosen.items() if other != shared}
                free = [name for name in keys if name not in taken]
                name = next((n for usual in patterns.split() for n in free if re.fullmatch(usual, n)), "")
            if name:
                found[role] = keys.index(name)
        return found

    def find(self, header: Sequence[str], source: str) -> dict[str, int]:
        """The position of each role, or an error that says what the header lacks."""
        if not any(header):
            raise BadInputError(f"{source} is empty.")
        found = self.positions(header)
        if _holds_values(header, found, fits=self.is_header(header)):
            example = "user=1,recipe=2" if self.of_stars else "recipe=1,title=2"
            raise BadInputError(
                f"{source} seems to have no header, since its first row holds values. "
                f"Add --no-header, and number the columns from 1: --columns {example}."
            )
        if not self.is_header(header):
            missing = next((role for role in self.required if role not in found), "title")
            raise BadInputError(
                f"{source} has no {missing} column (it has: {', '.join(filter(None, header))[:300]}). "
                f"Name it with --columns {missing}=NAME"
                + (", or give recipes with --recipes." if missing == "user" else ".")
                + ("" if found else " If that row is not a header, add --no-header.")
            )
        keys = [key(name) for name in header]
        for position in found.values():
            if keys.count(keys[position]) > 1:
                raise BadInputError(f"{source} has two columns named {header[position]!r}. Rename one.")
        return found


def check_choices(choices: Mapping[str, str]) -> None:
    if unknown := choices.keys() - set(ROLES):
        raise BadInputError(
            f"--columns has {min(unknown)!r}. Write ROLE=COLUMN, where ROLE is one of {', '.join(ROLES)}."
        )
    if "user" in choices and choices["user"] == choices.get("recipe"):
        raise BadInputError("--columns names one column as both the user and the recipe.")


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", _DECLARED_TYPE.sub("", name.strip()).casefold())


def _holds_values(header: Sequence[str], found: Mapping[str, int], *, fits: bool) -> bool:
    """Numbers are no column names, unless they count the columns as pandas and --no-header do."""
    if any(list(header) == [str(n + start) for n in range(len(header))] for start in (0, 1)):
        return False
    names = [header[position] for position in found.values()] if fits else [] if found else header
    return any(re.fullmatch(r"[\d.:/ -]+", name) for name in names)
