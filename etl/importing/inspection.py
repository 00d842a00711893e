"""Looks at a sample of values, to catch a column that its name alone would get wrong."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import pandas as pd

from foodchi.errors import BadInputError
from foodchi.etl.importing import events, values
from foodchi.etl.importing.chunks import Chunk
from foodchi.etl.importing.roles import DETAIL_ROLES, Roles, key

SAMPLE_ROWS = 2000

_ID_WORDS = "id|ids|fk|pk|uuid|key|no|ref|index|idx|unnamed|u|i|编号"
_COUNT_WORDS = "n|num|number|count|times|total|servings|serves|position|rank|order|page|line|version|age"
_RATING_WORDS = (
    "rat(e|ed|ings?)|score|stars?|votes?|thumbs?|(dis|un)?liked?|grade|label|value|sentiment|.*[分星]"
)
_EVENT_WORDS = "event|action|feedback|interaction|behaviou?r|activity|reaction|verb|.*(行为|事件).*"
_FLAG_WORDS = "(un)?(active|favou?rite|favou?rited|saved|starred|bookmarked)|cancell?ed|hidden|archived"
_WITHDRAWAL_WORDS = (
    "status|state|visibility|(un)?(published|available)|(in)?active|visible|enabled|public|private|"
    "deleted|removed|hidden|archived|withdrawn|draft|状态"
)
_DATE = re.compile(
    r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}|\d\d? [A-Za-z]{3,9},? \d{4}|[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
)
_DATE_AS_NUMBER = re.compile(r"(9\d{8}|1\d{9}|1\d{12})(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d")


class Sample:
    """The first rows of a chunk, and some from the rest of it."""

    def __init__(self, chunk: Chunk) -> None:
        self.header = chunk.header
        self._chunk = chunk
        self._rows = pd.RangeIndex(len(chunk.rows))
        if len(self._rows) > SAMPLE_ROWS:
            half = SAMPLE_ROWS // 2
            self._rows = self._rows[:half].union(self._rows[:: len(self._rows) // half])

    def texts(self, position: int) -> pd.Series:
        return pd.Series(self._chunk.text(position, self._rows).to_pylist(), dtype=object)

    def column(self, position: int) -> "_Column":
        return _Column(self.header[position], self, position)


class _Column:
    def __init__(self, name: str, sample: Sample, position: int) -> None:
        self.name = name
        self._words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or ["unnamed"]
        self._sample, self._position = sample, position

    @cached_property
    def values(self) -> list[str]:
        """The distinct values, leaving out blanks and a repeated header."""
        texts = self._sample.texts(self._position).unique()
        return [text for text in texts if text.lower() not in values.NO_VALUE and text != self.name]

    def is_called(self, words: str) -> bool:
        return any(re.fullmatch(words, word) for word in self._words)

    def mostly(self, test: Callable[[str], object]) -> bool:
        return bool(self.values) and sum(map(bool, map(test, self.values))) >= 0.8 * len(self.values)

    @property
    def is_id(self) -> bool:
        return bool(re.fullmatch(_ID_WORDS, self._words[-1])) or self._words[0] in ("unnamed", "id")


def settle(found: Mapping[str, int], roles: Roles, sample: Sample, source: str) -> dict[str, int]:
    """The roles that the columns' values bear out. What the user has chosen always stands."""
    found = dict(found)
    guessed = {role for role in found if not roles.is_chosen(role, sample.header)}
    recipes = sample.texts(found["recipe"])
    if "recipe" in guessed:
        _check_recipe_ids(recipes, found, roles, sample, source)
    if roles.of_stars:
        users = sample.texts(found["user"])
        for role in guessed.intersection(DETAIL_ROLES):
            if not _describes_recipe(sample, found[role], recipes, users):
                del found[role]
        return found
    if "title" in guessed and _varies(sample.texts(found["title"]), within=recipes, min_changes=3):
        raise BadInputError(
            f"In {source}, rows with the same {sample.header[found['recipe']]!r} have different titles. Name "
            "the right columns with --columns recipe=NAME,title=NAME, or add --columns title= for no titles."
        )
    if "available" not in found and "available" not in roles.choices:
        # `published` may hold dates or flags, and `status` may hold anything.
        for position in range(len(sample.header)):
            is_free = position not in (place for role, place in found.items() if role != "published")
            if is_free and _says_if_available(sample.column(position)):
                kept = {role: place for role, place in found.items() if place != position}
                return kept | {"available": position}
    return found


def refuse_unused(found: Mapping[str, int], roles: Roles, sample: Sample, source: str) -> None:
    """Refuses an unused column that may be what an empty role needs, unless the user has said it has none."""
    suspicions = _OF_STARS if roles.of_stars else _OF_RECIPES
    unused = [sample.column(n) for n in range(len(sample.header)) if n not in found.values()]
    suspects: dict[str, tuple[str, str]] = {}
    for role, (what, may_be) in suspicions.items():
        if role not in found and roles.choices.get(role) != "":
            for column in [column for column in unused if not column.is_id and may_be(column)][:1]:
                suspects[role] = column.name, what
                unused.remove(column)
    if suspects:
        doubts = " and ".join(f"the column {name!r} may hold {what}" for name, what in suspects.values())
        use = ",".join(f"{role}={name}" for role, (name, _) in suspects.items())
        use = repr(use) if " " in use else use
        them = "it" if len(suspects) == 1 else "them"
        raise BadInputError(
            f"In {source}, {doubts}. To read {them}, add --columns {use}; to leave {them} out, add "
            f"--columns {','.join(f'{role}=' for role in suspects)} with no name."
        )


def _check_recipe_ids(
    recipes: pd.Series, found: Mapping[str, int], roles: Roles, sample: Sample, source: str
) -> None:
    column = sample.column(found["recipe"])
    unused = [sample.column(n) for n in range(len(sample.header)) if n not in found.values()]
    rivals = [other.name for other in unused if other.is_id and other.name]
    if roles.of_stars and key(column.name) == "id":
        # The rows' own ids never repeat.
        titles_repeat = "title" in found and sample.texts(found["title"]).duplicated().any()
        if recipes.is_unique and len(recipes) > 0 and (unused or titles_repeat):
            rivals += [other.name for other in unused] + ["NAME"]
            _refuse_id(source, column.name, "the row's own id", rivals)
    elif key(column.name) in ("recipe", "item") and column.mostly(lambda text: " " in text):
        rivals = [name for name in rivals if not (roles.of_stars and key(name) == "id")]
        if rivals:
            _refuse_id(source, column.name, "text", rivals)


def _refuse_id(source: str, name: str, what: str, rivals: Sequence[str]) -> None:
    raise BadInputError(
        f"In {source}, the column {name!r} may be {what} rather than the recipe's id. Say which column is "
        f"the recipe, with --columns recipe={rivals[0]} or --columns recipe={name}."
    )


def _describes_recipe(sample: Sample, position: int, recipes: pd.Series, users: pd.Series) -> bool:
    """In a source of stars, a `name` may be the reviewer's, and a `title` or a `url` the review's."""
    texts = sample.texts(position)
    if key(sample.header[position]) != "name":
        return not _varies(texts, within=recipes, min_changes=2)  # One change may be a rename.
    is_users = any(texts) and _varies(recipes, within=users) and not _varies(texts, within=users)
    return not (is_users or _varies(texts, within=recipes))


def _varies(texts: pd.Series, within: pd.Series, min_changes: int = 1) -> bool:
    """Whether rows that agree on `within` usually disagree on `texts`."""
    given = texts[texts != ""].groupby(within)
    changes = (given.nunique() - 1)[given.size() > 1]
    return bool(changes.sum() >= min_changes and (changes > 0).mean() > 0.5)


def _rating(text: str) -> float | None:
    try:
        return values.parse_rating(text)
    except ValueError:
        return None


def _may_be_ratings(column: _Column) -> bool:
    if column.is_called(_COUNT_WORDS) or column.is_called("avg|average|mean|aggregated?"):
        return False
    if column.is_called(_RATING_WORDS):
        return column.mostly(lambda text: _rating(text) is not None)
    # Under any other name, small numbers may be ratings. A column of 0 and 1 is as likely a flag of any kind.
    ratings = {_rating(text) if text[-1].isdigit() else None for text in column.values[:30]}
    is_flag = ratings <= {0, 1} and not column.name.isdigit()
    return not is_flag and all(rating is not None and -1 <= rating <= 10 for rating in ratings)


def _may_be_dates(column: _Column) -> bool:
    if column.is_called("deleted|removed|birth|birthday|dob|joined|registered|signup"):
        return False
    return column.mostly(lambda text: _DATE.match(text) or _DATE_AS_NUMBER.fullmatch(text))


def _may_be_events(column: _Column) -> bool:
    if not 0 < len(column.values) <= 30 or _may_be_dates(column):
        return False
    meanings = [events.usual_meaning(text) for text in column.values]
    if column.is_called(_EVENT_WORDS):
        return set(meanings) != {"like"} and all(len(text) < 40 for text in column.values)
    says_more = bool(set(meanings) - {"like", None})
    return says_more and (
        column.is_called("type|kind|status|state|op") or meanings.count(None) <= len(meanings) / 2
    )


def _may_be_likes_or_not(column: _Column) -> bool:
    flags = {values.flag(text) for text in column.values}
    return column.is_called(_FLAG_WORDS) and flags == {True, False}


def _says_if_available(column: _Column) -> bool:
    if key(column.name) not in ("published", "status", "state", "visibility", "poststatus"):
        return False
    # A status of 0 means "normal" in some apps and "off" in others.
    if key(column.name) != "published" and any(values.flag(text) is not None for text in column.values):
        return False
    return bool(column.values) and all(values.availability(text) is not None for text in column.values)


def _may_be_withdrawals(column: _Column) -> bool:
    states = {values.availability(text) for text in column.values[:30]}
    return column.is_called(_WITHDRAWAL_WORDS) and False in states and len(states) > 1


_Suspicions = dict[str, tuple[str, Callable[[_Column], bool]]]
_OF_STARS: _Suspicions = {
    "event": ("events", lambda column: _may_be_events(column) or _may_be_likes_or_not(column)),
    "rating": ("ratings", _may_be_ratings),
    "date": ("dates", _may_be_dates),
}
_OF_RECIPES: _Suspicions = {"available": ("whether a recipe is withdrawn", _may_be_withdrawals)}
