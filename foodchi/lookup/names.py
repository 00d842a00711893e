"""Finds a dish from what someone typed: Chinese, English, pinyin, an alias or a misspelling."""

import bisect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Self

import sqlalchemy as sa
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from foodchi.db.sites import Site
from foodchi.db.text import storable
from foodchi.errors import BadInputError, NotFoundError
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.pinyin import pinyin
from foodchi.etl.dishes.rules import Rules
from foodchi.etl.dishes.stored import rules
from foodchi.etl.dishes.text import fold, is_chinese
from foodchi.lookup.dishes import Dish, called, label, of_site
from foodchi.lookup.limits import LONGEST_NAME
from foodchi.lookup.translations import Translations

_Translate = Callable[[Dish], tuple[str, str]]

_SUGGESTIONS = 5
_SUGGESTED_AMONG = 20_000
_LEAST_LIKENESS = 60
_SPELLINGS_EACH = 3
_BATCH = 2000
# The mapping's confidence in a title of which it understood every word.
_SURE = 0.85
_PUNCTUATION = re.compile(r"[^\w\n ][^\w\n]*")

# A matcher is slow to build, and the same for every site until the user's dictionary or pins change.
_matcher = lru_cache(1)(Rules.matcher)


class UnknownDishError(NotFoundError):
    def __init__(self, typed: str, suggestions: list[Dish]) -> None:
        advice = "The `popular_dishes` view lists the dishes."
        if suggestions:
            advice = f"Did you mean {', '.join(label(dish.name, dish.name_en) for dish in suggestions)}?"
        super().__init__(f"No dish here is called {typed!r}. {advice}")
        self.suggestions = suggestions


class _Lines:
    """Many short texts, searched as one string: far quicker than a loop over them."""

    def __init__(self, lines: list[str]) -> None:
        self._text = "\n ".join(["", *lines])
        self._ends = list(itertools.accumulate(len(line) + 2 for line in lines))

    def holding(self, part: str) -> Iterator[int]:
        at = self._text.find(part)
        while at >= 0:
            line = bisect.bisect(self._ends, at)
            yield line
            at = self._text.find(part, self._ends[line])


class DishNames:
    """The dishes of one site by their names. They come best liked first, which settles every tie."""

    def __init__(
        self,
        dishes: list[Dish],
        translate: _Translate = lambda dish: (dish.name_en or "", dish.pinyin or ""),
        read_title: Callable[[str], list[str]] = lambda _: [],
        entries: Sequence[Entry] = (),
    ) -> None:
        """`read_title` gives the names of the dish that a title surely is, or none."""
        self.dishes = dishes
        self.by_name = {dish.name: dish for dish in dishes}
        self._read_title = read_title
        # A batch at a time is as quick as all at once, and lets other threads run in between.
        batches = [
            _plain(_as_lines(dishes[at : at + _BATCH], translate)) for at in range(0, len(dishes), _BATCH)
        ]
        # A key has no spaces, since pinyin is typed both ways.
        self._keys = [key for batch in batches for key in batch.replace(" ", "").split("\n")]
        self._spaced_lines = _Lines([line for batch in batches for line in batch.split("\n")])
        self._key_lines = _Lines(self._keys)
        self._by_key: dict[str, Dish] = {}
        # Later entries win: a dish's own name over another's translation, and that over pinyin.
        for kind in reversed(range(_SPELLINGS_EACH)):
            self._by_key.update(zip(self._keys[kind::_SPELLINGS_EACH][::-1], dishes[::-1], strict=False))
        self._by_key.pop("", None)
        self._misspellable = {
            _key(alias): dish
            for entry in entries
            for alias in entry.aliases
            if not is_chinese(alias) and (dish := self.exactly(entry.name_in("en")))
        } | self._by_key
        self._by_length: dict[int, list[str]] = {}
        for key in self._misspellable:
            self._by_length.setdefault(len(key), []).append(key)

    @classmethod
    def load(cls, connection: sa.Connection, site: Site) -> Self:
        titles = _matcher(rules(connection))

        def read_title(text: str) -> list[str]:
            return titles.names(text) if (titles.match(text).confidence or 0) >= _SURE else []

        return cls(of_site(connection, site), Translations(connection), read_title, titles.entries)

    @classmethod
    def enough_for(cls, connection: sa.Connection, site: Site, typed: Sequence[str]) -> Self:
        """For a single look-up: reads all the site's dishes only if a name is not spelt as it is stored."""
        few = cls(called(connection, site, [storable(text) for text in typed]))
        return few if all(map(few.exactly, typed)) else cls.load(connection, site)

    def exactly(self, typed: str) -> Dish | None:
        return self.by_name.get(typed) or self._by_key.get(_key(typed))

    def understand(self, typed: str) -> Dish:
        """The one dish that is meant. Anything less sure is an error that holds suggestions."""
        if len(typed) > LONGEST_NAME:
            raise BadInputError(f"A dish's name has at most {LONGEST_NAME} characters.")
        if dish := self._meant(storable(typed)):
            return dish
        raise UnknownDishError(typed, self.search(typed, _SUGGESTIONS))

    def search(self, typed: str, top: int) -> list[Dish]:
        """Dishes whose names hold the text, or failing that resemble it."""
        key = _key(typed)
        if not key:
            return [] if typed.strip() else self.dishes[:top]
        # 鸡 may be anywhere in a name, but "tea" must start a word, or it would find steak.
        start = "" if is_chinese(key) else " "
        lines = itertools.chain(
            self._spaced_lines.holding(start + " ".join(_plain(typed).split())),
            self._key_lines.holding(start + key),
        )
        holding = list(map(self._dish_at, itertools.islice(lines, 2 * _SPELLINGS_EACH * top)))
        best = self.exactly(typed) if holding else self._meant(typed)
        return list(dict.fromkeys(filter(None, [best, *(holding or self._resembling(key, top))])))[:top]

    def _meant(self, typed: str) -> Dish | None:
        if dish := self.exactly(typed) or self.exactly(fold(typed)):
            return dish
        if names := self._read_title(typed):
            # A real dish that this site lacks is no misspelling: 红烧羊肉 must not become 红烧肉.
            return next(filter(None, map(self.exactly, names)), None)
        return self._misspelt(_key(fold(typed)))

    def _misspelt(self, key: str) -> Dish | None:
        if not is_chinese(key):
            return self._only_near(key, 0 if len(key) < 5 else 1 if len(key) < 9 else 2)
        # Chinese is typed by sound, so most slips are a character that sounds the same.
        return self._by_key.get(_key(pinyin(key))) or self._only_near(key, 1 if len(key) >= 4 else 0)

    def _only_near(self, key: str, edits: int) -> Dish | None:
        """The nearest dish within this many edits, unless another is as near."""
        lengths = range(len(key) - edits, len(key) + edits + 1)
        keys = list(itertools.chain.from_iterable(self._by_length.get(length, ()) for length in lengths))
        near = process.extract(key, keys, scorer=OSA.distance, score_cutoff=edits, limit=10)
        nearest = {self._misspellable[name] for name, distance, _ in near if distance == near[0][1]}
        return nearest.pop() if len(nearest) == 1 else None

    def _resembling(self, key: str, top: int) -> list[Dish]:
        keys = self._keys[: _SUGGESTED_AMONG * _SPELLINGS_EACH]
        # Two characters say as much as a whole English word.
        least = 50 if is_chinese(key) else _LEAST_LIKENESS
        alike = process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=least, limit=_SPELLINGS_EACH * top)
        return [self._dish_at(line) for _, _, line in alike]

    def _dish_at(self, line: int) -> Dish:
        return self.dishes[line // _SPELLINGS_EACH]


def _as_lines(dishes: list[Dish], translate: _Translate) -> str:
    names = (name for dish in dishes for name in (dish.name, *translate(dish)))
    return "\n".join(name.replace("\n", " ") for name in names)


def _plain(text: str) -> str:
    return _PUNCTUATION.sub(" ", text.lower().replace("'", ""))


def _key(text: str) -> str:
    return "".join(_plain(text).split())
