"""The grammar of Chinese titles."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from operator import attrgetter

from foodchi.etl.dishes import vocabulary
from foodchi.etl.dishes.clauses import SIDE_REMARK, Clause, clauses
from foodchi.etl.dishes.dictionary import Entry
from foodchi.etl.dishes.language import Language, NameChoice, with_appliance
from foodchi.etl.dishes.reading import Reading, by_rank, highest, last_form
from foodchi.etl.dishes.segmenter import Segmenter
from foodchi.etl.dishes.text import HAN
from foodchi.etl.dishes.typos import Homophones
from foodchi.etl.dishes.vocabulary import LAST_RANK, Part, Word

# Food emoji and joiners stand inside names (番茄🍅牛腩, 芒果&草莓慕斯), so they do not end a clause.
_INSIDE_A_NAME = re.compile(
    "[\U0001f308\U0001f32d-\U0001f385\U0001f400-\U0001f43f\U0001f950-\U0001f9c6➕+&、]"
)
_STRETCH = re.compile(f"[{HAN}a-z]+|[()]")
_ONLY_HAN = re.compile(f"[{HAN}]+")
_NOT_PLAIN = re.compile(f"[^{HAN}a-z0-9]+")
_LATIN = re.compile("[a-z]+(?: [a-z]+)*")
_ANOTHER_NAME = re.compile(rf"(?<=[{HAN}])\([{HAN}]{{1,3}}\)(?=[{HAN}])")  # 凤梨(菠萝)饭
_ZERO = re.compile(r"(?<![0-9])0(?=[糖油脂卡])")
_FILLING_ENDS = ("馅", "馅儿", "味", "口味")
_ANIMALS = frozenset({"seafood", "fish", "poultry", "meat"})
# Less than any one part is worth, so that 玫瑰馒头 beats 馒头.
_IN_DICTIONARY = 0.9
_role = attrgetter("role")


class Chinese(Language):
    code = "zh"
    space = ""
    max_parts = 6

    def __init__(self, entries: Sequence[Entry]) -> None:
        words = vocabulary.load(self.code)
        self._segmenter = Segmenter(words.values())
        self._latin = set(_LATIN.findall("|".join(words)))
        part = {text: words[text].parts[0] for text in "汤煲馅炖蒸滚蛋"}
        self._soup, self._pot, self._filling, self._egg = part["汤"], part["煲"], part["馅"], part["蛋"]
        self._stew, self._steam, self._simmer = part["炖"], part["蒸"], part["滚"]
        super().__init__(entries, dict(words))

    def plain(self, folded: str) -> str:
        return _NOT_PLAIN.sub("", folded)

    def split_all(self, plain: Sequence[str]) -> list[list[Word]]:
        return self._segmenter.split_all(plain)

    def add_word(self, word: Word) -> None:
        self.words[word.text] = word
        self._segmenter.add(word)
        self._latin.update(_LATIN.findall(word.text))

    def all_words(self, folded: str) -> list[Word]:
        stretches = [text for text in self._stretches(folded) if text not in "()"]
        return [word for words in self._mended(stretches) for word in words]

    def choose_all(self, folded: Sequence[str]) -> list[NameChoice | None]:
        stretches = list(map(self._stretches, folded))
        distinct = list(dict.fromkeys(chain.from_iterable(stretches)))
        words = dict(zip(distinct, self._mended(distinct), strict=True))
        found = {text: clauses(some) for text, some in words.items()}
        return [self._choose(some, words, found) for some in stretches]

    def _choose(
        self, stretches: list[str], words: Mapping[str, list[Word]], clauses_of: Mapping[str, list[Clause]]
    ) -> NameChoice | None:
        found: list[Clause] = []
        losses: list[float] = []
        loss = 0.0
        for stretch in stretches:
            if stretch in "()":
                loss = SIDE_REMARK if stretch == "(" else 0.0
            elif some := clauses_of[stretch]:
                found += some
                losses += [loss] * len(some)
        if not found:
            return None
        choice = self._best(found, losses) if len(found) > 1 else NameChoice(found[0].words, found[0].doubts)
        if len(choice.words) == 1 and choice.words[0].role == "ingredient":
            title = [word for stretch in stretches for word in words[stretch]]
            return NameChoice(with_appliance(choice.words, title), choice.doubts)
        return choice

    def _best(self, found: list[Clause], losses: list[float]) -> NameChoice:
        scores = [self._score(clause) - loss for clause, loss in zip(found, losses, strict=True)]
        place = scores.index(max(scores))
        best = found[place]
        added = [clause for at, clause in enumerate(found) if _completes(clause, best, at - place)]
        words = [word for clause in added for word in clause.words if word.role != "form"]
        return NameChoice((*words, *best.words), best.doubts)

    def _stretches(self, folded: str) -> list[str]:
        """The text between punctuation, and the round brackets. Latin words count if a list has them."""
        if _ONLY_HAN.fullmatch(folded):
            return [folded]
        text = _INSIDE_A_NAME.sub("", _ZERO.sub("无", folded) if "0" in folded else folded)
        text = _ANOTHER_NAME.sub("", text) if ")" in text else text
        return _STRETCH.findall(_LATIN.sub(self._known_latin, text))

    def _known_latin(self, found: re.Match[str]) -> str:
        return found[0] if found[0] in self._latin else " "

    def _mended(self, stretches: Sequence[str]) -> list[list[Word]]:
        """The words of each stretch, after any slip of a pinyin keyboard is mended."""
        words = self.split_all(stretches)
        mend = self._homophones.mend
        slips = {
            place: mended
            for place, some in enumerate(words)
            if "unknown" in map(_role, some) and (mended := mend(stretches[place], some)) != stretches[place]
        }
        for place, some in zip(slips, self.split_all(list(slips.values())), strict=True):
            words[place] = some
        return words

    @cached_property
    def _homophones(self) -> Homophones:
        return Homophones([*self.spelt, *(text for text, word in self.words.items() if word.parts)])

    def _score(self, clause: Clause) -> float:
        if (dish := self.dishes[clause.words]) is None:
            return float("-inf")
        return clause.worth + (_IN_DICTIONARY if dish.entry else 0)

    def read(self, words: Sequence[Word]) -> Reading | None:
        parts = _with_unknown_joined(words)
        if len(parts) == 1:
            return Reading(parts[0], ()) if _is_a_dish_alone(parts[0], words[-1].text) else None
        form = self._form(parts)
        method, solid, extras = None, [], []
        for place, part in enumerate(parts):
            if part is form:
                continue
            if part.role == "method":
                # In 烤鸡饭 it is not the rice that is roasted.
                applies = form is None or "plain" not in part.tags or form in parts[place + 1 : place + 2]
                if applies and (method is None or "plain" in method.tags):
                    method = part
            elif part.role in ("style", "minor") or (part.role == "form" and len(part.word) == 1):
                extras.append(part)
            else:
                solid.append(part)
        head = self._as_soup(form, method, parts) or form or self._main(solid, extras, method)
        if head is None:
            return None
        return Reading(head, by_rank(solid, head), method, by_rank(extras, head))

    def _form(self, parts: list[Part]) -> Part | None:
        """The form that ends the name. One with an ingredient after it only describes that: 面包虾."""
        forms = [part for part in parts if part.role == "form"]
        if not forms:
            return None
        if len(forms) == 1 and forms[0] is parts[-1]:
            return forms[0]
        several = [form for form in forms if len(form.word) > 1]
        if parts[-1] is self._filling and len(forms) > 1 and parts[-2].role != "form":
            return last_form(several or forms[:-1])  # 南瓜饼豆沙馅
        last = next(part for part in reversed(parts) if part.role in ("ingredient", "form"))
        return last_form([*several, last]) if last.role == "form" else None

    def _as_soup(self, form: Part | None, method: Part | None, parts: list[Part]) -> Part | None:
        """Soups often go without the word: 桃胶炖雪梨, 当归炖鸡, 莲藕煲排骨."""
        if form and "liquid" not in form.tags:
            return None
        tonics = len([part for part in parts if "tonic" in part.tags])
        if form:
            return self._soup if tonics else None
        if method is self._simmer or self._pot in parts:
            return self._soup
        if method is self._stew and any("herbal" in part.tags for part in parts):
            return self._soup
        simmered = method in (self._stew, self._steam) or (not method and parts[-1].tags & {"tonic", "dairy"})
        return self._soup if tonics > 1 or (tonics and simmered) else None

    def _main(self, solid: list[Part], extras: list[Part], method: Part | None) -> Part | None:
        """The main ingredient. Dairy is that only when it comes last: 草莓酸奶, but 芝士青口."""
        if method and method is not self._stew and self._egg in solid:
            return self._egg  # 虾皮炒蛋
        foods = [part for part in solid if part.role == "ingredient"]
        mains = [part for part in foods if "dairy" not in part.tags or part is solid[-1]] or foods
        mains = mains or [part for part in solid[-1:] if part.role != "flavour" or "noun" in part.tags]
        if method and not mains:
            mains = solid + [part for part in extras if part.role == "minor"]  # 烤大蒜
        return highest(mains) if mains else None

    def write(self, reading: Reading) -> str:
        head, others, method = reading.head, reading.others, reading.method
        before = "".join([part.word for part in others])
        if head is self._soup and others and method is None:
            return before.removesuffix(others[-1].word) + others[-1].alone + head.word  # 鸡汤
        if method is None:
            # 香菇鸡肉, but 啤酒鸭.
            return before + (head.alone if others and others[-1].role != "ingredient" else head.word)
        if not others:
            return (method.word if head.role == "form" else method.alone) + head.alone
        if "plain" in method.tags:
            return before + method.word + head.alone
        return method.word + before + head.alone


def _is_a_dish_alone(part: Part, text: str) -> bool:
    """A lone character is too often a scrap of other talk: 减肥菜, 第一汤."""
    if part.role == "flavour":
        return "noun" in part.tags
    if part.role == "ingredient":
        return len(text) > 1 or bool(part.tags & {"fish", "seafood"})
    return part.role == "form" and len(part.word) > 1


def _completes(clause: Clause, best: Clause, distance: int) -> bool:
    """Whether a clause gives the flavour or filling that the best one lacks: 抹茶味的戚风, 月饼(五仁馅)."""
    if distance == 0 or best.words[-1].role != "form":
        return False
    *rest, last = clause.words
    if last.text.endswith(_FILLING_ENDS):
        return all(word.role != "form" for word in rest)
    if clause.doubts or len(best.words) > 1:
        return False
    describes = all(word.role in ("flavour", "ingredient", "style") for word in clause.words)
    # After the name, one new word tells a variant, but more are remarks: 蛋糕卷(肉松), not 绿豆糕(绿豆粉).
    is_new = not rest and last.text[:2] not in best.words[0].text
    is_beside = clause.last == last.text and (distance == -1 or (distance == 1 and is_new))
    return describes and (is_beside or clause.last.endswith(_FILLING_ENDS))


def _with_unknown_joined(words: Sequence[Word]) -> list[Part]:
    """The parts, with unknown characters and a one-character food after them as one part: 巴浪鱼."""
    parts: list[Part] = []
    unknown = False
    for word in words:
        if unknown and len(word.text) == 1 and word.role in ("ingredient", "form"):
            parts[-1] = _kind_of(parts[-1].word + word.text, word.parts[0])
        elif not (word.text == "肉" and parts and parts[-1].tags & _ANIMALS):  # 鲳鱼肉 has no pork.
            parts += word.parts
        unknown = word.role == "unknown"
    if unknown:
        parts[-1] = _kind_of(parts[-1].word, _SOME_FOOD)  # 清炒豆头
    return parts


_SOME_FOOD = Part("", "", "ingredient", LAST_RANK)


@lru_cache(2**16)
def _kind_of(name: str, kind: Part) -> Part:
    return Part(name, name, kind.role, kind.rank, kind.tags, kind.gloss, kind.family, implies=kind.implies)
