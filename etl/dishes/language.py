"""What reading a title takes in any language. `chinese` and `english` supply the grammar."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import ClassVar

from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.index import Index
from foodchi.etl.dishes.memo import Memo
from foodchi.etl.dishes.reading import Reading, has_usual_method, steps
from foodchi.etl.dishes.text import fold, is_chinese
from foodchi.etl.dishes.vocabulary import LAST_RANK, Part, Word, is_wide, unknown_food

_parts = attrgetter("parts")


@dataclass(slots=True)
class NameChoice:
    """The words of a title that name its dish."""

    words: tuple[Word, ...]
    doubts: int = 0
    """How many unknown or mended words stood among them."""


@dataclass(slots=True)
class Dish:
    """It has an entry if the dictionary holds it, and a reading if not."""

    name: str
    entry: Entry | None = None
    reading: Reading | None = None


class Language(ABC):
    code: ClassVar[str]
    space: ClassVar[str]
    """What stands between the words of a name."""
    max_parts: ClassVar[int]
    """In a name, beside its head. A longer name would have too few recipes to be worth recommending."""

    def __init__(self, entries: Sequence[Entry], words: dict[str, Word]) -> None:
        self.words = words
        self.spelt: dict[str, Entry] = {}
        """The dictionary's dishes by each name and alias, as `plain` text."""
        for entry in entries:
            for spelling in (*entry.names, *entry.aliases):
                if is_chinese(spelling) == (self.code == "zh") and (text := self.plain(fold(spelling))):
                    self.spelt.setdefault(text, entry)
        self.translated = {name: entry.name_in(self.code) for entry in entries for name in entry.names}
        """Each dictionary dish's name in this language, by either of its names."""
        self.readings = self._read_dictionary()
        self._index = Index(self.readings, omits_methods=self.code == "zh")
        self.dishes = Memo(self._dish)
        """The dish that chosen words name, if any."""

    @abstractmethod
    def plain(self, folded: str) -> str:
        """The text without its punctuation."""

    @abstractmethod
    def split_all(self, plain: Sequence[str]) -> list[list[Word]]:
        """Cut each text into words."""

    @abstractmethod
    def add_word(self, word: Word) -> None:
        """Teach `split` a word."""

    @abstractmethod
    def all_words(self, folded: str) -> list[Word]:
        """Every word of a title, used or not."""

    @abstractmethod
    def choose_all(self, folded: Sequence[str]) -> list[NameChoice | None]:
        """The words of each title that name a dish, if any do."""

    @abstractmethod
    def read(self, words: Sequence[Word]) -> Reading | None:
        """Find the head, the method and the other parts among chosen words."""

    @abstractmethod
    def write(self, reading: Reading) -> str:
        """The name of a dish that the dictionary lacks."""

    def core(self, reading: Reading) -> Part | None:
        """The part that makes a well-known dish of the head: the potato in a shrimp and potato salad."""
        return None

    def name_words(self, split: list[Word]) -> list[Word]:
        """The words of a dish's name. A name has no noise, so any other word is a food that no list holds."""
        if all(map(_parts, split)):
            return split
        words: list[Word] = []
        for word in split:
            if word.parts or word.text in ("and", "with"):
                words.append(word)
            elif self.space and words and words[-1].role == "unknown":
                words[-1] = unknown_food(words[-1].text + ("'s" if word.text == "s" else f" {word.text}"))
            else:
                words.append(unknown_food(word.text))
        return words

    def _dish(self, words: tuple[Word, ...]) -> Dish | None:
        if entry := self.spelt.get(self.space.join([word.text for word in words])):
            return Dish(entry.name_in(self.code), entry)
        reading = self.read(words)
        return self.named(reading) if reading else None

    def named(self, reading: Reading) -> Dish:
        """The dictionary's dish with these parts, or else a dish that is named from them."""
        if reading.extras:
            if entry := self._index.find_with_extras(reading):
                return Dish(entry.name_in(self.code), entry)
            reading = reading.having(_telling_extras(reading, self.code))
        ladder = steps(reading)
        if entry := self._index.find(ladder):
            return Dish(entry.name_in(self.code), entry)
        # A Chinese cook means the cut in 芹菜肉丝, but not in a filling or a soup.
        reading = ladder[1] if self.code == "zh" and reading.head.role != "form" else ladder[2]
        if reading.method and has_usual_method(reading):
            reading = Reading(reading.head, reading.others)
        reading = self._shortened(reading)
        name = self.write(reading)
        if entry := self.spelt.get(self.plain(name)):
            return Dish(entry.name_in(self.code), entry)
        return Dish(name, None, reading)

    def _shortened(self, reading: Reading) -> Reading:
        """Without its least parts, if it has too many; but never cut down to a dish of the dictionary."""
        for size in range(self.max_parts, len(reading.others)):
            shorter = Reading(reading.head, reading.others[-size:], reading.method)
            if self._index.find(steps(shorter)) is None:
                return shorter
        return reading

    def _read_dictionary(self) -> list[tuple[Reading, Entry]]:
        """Read every name and alias. One that its words do not explain (蚂蚁上树) becomes a word itself."""
        split = dict(zip(self.spelt, self.split_all(list(self.spelt)), strict=True))
        methods = {part for word in self.words.values() for part in word.parts if "plain" in part.tags}
        meanings: dict[Entry, Word] = {}
        readings = []
        for text, entry in self.spelt.items():
            words = split[text]
            if not _explain(words):
                if entry not in meanings:
                    meanings[entry] = self._meaning(entry, split, methods)
                words = [meanings[entry].spelt(text)]
                self.add_word(words[0])
            if reading := self.read(words):
                readings.append((_synonyms(words), reading, entry))
        # Of two dishes that read alike, the one in the vocabulary's own words is the more general.
        return [(reading, entry) for _, reading, entry in sorted(readings, key=itemgetter(0))]

    def _meaning(self, entry: Entry, split: Mapping[str, list[Word]], methods: set[Part]) -> Word:
        """The parts of a dish's name; or, if they do not explain it, a new form that implies them."""
        name = entry.name_in(self.code)
        words = split.get(self.plain(fold(name)), [])
        parts = tuple(part for word in words for part in word.parts)
        if parts and all(word.parts for word in words) and _explain(words):
            return Word(name, parts[-1].role, parts)
        is_condiment = self.code == "en" and entry.family in ("sauce", "pickle", "drink")
        tags = frozenset({"dish", "condiment"} if is_condiment else {"dish"})
        form = Part(name, name, "form", LAST_RANK, tags, entry.name_en or "", entry.family)
        form.implies = frozenset(methods.union(parts, self._named_by(entry.family)))
        return Word(name, "form", (form,))

    def _named_by(self, family: str | None) -> tuple[Part, ...]:
        """A dish of the soup family needs no "soup" beside it."""
        word = self.words.get(family or "")
        return word.parts if word else ()


def _explain(words: Sequence[Word]) -> bool:
    """Whether a name is the sum of its words. Boat noodles are not, since `read` drops the boat."""
    has_shape = any("shape" in part.tags for word in words[:-1] for part in word.parts)
    return not has_shape and all(word.parts or word.text in ("and", "with") for word in words)


def _synonyms(words: Sequence[Word]) -> int:
    return sum(word.text not in (word.parts[0].word, word.parts[0].alone) for word in words if word.parts)


def _telling_extras(reading: Reading, code: str) -> list[Part]:
    """The extras that tell a dish from a plainer one: 枸杞茶, 俄式沙拉, sour cream banana bread."""
    head = reading.head
    # A cuisine alone does not tell Russian black bread from any other Russian bread.
    if not all("cuisine" in part.tags and is_wide(head) for part in reading.others):
        return [part for part in reading.extras if "variety" in part.tags and len(reading.others) == 1]
    extras = [part for part in reading.extras if part not in head.implies and "vague" not in part.tags]
    if reading.is_bare_ingredient:
        return extras
    telling = {"look", "variety"}
    is_cooked = reading.method is not None and code == "en"  # Mashed potatoes are a dish already.
    if "broad" in head.tags or (head.role == "ingredient" and not is_cooked):
        telling |= {"place", "meatless"}
    elif any("main" in part.tags for part in head.implies):
        telling.add("meatless")
    return [part for part in extras if part.role != "style" or part.tags & telling]


def is_too_broad(words: Sequence[Word]) -> bool:
    """Whether the words are one ingredient or one wide kind of dish, which say little alone: cake, 鸡翅."""
    if len(words) != 1 or len(words[0].parts) != 1:
        return False
    return words[0].role == "ingredient" or "broad" in words[0].parts[0].tags


def with_appliance(words: tuple[Word, ...], title: Sequence[Word]) -> tuple[Word, ...]:
    """A lone ingredient is cooked as the title's appliance cooks: 烤箱版鸡翅 is 烤鸡翅."""
    hint = next((word.hint for word in title if word.hint), None)
    return (hint, *words) if hint and words[0].role == "ingredient" else words
