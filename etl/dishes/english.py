"""The grammar of English titles."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from foodchi.etl.dishes import phrases, vocabulary
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.language import Choice, Language, is_too_broad, with_appliance
from foodchi.etl.dishes.reading import Reading, by_rank, highest, last_form
from foodchi.etl.dishes.text import listed
from foodchi.etl.dishes.typos import Speller
from foodchi.etl.dishes.vocabulary import Part, Word, unknown_food

_BREAK = re.compile(r"[()\[\]{}:;!?|~–—]| -+ |--")
# Codes, drawn-out cries (sooo), and the endings of praise, surnames and towns.
_NO_NAME = re.compile(
    r"\d|[b-df-hj-np-tv-xz]{5}|^[b-df-hj-np-tv-xz]+$|(.)\1\1|^mc"
    r"|(?:ous|iest|tastic|ful|[ai]ble|ly|ive|ness|ity|son|ville|burg|berg|field|ford|ley|ski)$"
)
_HEADS = ("form", "ingredient")
# What leads from a food to its foreign name: pasta al forno.
_LINKS = frozenset({"a", "al", "ala", "alla", "au", "aux", "de", "di", "en", "la"})
_LONGEST_UNKNOWN_NAME = 2
_FEW_PARTS = 2


class English(Language):
    code = "en"
    space = " "
    most_parts = 3

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._phrases = phrases.Phrases(vocabulary.load(self.code).values())
        super().__init__(entries, self._phrases.words)

    def plain(self, folded: str) -> str:
        return phrases.plain(folded)

    def split(self, plain: str) -> list[Word]:
        return self._phrases.split(plain.split())

    def add_word(self, word: Word) -> None:
        self._phrases.add(word)

    def all_words(self, folded: str) -> list[Word]:
        return self._phrases.split(list(map(self._speller.mend, self.plain(folded).split())))

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.words)

    def choose(self, folded: str) -> Choice | None:
        """The first clause with a known food in it; or else the first that could be a foreign name."""
        foreign = None
        for clause in self._clauses(folded):
            words = _naming_words(clause)
            if any(word.role == "topic" for word in clause) and not any(w.role == "form" for w in words):
                return None
            doubts = len([word for word in clause if word.role == "unknown" and word.text.isalpha()])
            if any(word.role in _HEADS for word in words):
                if len(words) == 1:
                    words = with_appliance(words, self.all_words(folded))
                return Choice(words, doubts)
            if foreign is None and (name := _unexplained_name(clause)):
                foreign = Choice((unknown_food(name),), doubts)
        return foreign

    def _clauses(self, folded: str) -> Iterator[list[Word]]:
        for stretch in _BREAK.split(folded):
            words, start, has_form = self.all_words(stretch), 0, False
            for place, word in enumerate(words):
                if word.text == "for" and (use := _with_its_use(words[start:place], words[place + 1 :])):
                    yield use
                if word.role == "aside" or (has_form and word.role == "without"):
                    yield words[start:place]
                    start = place + 1
                has_form = has_form or (word.role == "form" and "condiment" not in word.parts[-1].tags)
            yield words[start:]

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
            elif part.role in ("style", "minor") or part.tags & {"vague", "fat"}:
                extras.append(part)
            else:
                solid.append(part)
        return Reading(
            head, by_rank(solid, head), highest(methods) if methods else None, by_rank(extras, head)
        )

    def write(self, reading: Reading) -> str:
        head, others, method = reading.head, reading.others, reading.method
        if head.role == "unknown":
            return " ".join(part.alone for part in (*others, head))
        if others and others[0].role in ("unknown", "style"):
            return f"{others[0].word} {self.write(Reading(head, others[1:], method))}"
        sides = [part for part in others if _is_side(part)] if head.role == "ingredient" else []
        words = [part.word for part in others if part not in sides] + [head.alone]
        if method and "shaping" in method.tags:
            # "garlic mashed potatoes", "ham mashed potato casserole"
            words.insert(-2 if head.role == "form" and others else -1, method.word)
        elif method and len(others) < self.most_parts:
            words.insert(0, method.word)
        name = " ".join(words)
        return f"{name} with {listed([side.alone for side in reversed(sides)])}" if sides else name


def _with_its_use(before: list[Word], after: list[Word]) -> list[Word]:
    """A sauce that is named only by what it is for: "marinade for steak" is steak marinade."""
    sauce = [word for word in before if word.parts or _could_be_a_name(word)]
    foods = [word for word in after if word.role in _HEADS]
    if foods and is_too_broad(sauce) and "vague" in sauce[0].parts[0].tags:
        return [foods[0], *sauce]
    return []


def _naming_words(clause: list[Word]) -> tuple[Word, ...]:
    """The food words, the "and" or "with" between them, and unknown words that may tell a variant."""
    kept: list[Word] = []
    denied = False
    for place, word in enumerate(clause, start=1):
        following = clause[place].text if place < len(clause) else ""
        if word.parts:
            # Ginger's cake and an egg free cake have neither.
            unwanted = denied or following in ("s", "free")
            ends_name = word.role in _HEADS and not any(later.parts for later in clause[place:])
            if not unwanted or (ends_name and (word.role == "form" or not kept)):
                kept.append(word)
        elif kept and kept[-1].parts and (word.role == "with" or word.text == "and"):
            kept.append(word)
        # "or" offers a substitute only after a food. Before one it joins two names of the dish.
        denied = word.role == "without" and (word.text != "or" or bool(kept))
    if kept and not kept[-1].parts:
        kept.pop()
    return _with_its_name(kept[0], clause) if is_too_broad(kept) else (*_variant(kept, clause), *kept)


def _variant(foods: list[Word], clause: list[Word]) -> tuple[Word, ...]:
    """A lone unknown word that describes a food: Mom's cathead biscuits, Tuvan style rice pudding.

    One amid other talk is a scrap of that talk, and a name of many parts is told apart well enough.
    """
    for place, word in enumerate(clause[:-1]):
        if _could_be_a_name(word) and sum(food.role in (*_HEADS, "flavour") for food in foods) <= _FEW_PARTS:
            before, after = clause[place - 1], clause[place + 1]
            opens = place == 0 or before.parts or before.text in ("s", "the", "with")
            if opens and (after in foods or after.text == "style"):
                return (unknown_food(word.text),)
    return ()


def _with_its_name(head: Word, clause: list[Word]) -> tuple[Word, ...]:
    """A head that says little, with the unknown words beside it: wacky cake, pasta alla gricia."""
    place = clause.index(head)
    before = list(takewhile(_could_be_a_name, reversed(clause[:place])))
    if 0 < len(before) <= _LONGEST_UNKNOWN_NAME:
        return unknown_food(" ".join(word.text for word in reversed(before))), head
    links = list(takewhile(lambda word: word.text in _LINKS, clause[place + 1 :]))
    after = list(takewhile(_could_be_a_name, clause[place + 1 + len(links) :]))
    takes_name = head.role == "ingredient" or "staple" in head.parts[0].tags
    if takes_name and 0 < len(after) <= _LONGEST_UNKNOWN_NAME and (links or clause[-1] is after[-1]):
        return head, unknown_food(" ".join(word.text for word in (*links, *after)))
    return *_variant([head], clause), head


def _could_be_a_name(word: Word) -> bool:
    return word.role == "unknown" and len(word.text) > 2 and not _NO_NAME.search(word.text)


def _unexplained_name(clause: list[Word]) -> str | None:
    """A name with no food that we know at its head: "manapua", "roasted garlic"."""
    words = [
        word
        for word, following in zip(clause, [*clause[1:], None], strict=False)
        if (word.parts or _could_be_a_name(word)) and not (following and following.text == "s")
    ]
    unknown = [word for word in words if word.role == "unknown"]
    if len(unknown) > _LONGEST_UNKNOWN_NAME or all(word.role in ("style", "method") for word in words):
        return None
    return " ".join(word.text for word in words[-3:])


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
    if len({part for part in main if part.role in (*_HEADS, "flavour")}) < 2:
        return False
    if "condiment" in beside[-1].tags:
        # Pasta is known by its sauce, and a salad by its dressing.
        return head.role == "form" and "staple" not in head.tags and head.word != "salad"
    return len(beside) > 1


def _is_side(part: Part) -> bool:
    return bool(part.tags & {"side", "main"}) or (part.role == "form" and "condiment" not in part.tags)
