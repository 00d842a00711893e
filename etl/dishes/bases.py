"""Finds the base dish that a cook would file a dish under: pad thai for shrimp pad thai."""

from collections.abc import Sequence

from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.language import Language
from foodchi.etl.dishes.memo import Memo
from foodchi.etl.dishes.reading import Reading
from foodchi.etl.dishes.text import fold
from foodchi.etl.dishes.vocabulary import Part, Word, is_category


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
            name = self._parent(
                name, language.spelt.get(plain), language.name_words(*language.split_all([plain]))
            )
        # Aliases can lead in a circle. Every way into it must end at the same name.
        return min(path[path.index(name) :])

    def _parent(self, name: str, entry: Entry | None, words: Sequence[Word]) -> str:
        """A plainer dish that this one is a variant of, or else the dish itself."""
        language = self._language
        if entry and entry.base:
            return language.translated.get(entry.base, name)
        if (reading := language.read(words)) is None:
            return name
        head, others, method = reading.head, reading.others, reading.method
        if head.role == "unknown":
            forms = [part for part in others if part.role == "form" and not is_category(part)]
            return self._cores[forms[-1], (), None] if forms else name
        if head.role == "form" and not is_category(head):
            return self._cores[head, (), None]
        if core := language.core(reading):
            return self._cores[head, (), core] if core is method else self._cores[head, (core,), None]
        if known := self._within(reading, entry):
            return known.name_in(language.code)
        if entry:
            return name
        if head.role == "form":
            return self._cores[head, _main(others), None] if others else name
        method = None if method and "incidental" in method.tags else method
        if any("signature" in part.tags for part in others):
            return self._cores[head, _main(others), None]
        if is_category(head) and not (method and "shaping" in method.tags):
            # Too many unlike dishes are made of chicken for all to be filed under it.
            return self._cores[head, _main(others), None] if others else name
        return self._cores[head, (), method]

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

    def _core(self, parts: tuple[Part, tuple[Part, ...], Part | None]) -> str:
        return self._language.named(Reading(*parts)).name


def _main(others: tuple[Part, ...]) -> tuple[Part, ...]:
    """The part that says most about a soup or a cake. A wide one needs another: pumpkin pie dip."""
    for part in others:
        if "signature" in part.tags:
            return (part,)
    return (
        others[-2:]
        if others[-1].role == "form" and "staple" not in others[-1].tags and is_category(others[-1])
        else others[-1:]
    )
