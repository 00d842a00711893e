"""The grammar of English titles."""

import re
from collections.abc import Sequence
from functools import lru_cache

from foodchi.etl.dishes import vocabulary
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.language import CACHE_SIZE, Choice, Language
from foodchi.etl.dishes.reading import Reading, by_rank, highest, last_form
from foodchi.etl.dishes.typos import Speller
from foodchi.etl.dishes.vocabulary import Part, Word

_WORD = re.compile(r"[^\W_]+|&")
_BREAK = re.compile(r"[()\[\]{}:;!?|~–—]| -+ |--")
_AND = {"&": "and", "n": "and"}
_VAGUE_SAUCES = frozenset(
    {
        "sauce",
        "dressing",
        "glaze",
        "topping",
        "filling",
        "marinade",
        "mix",
        "cream",
        "butter",
        "frosting",
        "rub",
        "seasoning",
        "juice",
        "paste",
        "batter",
        "syrup",
    }
)
MOST_PARTS = 2
"""A longer name would have too few recipes to be worth recommending."""


class English(Language):
    code = "en"
    space = " "

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._beginnings: set[str] = set()
        self._speller: Speller | None = None
        self._unknown = lru_cache(CACHE_SIZE)(self._unknown_word)
        super().__init__(entries)
        self._speller = Speller(self.words)

    def vocabulary(self) -> dict[str, Word]:
        self.words = {}
        for word in vocabulary.load(self.code).values():
            text = self.plain(word.text)
            if text not in self.words:
                self._put(word._replace(text=text))
        for word in list(self.words.values()):
            self._put_other_number(word)
        return self.words

    def add_word(self, word: Word) -> None:
        self._put(word)
        self._put_other_number(word)

    def _put(self, word: Word) -> None:
        self.words[word.text] = word
        beginning = word.text
        while beginning := beginning.rpartition(" ")[0]:
            self._beginnings.add(beginning)

    def _put_other_number(self, word: Word) -> None:
        if word.role in ("form", "ingredient", "flavour", "minor", "noise") and len(word.text) > 2:
            for text in _other_number(word.text):
                if text not in self.words:
                    self._put(word._replace(text=text))

    def plain(self, folded: str) -> str:
        return " ".join([_AND.get(word, word) for word in _WORD.findall(folded)])

    def split(self, plain: str) -> list[Word]:
        """The longest known phrase at each place."""
        pieces, words, start = plain.split(), [], 0
        while start < len(pieces):
            text, end = pieces[start], start + 1
            word, after = self.words.get(text), end
            while text in self._beginnings and end < len(pieces):
                text, end = f"{text} {pieces[end]}", end + 1
                if text in self.words:
                    word, after = self.words[text], end
            words.append(word or Word(pieces[start], "unknown"))
            start = after
        return words

    def is_made_of_parts(self, words: Sequence[Word]) -> bool:
        return super().is_made_of_parts([w for w in words if w.text not in ("and", "with")])

    def mended(self, plain: str) -> str:
        assert self._speller
        return " ".join([self._speller.mend(piece) for piece in plain.split()])

    def all_words(self, folded: str) -> list[Word]:
        return self.split(self.mended(self.plain(folded)))

    def choose(self, folded: str) -> Choice | None:
        best, best_worth = None, 0
        for stretch in _BREAK.split(folded):
            plain = self.plain(stretch)
            mended = self.mended(plain)
            for clause in _clauses(self.split(mended)):
                words = self._naming_words(clause)
                roles = {word.role for word in words}
                worth = 3 if roles & {"form", "ingredient"} else 1 if words else 0
                if any(word.role == "topic" for word in clause) and "form" not in roles:
                    return best if best_worth == 3 else None
                if worth > best_worth:
                    doubts = sum(word.role == "unknown" for word in clause) + (mended != plain)
                    best, best_worth = Choice(words, doubts), worth
        return best

    def _naming_words(self, clause: list[Word]) -> tuple[Word, ...]:
        kept: list[Word] = []
        unknown: list[Word] = []
        for place, word in enumerate(clause):
            following = clause[place + 1].text if place + 1 < len(clause) else ""
            if following in ("s", "free") and word.role != "form":
                continue  # Ginger's cake, a dairy free cake
            if word.parts:
                denied = place and clause[place - 1].role == "without"
                if not denied or (
                    word.role == "form" and not any(w.role == "form" for w in kept + clause[place + 1 :])
                ):
                    kept.append(word)
            elif word.role == "with" or word.text == "and":
                if kept and kept[-1].parts:
                    kept.append(word)
            elif word.role == "unknown" and word.text.isalpha() and len(word.text) > 2:
                unknown.append(word)
                # Only a lone ingredient needs the word after it to be a dish: chicken Diane.
                if len(kept) == 1 and "main" in kept[0].parts[0].tags and clause[place - 1] is kept[0]:
                    if not any(w.parts for w in clause[place + 1 :]):
                        kept.append(self._unknown(word.text))
        while kept and not kept[-1].parts:
            kept.pop()
        if any(word.role in ("form", "ingredient") for word in kept):
            return tuple(kept)
        named = [w for w in clause if w in unknown or (w in kept and w.parts)]
        if 0 < len(named) <= 3 and any(w.role in ("unknown", "flavour") for w in named):
            return (self._unknown(" ".join(word.text for word in named)),)
        return ()

    def _unknown_word(self, text: str) -> Word:
        return Word(text, "unknown", (Part(text, text, "unknown"),))

    def read(self, words: Sequence[Word]) -> Reading | None:
        cut = next((place for place, word in enumerate(words) if word.role == "with"), len(words))
        if not any(word.role in ("form", "ingredient", "unknown") for word in words[:cut]):
            cut = len(words)
        main = [part for word in words[:cut] for part in word.parts]
        beside = [part for word in words[cut:] for part in word.parts]
        head = _head(main, beside, len(words[:cut]) > 2 and words[cut - 2].text == "and")
        if head is None:
            return None
        solid = [part for part in main if part.role in ("flavour", "ingredient", "form")]
        if beside and beside[-1].role == "form" and beside[-1] is not head:
            # "peach pancakes with raspberry sauce" are peach pancakes.
            sauced = "condiment" in beside[-1].tags
            if (head.role == "form" and len(solid) > 1) or (not sauced and len(beside) > 1):
                beside = []
        methods = [part for part in main if part.role == "method"]
        solid, extras = [], []
        for part in main + beside:
            if part.role in ("style", "minor") or part.word in _VAGUE_SAUCES:
                extras.append(part)
            elif part.role != "method":
                solid.append(part)
        method = highest(methods) if methods else None
        return Reading(head, by_rank(solid, head), method, by_rank(extras, head))

    def write(self, reading: Reading) -> str:
        head, others, method, _ = reading
        others = others[-MOST_PARTS:]
        if head.role == "unknown":
            return " ".join([*(part.word for part in others), head.word])
        sides = [] if head.role == "form" else [part for part in others if _is_side(part)]
        words = [part.word for part in others if part not in sides] + [head.alone]
        if method:
            before_ingredient = head.role == "form" and others and others[-1].role == "ingredient"
            words.insert(-2 if before_ingredient else -1, method.word)
        name = " ".join(words)
        return f"{name} with {' and '.join(side.alone for side in reversed(sides))}" if sides else name


def _clauses(words: list[Word]) -> list[list[Word]]:
    clauses: list[list[Word]] = [[]]
    for word in words:
        if word.role == "aside":
            clauses.append([])
        else:
            clauses[-1].append(word)
    return clauses


def _head(main: list[Part], beside: list[Part], ends_with_and: bool) -> Part | None:
    if main and main[-1].role == "unknown":
        return main[-1]
    ingredients = [part for part in main if part.role == "ingredient"]
    forms = [
        part
        for place, part in enumerate(main)
        if part.role == "form" and not _is_flavouring(part, main[place + 1 :], ends_with_and and place > 0)
    ]
    if forms := forms or [part for part in beside if "staple" in part.tags]:
        return last_form(forms)
    if not ingredients:
        return next((part for part in reversed(main) if part.role == "form"), None)
    shaped = any("shaping" in part.tags for part in main)
    return ingredients[-1] if shaped else highest(ingredients)


def _is_flavouring(form: Part, following: list[Part], after_and: bool) -> bool:
    """Whether a sauce describes the dish and is not the dish: salsa chicken, biscuits and gravy."""
    if "condiment" not in form.tags and form.word != "chili":
        return False
    if following:
        return any(part.role == "form" or part.tags & {"main", "side"} for part in following)
    return after_and


def _is_side(part: Part) -> bool:
    return bool(part.tags & {"side", "main"}) or (part.role == "form" and "condiment" not in part.tags)


def _other_number(text: str) -> list[str]:
    """Plurals of a singular, or the singular of a plural. A wrong guess is a word that nobody writes."""
    if text.endswith("y"):
        return [text + "s", text[:-1] + "ies"]
    if text.endswith(("o", "ch", "sh", "x")):
        return [text + "s", text + "es"]
    if text.endswith("s"):
        return [text[:-1]] if " " in text else []
    return [text + "s"]
