"""Finds a dictionary dish by its parts."""

from collections.abc import Sequence

from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.reading import Key, Reading, has_usual_method, steps
from foodchi.etl.dishes.vocabulary import Part


class Index:
    def __init__(self, readings: Sequence[tuple[Reading, Entry]], *, omits_methods: bool) -> None:
        """`readings` are those of the dictionary's names and aliases. The earlier wins a clash.

        With `omits_methods`, a title of several ingredients may leave out any plain method.
        """
        self._omits_methods = omits_methods
        self._entries: dict[Key, dict[Part | None, Entry]] = {}
        self._extras = {part for reading, _ in readings for part in reading.extras}
        stepped = [(steps(reading.having(reading.extras)), entry) for reading, entry in readings]
        # A dish's own parts have first claim, before any other dish is simplified into them.
        for depth in range(3):
            for ladder, entry in stepped:
                step = ladder[depth]
                if not (step.is_bare_ingredient or (depth and step is ladder[depth - 1])):
                    self._entries.setdefault(step.key, {}).setdefault(step.method, entry)

    def find(self, ladder: Sequence[Reading]) -> Entry | None:
        """The dish for the first of a reading's `steps` that has one."""
        tried = None
        for step in ladder:
            methods = step is not tried and self._entries.get(step.key)
            if methods and (entry := _by_method(step, methods, self._omits_methods)):
                return entry
            tried = step
        return None

    def find_with_extras(self, reading: Reading) -> Entry | None:
        """The dish that has all the reading's styles and small seasonings, or else one of them."""
        extras = [part for part in reading.extras if part in self._extras]
        for some in ([extras] if len(extras) > 1 else []) + [[part] for part in extras]:
            if entry := self.find(steps(reading.having(some))):
                return entry
        return None


def _by_method(reading: Reading, methods: dict[Part | None, Entry], omits_methods: bool) -> Entry | None:
    """Among dishes of the same parts, the one that is cooked as the reading says."""
    method = reading.method
    if method in methods:
        return methods[method]
    # A name that omits its method may have an alias that gives it: 香菇滑鸡 is 香菇蒸鸡, and not stewed.
    if None in methods and has_usual_method(reading) and not _has_own_method(methods):
        return methods[None]
    for other, entry in methods.items():
        if other is None or "plain" not in other.tags or "shaping" in other.tags:
            continue
        if method is None:
            # 蒜蓉粉丝虾 need not say that it is steamed, but 鸡翅 is not 烤鸡翅.
            fits = has_usual_method(Reading(reading.head, reading.others, other)) or (
                omits_methods and reading.others and reading.head.role != "form"
            )
        else:
            fits = reading.others and (other.broader or other) is (method.broader or method)
        if fits:
            return entry
    return None


def _has_own_method(methods: dict[Part | None, Entry]) -> bool:
    return any(method and entry is methods[None] for method, entry in methods.items())
