"""The words that titles are made of, read from data/zh and data/en. docs/dishes.md gives the format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

DATA = Path(__file__).parent / "data"

# A part's rank is its place in these files, and names list their parts by rank.
_FILES = ("flavours", "ingredients", "condiments", "forms", "methods", "phrases", "noise", "bases")
_HEADER = re.compile(r"\[(?P<kinds>[a-z ]+)\](?: family=(?P<family>\w+))?(?: > (?P<implies>.+))?")
_ENTRY = re.compile(
    r"(?P<words>[^=<>]+?)(?: = (?P<gloss>[^<>]+?))?(?: < (?P<broader>[^>]+?))?(?: > (?P<implies>.+))?"
)

LAST_RANK = 1_000_000
FOOD_ROLES = frozenset({"style", "minor", "flavour", "ingredient", "form", "method"})


@dataclass(eq=False, slots=True)
class Part:
    """One meaning, however it is spelt."""

    word: str
    """As it is written before another part: "potato"."""
    alone: str
    """As it is written when it names the dish: "potatoes"."""
    role: str
    rank: int = 0
    tags: frozenset[str] = frozenset()
    gloss: str = ""
    family: str | None = None
    broader: "Part | None" = None
    implies: "frozenset[Part]" = frozenset()
    """The parts that go without saying beside this one."""


@dataclass(eq=False, slots=True)
class Word:
    """A piece of a title and what it means. A word that no list holds has the role "unknown"."""

    text: str
    role: str
    parts: tuple[Part, ...] = ()
    hint: "Word | None" = None
    """For an appliance, the method that it suggests."""

    def spelt(self, text: str) -> "Word":
        return Word(text, self.role, self.parts, self.hint)


@lru_cache(2**16)
def unknown_food(text: str, rank: int = 0) -> Word:
    """A word that no list holds, but that seems to belong in the dish's name."""
    return Word(text, "unknown", (Part(text, text, "unknown", rank),))


def is_category(form: Part) -> bool:
    """Whether the form is too wide to file a dish under: soup and cake are, and lasagna is not."""
    return "category" in form.tags or ("broad" in form.tags and "base" not in form.tags)


def is_wide(part: Part) -> bool:
    """Whether the part says little alone: an ingredient, or a category of dishes."""
    return part.role == "ingredient" or is_category(part)


def lines(name: str, separator: str) -> list[str]:
    """The entries of a plain list under data/."""
    text = (DATA / name).read_text(encoding="utf-8")
    return [entry for line in text.splitlines() if line and line[0] != "#" for entry in line.split(separator)]


@cache
def load(language: str) -> dict[str, Word]:
    """Every spelling in "zh" or "en". One that is listed twice keeps its first meaning."""
    words: dict[str, Word] = {}
    links = []
    for rank, (header, entry) in enumerate(_entries(language), start=1):
        role, *tags = header["kinds"].split()
        if role == "tag":
            words[entry["words"]].parts[0].tags |= set(tags)
            continue
        first, *synonyms = entry["words"].split("|")
        word, _, alone = first.partition("/")
        alone = word + alone if alone in ("", "s", "es") else alone
        parts: tuple[Part, ...] = ()
        if role == "phrase":
            parts = tuple(words[name].parts[0] for name in entry["gloss"].split("+"))
            role = parts[-1].role
        elif role in FOOD_ROLES:
            parts = (Part(word, alone, role, rank, frozenset(tags), entry["gloss"] or "", header["family"]),)
            links.append((parts[0], entry["broader"], f"{header['implies'] or ''},{entry['implies'] or ''}"))
        hint = words[entry["gloss"]] if role == "appliance" else None
        for spelling in (word, alone, *synonyms):
            words.setdefault(spelling, Word(spelling, role, parts, hint))
    for part, broader, implied in links:
        part.broader = words[broader].parts[0] if broader else None
        names = filter(None, map(str.strip, implied.split(",")))
        part.implies = frozenset(words[name].parts[0] for name in names) - {part}
    return words


def _entries(language: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    for name in _FILES:
        path = DATA / language / f"{name}.txt"
        header = None
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                header = _HEADER.fullmatch(line)
            elif line and not line.startswith("#"):
                for text in line.split("; "):
                    if not (header and (entry := _ENTRY.fullmatch(text))):
                        raise ValueError(f"{path}: cannot read {text!r}")
                    yield header, entry
