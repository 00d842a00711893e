"""A dish as a set of parts, and the steps that leave out what does not change it."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from foodchi.etl.dishes.vocabulary import Part

Key = tuple[Part | None, frozenset[Part]]

_rank = attrgetter("rank")


class Reading(NamedTuple):
    """Word order and spelling are gone: 鸡蛋炒西红柿 and 番茄炒蛋 are one reading."""

    head: Part
    """The form (soup, cake) if there is one, or else the main ingredient."""
    others: tuple[Part, ...]
    """By rank."""
    method: Part | None = None
    extras: tuple[Part, ...] = ()
    """Styles and small seasonings, which count only where the dictionary has a dish with them."""

    @property
    def key(self) -> Key:
        if self.head.role == "form":
            return self.head, frozenset(self.others)
        return None, frozenset((self.head, *self.others))

    @property
    def is_bare_ingredient(self) -> bool:
        return not (self.others or self.method or self.head.role == "form")

    def having(self, parts: Iterable[Part]) -> "Reading":
        """This reading with more parts that count, and no extras."""
        return Reading(self.head, by_rank((*self.others, *parts), self.head), self.method)


def by_rank(parts: Iterable[Part], head: Part) -> tuple[Part, ...]:
    """The parts but `head`, once each, in the order in which a name lists them."""
    others = [part for part in parts if part is not head]
    return tuple(others if len(others) < 2 else sorted(dict.fromkeys(others), key=_rank))


def highest(parts: Iterable[Part]) -> Part:
    return max(parts, key=_rank)


def last_form(forms: list[Part]) -> Part:
    """The form that heads a title: the last, unless another says it already (慕斯 says 蛋糕)."""
    return next((form for form in reversed(forms) if not any(form in f.implies for f in forms)), forms[-1])


def steps(reading: Reading) -> tuple[Reading, Reading, Reading]:
    """The reading, then two ever plainer ones of the same dish."""
    plain = without_implied(reading)
    broad = broadened(plain)
    return reading, plain, plain if broad is plain else without_implied(broad)


def without_implied(reading: Reading) -> Reading:
    """Leave out what goes without saying: the chocolate in brownies, the egg in 炒饭."""
    head, others = reading.head, reading.others
    if not others:
        return reading
    kept = list(others)
    for part in (head, *reversed(others)):
        if (implied := part.implies) and (part is head or part in kept):
            kept = [
                other for other in kept if other is part or not (other in implied or other.broader in implied)
            ]
    # 蜂蜜水 without its honey would be water.
    if len(kept) == len(others) or (not kept and len(head.alone) == 1):
        return reading
    return Reading(head, tuple(kept), reading.method)


def broadened(reading: Reading) -> Reading:
    """Name ingredients by their kind, not their cut: 鸡胸肉沙拉 is 鸡肉沙拉. A lone one stays as it is."""
    head, others = reading.head, reading.others
    if head.broader and head.role != "form" and any(part.role == "ingredient" for part in others):
        head = head.broader
    if head is reading.head and not any(part.broader for part in others):
        return reading
    return Reading(head, by_rank((part.broader or part for part in others), head), reading.method)


def has_usual_method(reading: Reading) -> bool:
    """Whether the method is what a cook would assume from the rest: 芹菜牛肉 is stir-fried."""
    method, head = reading.method, reading.head
    if method is None or not (reading.others or head.role == "form"):
        return False
    deciders = [head, *(part for part in reading.others if part.role == "flavour")]
    return any(method in part.implies or method.broader in part.implies for part in deciders)
