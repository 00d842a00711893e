"""Finds the base dish that a cook would file a dish under: pad thai for shrimp pad thai."""

from collections.abc import Sequence

from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.language import Language
from foodchi.etl.dishes.memo import Memo
from foodchi.etl.dishes.reading import Reading
from foodchi.etl.dishes.text import fold
from foodchi.etl.dishes.vocabulary import Part, Word


class Bases:
    """The base follows from the dish's name alone, and the base of a base is itself."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._roots = Memo(self._root)
        self._cores = Memo(self._core)
        self._known: dict[tuple[Part, Part], list[tuple[frozenset[Part], Part | None, Entry]]] = {}
        """The dictionary's dishes by their head and their main other part, those of most parts first."""
        for reading, entry in sorted(language.readings, key=lambda pair: -len(pair[0].others)):
            if reading.others:
                parts = frozenset((*reading.others, *reading.extras))
                key = (reading.head, reading.others[-1])
                self._known.setdefault(key, []).append((parts, reading.method, entry))

    def of(self, name: str, entry: Entry | None, words: Sequence[Word]) -> str:
        """`entry` is the dictionary's dish of this name, if any, and `words` are the words of the name."""
        parent = self._parent(name, entry, words)
        return name if parent == name else self._roots[parent]

    def _root(self, name: str) -> str:
        language = self._language
        path: list[str] = []
        while name not in path:
            path.append(name)
            plain = language.plain(fold(name))
            name = self._parent(name, language.spelt.get(plain), language.name_words(plain))
        # Aliases can lead in a circle. Every way into it must end at the same name.
        return min(path[path.index(name) :])

    def _parent(self, name: str, entry: Entry | None, words: Sequence[Word]) -> str:
        """A plainer dish that this one is a variant of, or else the dish itself."""
        language = self._language
        if entry and entry.base:
            return language.translated.get(entry.base, name)
        if (reading := language.read(words)) is None or reading.head.role == "unknown":
            return name
        head, others, method = reading.head, reading.others, reading.method
        if head.role == "form" and not _is_category(head):
            return self._cores[head, None, None]
        if known := self._within(reading, entry):
            return known.name_in(language.code)
        if entry:
            return name
        if head.role != "form":
            signature = next((part for part in others if "signature" in part.tags), None)
            method = None if signature or (method and "incidental" in method.tags) else method
            return self._cores[head, signature, method]
        if not others:
            return name
        return self._cores[head, _main(others), None]

    def _within(self, reading: Reading, own: Entry | None) -> Entry | None:
        """The dictionary's dish that has some of the reading's parts and no others."""
        parts = {*reading.others, *reading.extras}
        for part in reversed(reading.others):
            for head in (reading.head, reading.head.broader):
                for needed, method, entry in self._known.get((head, part), ()) if head else ():
                    fits = method is None or method is reading.method
                    if fits and needed <= parts and entry is not own and (not own or needed != parts):
                        return entry
        return None

    def _core(self, parts: tuple[Part, Part | None, Part | None]) -> str:
        head, other, method = parts
        return self._language.named(Reading(head, (other,) if other else (), method)).name


def _is_category(form: Part) -> bool:
    """Whether the form is too wide to file a dish under: soup and cake are, and lasagna is not."""
    return "category" in form.tags or ("broad" in form.tags and "base" not in form.tags)


def _main(others: Sequence[Part]) -> Part:
    """The part that says most about a soup or a cake."""
    for part in others:
        if "signature" in part.tags:
            return part
    return others[-1]
