"""Finds a dish from what someone typed: Chinese, English, pinyin, an alias or a misspelling."""

import bisect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import sqlalchemy as sa
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from foodchi.db.sites import StoredSite
from foodchi.db.text import storable
from foodchi.errors import BadInputError, NotFoundError
from foodchi.etl.dishes import stored
from foodchi.etl.dishes.describe import describe
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.pinyin import pinyin
from foodchi.etl.dishes.text import fold, is_chinese
from foodchi.lookup.dishes import Dish, called, label, of_site
from foodchi.lookup.limits import MAX_NAME_LENGTH
from foodchi.lookup.translations import Translations

_Translate = Callable[[Dish], tuple[str, str]]

_SUGGESTIONS = 5
_MAX_GUESSED_AMONG = 20_000
_MIN_LIKENESS = 60
# Two Chinese characters say as much as a whole English word.
_MIN_CHINESE_LIKENESS = 50
# A dish's name, its translation and its pinyin.
_SPELLINGS_EACH = 3
_BATCH = 2000
# The mapping has this confidence in a title of which it understood every word.
_MIN_CONFIDENCE = 0.85
_PUNCTUATION = re.compile(r"[^\w\n ][^\w\n]*")


class UnknownDishError(NotFoundError):
    def __init__(self, typed: str, suggestions: list[Dish]) -> None:
        advice = "The `popular_dishes` view lists the dishes."
        if suggestions:
            advice = f"Did you mean {', '.join(label(dish.name, dish.name_en) for dish in suggestions)}?"
        super().__init__(f"No dish here is called {typed!r}. {advice}")
        self.suggestions = suggestions


class Results(NamedTuple):
    dishes: list[Dish]
    guessed: bool
    """True if no dish matches, and these are only near to what was typed."""


class _Lines:
    """Many short texts, searched as one string, which is far quicker than a loop over them."""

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
        matcher: Matcher | None = None,
    ) -> None:
        """With a `matcher`, aliases, synonyms and whole titles are understood too."""
        self.dishes = dishes
        self.by_name = {dish.name: dish for dish in dishes}
        self._matcher = matcher
        # A batch at a time is as quick as all at once, and lets other threads run in between.
        batches = [
            _plain(_as_lines(dishes[at : at + _BATCH], translate)) for at in range(0, len(dishes), _BATCH)
        ]
        # A key has no spaces, since pinyin is typed both ways.
        self._keys = [key for batch in batches for key in batch.replace(" ", "").split("\n")]
        self._spaced = [line for batch in batches for line in batch.split("\n")]
        self._spaced_lines, self._key_lines = _Lines(self._spaced), _Lines(self._keys)
        self._by_key: dict[str, Dish] = {}
        # Later entries win: a dish's own name over another's translation, and that over pinyin.
        for kind in reversed(range(_SPELLINGS_EACH)):
            self._by_key.update(zip(self._keys[kind::_SPELLINGS_EACH][::-1], dishes[::-1], strict=False))
        self._by_key.pop("", None)
        self._aliases = {
            " ".join(_plain(fold(alias)).split()): dish
            for entry in (matcher.entries if matcher else ())
            if entry.aliases and (dish := next(filter(None, map(self.exactly, entry.names)), None))
            for alias in entry.aliases
        }
        self._misspellable = {
            _key(alias): dish for alias, dish in self._aliases.items() if not is_chinese(alias)
        } | self._by_key

    @classmethod
    def load(cls, connection: sa.Connection, site: StoredSite) -> Self:
        return cls(of_site(connection, site), Translations(connection), stored.matcher(connection))

    @classmethod
    def enough_for(cls, connection: sa.Connection, site: StoredSite, typed: Sequence[str]) -> Self:
        """For a single look-up: reads all the site's dishes only if a name is not spelt as it is stored."""
        few = cls(called(connection, site, [storable(text) for text in typed]))
        return few if all(map(few.exactly, typed)) else cls.load(connection, site)

    def exactly(self, typed: str) -> Dish | None:
        return self.by_name.get(typed) or self._by_key.get(_key(typed)) or self._by_key.get(_key(fold(typed)))

    def understand(self, typed: str) -> Dish:
        """The one dish that is meant. Anything less sure is an error that holds suggestions."""
        if len(typed) > MAX_NAME_LENGTH:
            raise BadInputError(f"A dish's name has at most {MAX_NAME_LENGTH} characters.")
        if dish := self._meant(storable(typed)):
            return dish
        raise UnknownDishError(typed, self.find(typed, _SUGGESTIONS).dishes)

    def find(self, typed: str, top: int) -> Results:
        """The search behind every box: dishes whose names hold the text, or failing that are near to it."""
        typed = storable(typed)
        text = " ".join(_plain(fold(typed)).split())
        if not text:
            return Results([] if typed.strip() else self.dishes[:top], False)
        holding = _first(self._holding(text), top)
        exact = self.exactly(typed) or self._aliases.get(text)
        if len(holding) < top and (usual := self._in_usual_words(text)) != text:
            holding += _first(self._holding(usual), top)
        if holding:
            return Results(_first(iter([exact, *holding]), top), False)
        if meant := self._meant(typed):
            return Results([meant], False)
        if is_chinese(text) and len(text) > 1:
            # Chinese is typed by sound, so 宫宝 may be a slip for 宫保.
            holding = _first(self._holding(pinyin(text)), top)
        near = itertools.chain(
            holding, [self._base_of(typed)], self._resembling(_key(text), top), self._kin(typed)
        )
        guesses = _first(near, top)
        return Results(guesses, bool(guesses))

    def _holding(self, text: str) -> Iterator[Dish]:
        """Dishes with the text in a name, then in an alias, and then with its words in any order."""
        # 鸡 may be anywhere in a name, but "tea" must start a word, or it would find steak.
        parts = [("" if is_chinese(word) else " ") + word for word in text.split()]
        start = "" if is_chinese(text) else " "
        yield from map(self._dish_at, self._spaced_lines.holding(start + text))
        yield from map(self._dish_at, self._key_lines.holding(start + _key(text)))
        yield from (dish for alias, dish in self._aliases.items() if start + text in f" {alias}")
        if len(parts) > 1:
            for line in self._spaced_lines.holding(max(parts, key=len)):
                # Syllables of pinyin in another order are another dish.
                is_pinyin = line % _SPELLINGS_EACH == _SPELLINGS_EACH - 1
                if not is_pinyin and all(part in f" {self._spaced[line]}" for part in parts):
                    yield self._dish_at(line)

    def _in_usual_words(self, text: str) -> str:
        """The text in the words that dishes are named with: 番茄 for 西红柿, and eggplant for aubergine."""
        if self._matcher is None:
            return text
        language = self._matcher.chinese if is_chinese(text) else self._matcher.english
        words = language.all_words(text)
        usual = language.space.join(
            word.parts[0].word if len(word.parts) == 1 else word.text for word in words
        )
        return " ".join(_plain(usual).split()) or text

    def _meant(self, typed: str) -> Dish | None:
        if dish := self.exactly(typed):
            return dish
        if self._matcher and (self._matcher.match(typed).confidence or 0) >= _MIN_CONFIDENCE:
            # A real dish that this site lacks is no misspelling: 红烧羊肉 must not become 红烧肉.
            return next(filter(None, map(self.exactly, self._matcher.names(typed))), None)
        return self._misspelt(_key(fold(typed)))

    def _base_of(self, typed: str) -> Dish | None:
        """The base of a dish that the site lacks."""
        name = self._matcher.match(typed).dish if self._matcher else None
        return self.exactly(describe(self._matcher, name).base) if self._matcher and name else None

    def _kin(self, typed: str) -> Iterator[Dish]:
        """For a dish that the site lacks, those with its main ingredient, and then those of its family."""
        if self._matcher is None or not (names := self._matcher.names(typed)):
            return
        for name in names:
            language = self._matcher.chinese if is_chinese(name) else self._matcher.english
            parts = [part for word in language.all_words(fold(name)) for part in word.parts]
            parts += [implied for part in parts if "dish" in part.tags for implied in part.implies]
            foods = [part for part in parts if part.role == "ingredient"]
            if foods:
                yield from self._holding(max(foods, key=lambda part: part.rank).word)
        if family := describe(self._matcher, names[0]).family:
            yield from (dish for dish in self.dishes if dish.family == family)

    def _misspelt(self, key: str) -> Dish | None:
        if not is_chinese(key):
            return self._only_near(key, 0 if len(key) < 5 else 1 if len(key) < 9 else 2)
        # Chinese is typed by sound, so most slips are a character that sounds the same.
        return self._by_key.get(_key(pinyin(key))) or self._only_near(key, 1 if len(key) >= 4 else 0)

    @cached_property
    def _by_length(self) -> dict[int, list[str]]:
        by_length: dict[int, list[str]] = {}
        for key in self._misspellable:
            by_length.setdefault(len(key), []).append(key)
        return by_length

    def _only_near(self, key: str, edits: int) -> Dish | None:
        """The nearest dish within this many edits, unless another is as near."""
        lengths = range(len(key) - edits, len(key) + edits + 1)
        keys = list(itertools.chain.from_iterable(self._by_length.get(length, ()) for length in lengths))
        near = process.extract(key, keys, scorer=OSA.distance, score_cutoff=edits, limit=10)
        nearest = {self._misspellable[name] for name, distance, _ in near if distance == near[0][1]}
        return nearest.pop() if len(nearest) == 1 else None

    def _resembling(self, key: str, top: int) -> list[Dish]:
        keys = self._keys[: _MAX_GUESSED_AMONG * _SPELLINGS_EACH]
        cutoff = _MIN_CHINESE_LIKENESS if is_chinese(key) else _MIN_LIKENESS
        alike = process.extract(
            key, keys, scorer=fuzz.ratio, score_cutoff=cutoff, limit=_SPELLINGS_EACH * top
        )
        return [self._dish_at(line) for _, _, line in alike]

    def _dish_at(self, line: int) -> Dish:
        return self.dishes[line // _SPELLINGS_EACH]


def _first(dishes: Iterator[Dish | None], top: int) -> list[Dish]:
    """The first few different dishes."""
    found: dict[Dish, None] = {}
    for dish in filter(None, dishes):
        if len(found) >= top:
            break
        found[dish] = None
    return list(found)


def _as_lines(dishes: list[Dish], translate: _Translate) -> str:
    # A Chinese name, which has pinyin, is folded already. One in another language still has its accents.
    names = (
        name for dish in dishes for name in (dish.name if dish.pinyin else fold(dish.name), *translate(dish))
    )
    return "\n".join(name.replace("\n", " ") for name in names)


def _plain(text: str) -> str:
    return _PUNCTUATION.sub(" ", text.lower().replace("'", ""))


def _key(text: str) -> str:
    return "".join(_plain(text).split())
