"""The grammar of Chinese titles."""

import re
from collections.abc import Sequence
from functools import lru_cache

from foodchi.etl.dishes import vocabulary
from foodchi.etl.dishes.clauses import SIDE_REMARK, Clause, clauses
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.language import CACHE_SIZE, Choice, Language
from foodchi.etl.dishes.reading import Reading, by_rank, highest, last_form
from foodchi.etl.dishes.segmenter import Segmenter
from foodchi.etl.dishes.text import HAN
from foodchi.etl.dishes.vocabulary import Part, Word

# Emoji and joiners stand inside names (番茄🍅牛腩, 芒果&草莓慕斯), so they do not end a clause.
_INSIDE_A_NAME = re.compile(
    "[\U0001f32d-\U0001f37f\U0001f383\U0001f400-\U0001f43f\U0001f950-\U0001f9c6➕+&、]"
)
_STRETCH = re.compile(f"[{HAN}a-z]+|[()]")
_NOT_PLAIN = re.compile(f"[^{HAN}a-z0-9]+")
_LATIN = re.compile("[a-z]+")
_ZERO = re.compile(r"(?<![0-9])0(?=[糖油脂卡])")
_IN_DICTIONARY = 2.0
_MOST_PARTS = 6


class Chinese(Language):
    code = "zh"
    space = ""

    def __init__(self, entries: Sequence[Entry]) -> None:
        words = vocabulary.load(self.code)
        self._segmenter = Segmenter(words.values())
        self._latin = set(_LATIN.findall(" ".join(words)))
        self._soup, self._pot, self._filling, self._stew, self._steam, self._simmer = (
            words[text].parts[0] for text in "汤煲馅炖蒸滚"
        )
        self._clauses = lru_cache(CACHE_SIZE)(lambda text: clauses(self.split(text)))
        super().__init__(entries)

    def plain(self, folded: str) -> str:
        return _NOT_PLAIN.sub("", folded)

    def split(self, plain: str) -> list[Word]:
        return self._segmenter.split(plain)

    def add_word(self, word: Word) -> None:
        super().add_word(word)
        self._segmenter.add(word)
        self._latin.update(_LATIN.findall(word.text))

    def stretches(self, folded: str) -> list[str]:
        """The text between punctuation, and the round brackets."""
        text = _INSIDE_A_NAME.sub("", _ZERO.sub("无", folded))
        return _STRETCH.findall(_LATIN.sub(self._known_latin, text))

    def _known_latin(self, found: re.Match[str]) -> str:
        return found[0] if found[0] in self._latin else " "

    def all_words(self, folded: str) -> list[Word]:
        return [word for text in self.stretches(folded) if text not in "()" for word in self.split(text)]

    def choose(self, folded: str) -> Choice | None:
        found: list[tuple[Clause, float]] = []
        loss = 0.0
        for stretch in self.stretches(folded):
            if stretch in "()":
                loss = SIDE_REMARK if stretch == "(" else 0.0
            else:
                found += [(clause, loss) for clause in self._clauses(stretch)]
        if len(found) < 2:
            return Choice(found[0][0].words, found[0][0].doubts) if found else None
        scores = [self._score(clause) - loss for clause, loss in found]
        place = scores.index(max(scores))
        best = found[place][0]
        added = [clause for at, (clause, _) in enumerate(found) if _completes(clause, best, at - place)]
        words = [word for clause in added for word in clause.words if word.role != "form"]
        return Choice((*words, *best.words), best.doubts)

    def _score(self, clause: Clause) -> float:
        if (dish := self.dish(clause.words)) is None:
            return -100
        return clause.worth + (_IN_DICTIONARY if dish.entry else 0)

    def read(self, words: Sequence[Word]) -> Reading | None:
        parts = _with_unknown_joined(words)
        form = self._form(parts)
        method, solid, extras = None, [], []
        for place, part in enumerate(parts):
            if part.role == "method":
                # In 烤鸡饭 it is not the rice that is roasted.
                if form is None or form in parts[place + 1 : place + 2]:
                    method = part if method is None or "plain" in method.tags else method
            elif part.role in ("style", "minor") or (part.role == "form" and len(part.word) == 1):
                extras += [part] if part is not form else []
            else:
                solid.append(part)
        form = self._as_soup(form, method, parts) or form
        if form:
            head = form
        elif mains := [part for part in solid if part.role == "ingredient"] or solid:
            head = highest(mains)
        elif method and (seasonings := [part for part in extras if part.role == "minor"]):
            head = highest(seasonings)
        else:
            return None
        others = by_rank(solid, head)[-_MOST_PARTS:]
        if not (others or method or extras) and len(words[0].text) == 1 and len(words) == 1:
            return None
        if head.role == "flavour" and not (head.gloss and len(parts) == 1):
            return None
        return Reading(head, others, method, by_rank(extras, head))

    def _form(self, parts: list[Part]) -> Part | None:
        """The form that ends the name. One with an ingredient after it only describes that: 面包虾."""
        if len(parts) > 2 and parts[-1] is self._filling and parts[-2].role != "form":
            if forms := [part for part in parts[:-1] if part.role == "form"]:
                return last_form(forms)  # 南瓜饼豆沙馅
        for part in reversed(parts):
            if part.role == "ingredient":
                return None
            if part.role == "form":
                forms = [form for form in parts if form.role == "form" and len(form.word) > 1]
                return last_form([*forms, part])
        return None

    def _as_soup(self, form: Part | None, method: Part | None, parts: list[Part]) -> Part | None:
        """Soups often go without the word: 桃胶炖雪梨, 莲藕煲排骨."""
        tonics = sum(1 for part in parts if "tonic" in part.tags)
        if form:
            return self._soup if tonics and "liquid" in form.tags else None
        simmered = method in (self._stew, self._steam)
        sweet = tonics > 1 or (tonics and (simmered or (not method and parts[-1].tags & {"tonic", "dairy"})))
        herbal = method is self._stew and any("herbal" in part.tags and part.word != "姜" for part in parts)
        if (sweet and len(parts) > 1) or herbal or method is self._simmer or self._pot in parts:
            return self._soup
        return None

    def write(self, reading: Reading) -> str:
        head, others, method, _ = reading
        before = "".join([part.word for part in others])
        if method is None:
            beside_food = others and others[-1].role == "ingredient"
            short = others and not beside_food
            return before + (head.alone if short or head.role == "form" else head.word)
        if not others:
            return method.alone + head.alone
        return (
            before + method.word + head.alone if "plain" in method.tags else method.word + before + head.alone
        )


def _completes(clause: Clause, best: Clause, distance: int) -> bool:
    """Whether a clause gives the flavour or filling that the best one lacks: 抹茶味的戚风, 月饼(五仁馅)."""
    if distance == 0 or clause.doubts or len(best.words) > 1 or best.words[0].role != "form":
        return False
    if clause.last in ("馅", "馅儿", "味", "口味"):
        return all(word.role != "form" or word.text == clause.last for word in clause.words)
    return distance == -1 and all(word.role in ("flavour", "ingredient") for word in clause.words)


def _with_unknown_joined(words: Sequence[Word]) -> list[Part]:
    """The parts, with unknown characters and a one-character food after them as one part: 巴浪鱼."""
    parts: list[Part] = []
    for word in words:
        if (
            parts
            and parts[-1].role == "unknown"
            and len(word.text) == 1
            and word.role in ("ingredient", "form")
        ):
            parts[-1] = _kind_of(parts[-1].word + word.text, word.parts[0])
        else:
            parts += word.parts
    if len(parts) > 1 and parts[-1].role == "unknown":
        parts[-1] = Part(parts[-1].word, parts[-1].word, "form", rank=1_000_000)  # 萝卜粄
    return parts


@lru_cache(2**16)
def _kind_of(name: str, kind: Part) -> Part:
    return Part(name, name, kind.role, kind.rank, kind.tags, kind.gloss, kind.family, implies=kind.implies)
