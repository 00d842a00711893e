"""What reading a title takes in any language. `chinese` and `english` supply the grammar."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple

from foodchi.etl.dishes import vocabulary
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.reading import Key, Reading, broadened, has_usual_method, steps, without_implied
from foodchi.etl.dishes.text import fold, is_chinese
from foodchi.etl.dishes.vocabulary import Part, Word

CACHE_SIZE = 2**17


class Choice(NamedTuple):
    """The words of a title that name its dish."""

    words: tuple[Word, ...]
    doubts: int = 0
    """How many unknown or mended words stood among them."""


class Dish(NamedTuple):
    name: str
    entry: Entry | None = None
    reading: Reading | None = None


class Language(ABC):
    code: ClassVar[str]
    space: ClassVar[str]
    """What stands between the words of a name."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.words = self.vocabulary()
        self.spelt: dict[str, Entry] = {}
        self._by_parts: dict[Key, dict[Part | None, Entry]] = {}
        self._learn(entries)
        self.dish = lru_cache(CACHE_SIZE)(self._dish)

    def vocabulary(self) -> dict[str, Word]:
        return dict(vocabulary.load(self.code))

    @abstractmethod
    def plain(self, folded: str) -> str:
        """The text without its punctuation."""

    @abstractmethod
    def split(self, plain: str) -> Sequence[Word]:
        """Cut text into words."""

    @abstractmethod
    def all_words(self, folded: str) -> list[Word]:
        """Every word of a title, used or not."""

    @abstractmethod
    def choose(self, folded: str) -> Choice | None:
        """The words of a title that name a dish, if any do."""

    @abstractmethod
    def read(self, words: Sequence[Word]) -> Reading | None:
        """Find the head, the method and the other parts among chosen words."""

    @abstractmethod
    def write(self, reading: Reading) -> str:
        """The name of a dish that the dictionary lacks."""

    def add_word(self, word: Word) -> None:
        self.words[word.text] = word

    def _dish(self, words: tuple[Word, ...]) -> Dish | None:
        entry = self.spelt.get(self.space.join([word.text for word in words]))
        if entry is None:
            if (reading := self.read(words)) is None:
                return None
            entry = self._find(reading)
            if entry is None:
                reading = self._settle(reading)
                name = self.write(reading)
                if (entry := self.spelt.get(self.plain(name))) is None:
                    return Dish(name, None, reading)
        return Dish(entry.name_in(self.code), entry)

    def _find(self, reading: Reading) -> Entry | None:
        """The dictionary's dish with these parts: with all the extras, with one, or with none."""
        extras = reading.extras
        tries = [reading.having(extras)] if len(extras) > 1 else []
        tries += [reading.having([extra]) for extra in extras]
        if not _needs_extras(reading):
            tries.append(reading)
        for attempt in tries:
            for step in steps(attempt):
                if (methods := self._by_parts.get(step.key)) and (entry := _by_method(step, methods)):
                    return entry
        return None

    def _settle(self, reading: Reading) -> Reading:
        """The plainest reading of the same dish, from which its name is written."""
        if _needs_extras(reading):
            reading = reading.having(_needs_extras(reading))
        reading = without_implied(reading)
        if reading.head.role == "form":
            reading = without_implied(broadened(reading))
        return reading._replace(method=None) if has_usual_method(reading) else reading

    def _learn(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            for spelling in (*entry.names, *entry.aliases):
                if is_chinese(spelling) == (self.code == "zh") and (text := self.plain(fold(spelling))):
                    self.spelt.setdefault(text, entry)
        split = {text: self.split(text) for text in self.spelt}
        whole: dict[Entry, Word] = {}
        readings = []
        for text, entry in self.spelt.items():
            words = split[text]
            if not self.is_made_of_parts(words):
                # A name that its words do not explain (蚂蚁上树) is one word, and so is such an alias.
                if entry not in whole:
                    named = words_of_name = split.get(self.plain(fold(entry.name_in(self.code))), ())
                    explained = self.is_made_of_parts(named) and not any(w.role == "with" for w in named)
                    whole[entry] = _joined(words_of_name) if explained else self._as_form(entry)
                words = [whole[entry]._replace(text=text)]
                self.add_word(words[0])
            if reading := self.read(words):
                readings.append((list(steps(reading.having(reading.extras))), entry))
        # A dish's own parts have first claim, before any other dish is simplified into them.
        for depth in range(3):
            for found, entry in readings:
                for step in found[depth : depth + 1]:
                    self._by_parts.setdefault(step.key, {}).setdefault(step.method, entry)

    def is_made_of_parts(self, words: Sequence[Word]) -> bool:
        return all(word.parts for word in words) and any(w.role in ("form", "ingredient") for w in words)

    def _as_form(self, entry: Entry) -> Word:
        name = entry.name_in(self.code)
        usual = frozenset(part for part in self._plain_methods())
        part = Part(name, name, "form", _LAST, frozenset({"dish"}), entry.name_en or "", entry.family)
        part.implies = usual
        return Word(name, "form", (part,))

    @lru_cache(2)  # noqa: B019
    def _plain_methods(self) -> list[Part]:
        return [part for word in self.words.values() for part in word.parts if "plain" in part.tags]


_LAST = 1_000_000


def _joined(words: Iterable[Word]) -> Word:
    parts = tuple(part for word in words for part in word.parts)
    return Word("", parts[-1].role, parts)


def _needs_extras(reading: Reading) -> list[Part]:
    """The small seasonings, when they are all that tells the dish from its bare head: 枸杞茶."""
    if reading.others:
        return []
    return [part for part in reading.extras if part.role != "style" and part not in reading.head.implies]


def _by_method(reading: Reading, methods: dict[Part | None, Entry]) -> Entry | None:
    """Among dishes of the same parts, the one that is cooked as the reading says."""
    method = reading.method
    if method in methods:
        return methods[method]
    if has_usual_method(reading) and None in methods:
        return methods[None]
    for other, entry in methods.items():
        if other is None or "plain" not in other.tags:
            continue
        if method is None:
            if has_usual_method(reading._replace(method=other)) or (
                reading.others and reading.head.role != "form"
            ):
                return entry
        elif (other.broader or other) is (method.broader or method) and reading.others:
            return entry
    return None
