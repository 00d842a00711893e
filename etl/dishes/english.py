"""The grammar of English titles."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from foodchi.etl.dishes import other_languages, phrases, proper_names, vocabulary
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.language import Language, NameChoice, is_too_broad, with_appliance
from foodchi.etl.dishes.reading import Reading, by_rank, highest, last_form
from foodchi.etl.dishes.text import listed
from foodchi.etl.dishes.typos import Speller
from foodchi.etl.dishes.vocabulary import Part, Word, is_wide

_BREAK = re.compile(r"[()\[\]{}:;!?|~–—]| -+ |--")
_MAX_TALK_AFTER_STYLE = 2
_HEADS = ("form", "ingredient")
# How these are written before a main ingredient: "buttered noodles".
_ADJECTIVES = {"butter": "buttered", "cream": "creamy", "spice": "spiced"}


class English(Language):
    code = "en"
    space = " "
    max_parts = 3

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._phrases = phrases.Phrases(vocabulary.load(self.code).values())
        self._classics: dict[tuple[Part, Part | None], tuple[int, str]] = {}
        """The rank and the name of each well-known pair of a head and a part."""
        for rank, name in enumerate(vocabulary.lines("en/classics.txt", "; ")):
            part, head = (part for word in self.split(self.plain(name)) for part in word.parts)
            self._classics[head, part] = rank, name
        super().__init__(entries, self._phrases.words)

    def plain(self, folded: str) -> str:
        return phrases.plain(folded)

    def split(self, plain: str) -> list[Word]:
        return self._phrases.split(plain.split())

    def split_all(self, plain: Sequence[str]) -> list[list[Word]]:
        return list(map(self.split, plain))

    def add_word(self, word: Word) -> None:
        self._phrases.add(word)

    def all_words(self, folded: str) -> list[Word]:
        return self._phrases.split(list(map(self._speller.mend, self.plain(folded).split())))

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.words)

    def core(self, reading: Reading) -> Part | None:
        parts = [part for part in (*reading.others, reading.method) if (reading.head, part) in self._classics]
        return min(parts, key=lambda part: self._classics[reading.head, part], default=None)

    def is_foreign(self, folded: str) -> bool:
        return other_languages.is_foreign(self.split(self.plain(folded)), self.all_words(folded))

    def choose_all(self, folded: Sequence[str]) -> list[NameChoice | None]:
        return list(map(self._choose, folded))

    def _choose(self, folded: str) -> NameChoice | None:
        """The first clause with a known food in it; or else the first that could be a dish's own name."""
        stretches = [self.all_words(stretch) for stretch in _BREAK.split(folded)]
        fallback = None
        for clause in (clause for words in stretches for clause in _clauses(words)):
            foods = _foods(clause)
            if any(word.role == "topic" for word in clause) and not any(w.role == "form" for w in foods):
                return None
            doubts = len([word for word in clause if word.role == "unknown" and word.text.isalpha()])
            if any(word.role in _HEADS for word in foods):
                if not any(map(_is_proper, foods)) and (named := _proper_name_alone(stretches, foods[-1])):
                    return NameChoice(named)
                words = proper_names.with_foods(foods, clause)
                if len(words) == 1 and not (words[0].parts[0].tags & {"cooked"}):
                    words = with_appliance(words, self.all_words(folded))
                return NameChoice(words, doubts)
            if fallback is None and (name := proper_names.without_foods(clause)):
                fallback = NameChoice((name,), doubts)
        return fallback

    def read(self, words: Sequence[Word]) -> Reading | None:
        roles = [word.role for word in words]
        cut = roles.index("with") if "with" in roles else len(words)
        if cut < len(words) and not _stands_alone(words[:cut], words[-1]):
            cut = len(words)
        main = [part for word in words[:cut] for part in word.parts]
        beside = [part for word in words[cut:] for part in word.parts]
        if (head := _head(main, beside, cut > 2 and words[cut - 2].text == "and")) is None:
            return None
        methods, solid, extras = [], [], []
        for part in main if _is_served_beside(beside, main, head) else main + beside:
            if part.role == "method":
                methods += [part] if part in main else []
            elif "shape" in part.tags or ("dish" in head.tags and part.tags & {"cuisine", "broad"}):
                continue  # Only the head has a shape, and bo kho need not be called a Vietnamese stew.
            elif part.role in ("style", "minor") or part.tags & {"vague", "fat"}:
                extras.append(part)
            else:
                solid.append(part)
        return Reading(
            head, by_rank(solid, head), max(methods, key=_weight, default=None), by_rank(extras, head)
        )

    def write(self, reading: Reading) -> str:
        head, others, method = reading.head, reading.others, reading.method
        if head.role == "unknown":
            return " ".join(part.alone for part in (*others, head))
        is_ingredient = head.role == "ingredient"
        after = [part for part in others if "after" in part.tags and (is_ingredient or "staple" in head.tags)]
        sides = [part for part in others if _is_side(part)] if is_ingredient else []
        before = [part for part in others if part not in sides and part not in after]
        name = head.alone
        if (core := self.core(reading)) and (core in before or core is method):
            name = self._classics[head, core][1]
            before = [part for part in before if part is not core]
            method = None if core is method else method
        first = [part.word for part in before if _comes_first(part)]
        rest = [part.word for part in before if not _comes_first(part)]
        if is_ingredient or "staple" in head.tags:
            if "cheese" in rest:
                rest = ["cheesy", *(word for word in rest if word != "cheese")]
            elif len(rest) == 1:
                rest = [_ADJECTIVES.get(rest[0], rest[0])]
        words = [*rest, name, *(part.word for part in after)]
        if method and "shaping" in method.tags:
            # "garlic mashed potatoes", "ham mashed potato casserole"
            words.insert(len(rest) - (head.role == "form" and bool(rest) and not core), method.word)
        elif method and len(others) < self.max_parts:
            words.insert(0, method.word)
        name = " ".join(first + words)
        return f"{name} with {listed([side.alone for side in reversed(sides)])}" if sides else name


def _weight(method: Part) -> tuple[bool, int]:
    """Of several methods, the appliance's says least: microwaved mashed potatoes are mashed."""
    return "incidental" not in method.tags, method.rank


def _comes_first(part: Part) -> bool:
    """Whether it stands before even the method: "Greek roasted potatoes"."""
    return part.role == "style" or "cuisine" in part.tags or (part.role == "unknown" and not part.rank)


def _is_proper(word: Word) -> bool:
    """Whether it is a dish with a name of its own, such as japchae."""
    return bool(word.parts) and "dish" in word.parts[-1].tags


def _is_cuisine(word: Word) -> bool:
    return bool(word.parts) and "cuisine" in word.parts[0].tags


def _proper_name_alone(stretches: list[list[Word]], described: Word) -> tuple[Word, ...]:
    """A dish's own name that is set apart from its description: "Korean glass noodles (japchae)"."""
    for word, *more in filter(None, stretches):
        if not more and word.role == "form":
            is_a_kind = is_too_broad([described]) and described.parts[0] in word.parts[-1].implies
            if _is_proper(word) or (is_a_kind and not is_too_broad([word]) and described.role == "form"):
                return (word,)
    return ()


def _clauses(words: list[Word]) -> Iterator[list[Word]]:
    """Cut a stretch with no punctuation where an aside or a second description of the dish begins."""
    start, has_form = 0, False
    for place, word in enumerate(words):
        if word.text == "for" and (use := _with_its_use(words[start:place], words[place + 1 :])):
            yield use
        if word.role == "aside" or (has_form and word.role == "without"):
            yield words[start:place]
            start = place + 1
        elif has_form and _starts_a_gloss(words[place - 1], words[place:]):
            yield words[start:place]
            start = place
        has_form = has_form or (word.role == "form" and "condiment" not in word.parts[-1].tags)
    yield words[start:]


def _starts_a_gloss(last: Word, rest: list[Word]) -> bool:
    """Whether the rest only explains the dish: "crinkles, a cake mix cookie", "pho, Vietnamese soup"."""
    if last.role != "form" or not any(word.role in _HEADS for word in rest):
        return False
    if rest[0].text in ("a", "an", "the"):
        return rest[1].text not in ("l", "la") and "shape" not in last.parts[-1].tags
    if _is_cuisine(rest[0]):
        return not is_too_broad([last]) and not last.parts[-1].tags & {"condiment", "seasons"}
    if not (_is_proper(last) and rest[0].parts and len(rest) > 1):
        return False
    forms = [word.parts[-1] for word in rest if word.role == "form"]
    return all(form in last.parts[-1].implies or "vague" in form.tags for form in forms)


def _with_its_use(before: list[Word], after: list[Word]) -> list[Word]:
    """A sauce that is named only by what it is for: "marinade for steak" is steak marinade."""
    sauce = [word for word in before if word.parts or proper_names.is_rare(word)]
    foods = [word for word in after if word.role in _HEADS]
    if foods and is_too_broad(sauce) and "vague" in sauce[0].parts[0].tags:
        return [foods[0], *sauce]
    return []


def _foods(clause: list[Word]) -> list[Word]:
    """The food words, and the "and" or "with" between them."""
    kept: list[Word] = []
    denied = False
    for place, word in enumerate(clause, start=1):
        following = clause[place].text if place < len(clause) else ""
        if word.parts:
            # Ginger's cake and an egg free cake have neither.
            unwanted = denied or following in ("s", "free") or _is_stray_style(word, clause[place:])
            ends_name = word.role in _HEADS and not any(later.parts for later in clause[place:])
            if not unwanted or (ends_name and (word.role == "form" or not kept)):
                kept.append(word)
        elif kept and kept[-1].parts and (word.role == "with" or word.text == "and"):
            kept.append(word)
        # "or" offers a substitute only after a food. Before one it joins two names of the dish.
        denied = word.role == "without" and (word.text != "or" or bool(kept))
    return kept[:-1] if kept and not kept[-1].parts else kept


def _is_stray_style(word: Word, rest: list[Word]) -> bool:
    """Whether a style is only a word of talk before the name: "yes Virginia, there is a meatloaf"."""
    talk = list(takewhile(lambda later: not later.parts, rest))
    return word.role == "style" and _MAX_TALK_AFTER_STYLE < len(talk) < len(rest)


def _stands_alone(before_with: Sequence[Word], last: Word) -> bool:
    """Whether the words before "with" are a dish. In "whole wheat with bran bread" they are not."""
    parts = [part for word in before_with for part in word.parts]
    if last.role == "form" and "condiment" not in last.parts[-1].tags:
        return any(part.role == "form" or _is_side(part) for part in parts)
    return any(part.role in _HEADS for part in parts)


def _head(main: list[Part], beside: list[Part], ends_after_and: bool) -> Part | None:
    if main and main[-1].role == "unknown":
        return main[-1]
    forms = [
        part
        for place, part in enumerate(main)
        if part.role == "form" and not _is_flavouring(part, main[place + 1 :], ends_after_and)
    ]
    if not forms and any("staple" in part.tags for part in beside):  # "chicken with rice"
        forms = [part for part in beside if part.role == "form" and "condiment" not in part.tags]
    if forms:
        return last_form(forms)
    if not (ingredients := [part for part in main if part.role == "ingredient"]):
        return next((part for part in reversed(main) if part.role == "form"), None)
    return ingredients[-1] if any("shaping" in part.tags for part in main) else highest(ingredients)


def _is_flavouring(form: Part, following: list[Part], ends_after_and: bool) -> bool:
    """Whether a sauce describes the dish and is not the dish: salsa chicken, biscuits and gravy."""
    if not form.tags & {"condiment", "seasons"}:
        return False
    if following:
        return any(_is_side(part) and part not in form.implies for part in following)
    return ends_after_and and "condiment" in form.tags


def _is_served_beside(beside: list[Part], main: list[Part], head: Part) -> bool:
    """Whether "with" brings a second dish that leaves the first as it is: plum pancakes with fig sauce."""
    if not beside or beside[-1].role != "form" or beside[-1] is head:
        return False
    if len({part for part in main if part.role in (*_HEADS, "flavour")}) < 2 and is_wide(head):
        return False
    if "condiment" in beside[-1].tags:
        # Pasta is known by its sauce, and a salad by its dressing.
        return head.role == "form" and "staple" not in head.tags and head.word != "salad"
    return len(beside) > 1


def _is_side(part: Part) -> bool:
    return bool(part.tags & {"side", "main"}) or (part.role == "form" and "condiment" not in part.tags)
