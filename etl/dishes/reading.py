"""A dish as a set of parts, and the steps that leave out what does not change it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from foodchi.etl.dishes.vocabulary import Part

Key = tuple[Part | None, frozenset[Part]]

_rank, _broader = attrgetter("rank"), attrgetter("broader")


@dataclass(slots=True)
class Reading:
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


def by_rank(parts: Sequence[Part], head: Part) -> tuple[Part, ...]:
    """The parts but `head`, once each, in the order in which a name lists them."""
    if not parts:
        return ()
    others = dict.fromkeys(parts)
    others.pop(head, None)
    return tuple(others if len(others) < 2 else sorted(others, key=_rank))


def highest(parts: Iterable[Part]) -> Part:
    return max(parts, key=_rank)


def last_form(forms: list[Part]) -> Part:
    """The form that heads a title: the last, unless another says it already (慕斯 says 蛋糕)."""
    if len(forms) == 1:
        return forms[0]
    for form in reversed(forms):
        # Coleslaw has a dressing, yet coleslaw dressing is no coleslaw.
        rivals = [other for other in forms if "condiment" in other.tags or "condiment" not in form.tags]
        if not any(form in other.implies for other in rivals):
            return form
    return forms[-1]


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
    for part in (head, *others[::-1]):
        if (implied := part.implies) and (part is head or part in kept):
            for other in others:
                if (other in implied or other.broader in implied) and other is not part and other in kept:
                    kept.remove(other)
    if not kept and ("broad" in head.tags or len(head.alone) == 1):
        kept = [part for part in others if part.role != "form"]  # 牛奶面包 is not just 面包.
    return reading if len(kept) == len(others) else Reading(head, tuple(kept), reading.method)


def broadened(reading: Reading) -> Reading:
    """Name ingredients by their kind, not their cut: 鸡胸肉沙拉 is 鸡肉沙拉. A lone one stays as it is."""
    head, others, method = reading.head, reading.others, reading.method
    if head.broader and "cut" in head.tags and (others or method):
        head = head.broader
    elif head.broader and head.role != "form" and any(part.role == "ingredient" for part in others):
        usual = [part for part in head.implies if part.role == "method"]
        # The cut may be all that tells the method: 肉丝 is never stewed.
        head, method = head.broader, method or (usual[0] if len(usual) == 1 else None)
    elif not any(map(_broader, others)):
        return reading
    return Reading(head, by_rank([part.broader or part for part in others], head), method)


def has_usual_method(reading: Reading) -> bool:
    """Whether the method is what a cook would assume from the rest: 芹菜牛肉 is stir-fried."""
    method, head = reading.method, reading.head
    if method is None or not (reading.others or head.role == "form"):
        return False
    if "incidental" in method.tags:
        return True
    deciders = [head, *(part for part in reading.others if part.role == "flavour")]
    return any(method in part.implies or method.broader in part.implies for part in deciders)
