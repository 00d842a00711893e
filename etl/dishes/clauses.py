"""Finds the clauses of a Chinese title that could name its dish, and how likely each is to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foodchi.etl.dishes.language import is_too_broad
from foodchi.etl.dishes.vocabulary import FOOD_ROLES, Word, unknown_food

SIDE_REMARK = 5.0
"""What a clause loses for standing in round brackets, before 的 or after 附."""

# Unicode orders characters by radical. The ranges are those of rice, food and fish.
_ENDS_LIKE_FOOD = re.compile(
    "[\u7c74-\u7cbd\u7cbf-\u7cfa\u9963-\u9995\u9c7f-\u9cdf瓜豆果参根叶草蘑苗芽贝蚶蛹肚腿肘筋韭莓]$"
)
_NAMES_A_COOK = re.compile("[妈爸姐哥妹叔姨婆娘嫂爷家厨氏记牌丨]")
_MAX_UNKNOWN_FOOD_LENGTH = 3
# This many characters of other talk end a name: 红烧肉好吃到多吃两碗饭.
_MAX_GAP = 5
_WORTH = {"form": 3.0, "ingredient": 2.0, "method": 1.0, "flavour": 1.0, "minor": 0.5, "style": 0.0}
_MAX_WORTH = 7.0
_IDLE_ROLES = frozenset({"noise", "appliance", "boundary"})
_LOSS_PER_UNKNOWN = 0.4


@dataclass(slots=True)
class Clause:
    words: tuple[Word, ...]
    worth: float
    doubts: int
    last: str
    """The word that ends it, even if that is noise."""


def clauses(words: Sequence[Word]) -> list[Clause]:
    """The clauses in a stretch of text that has no punctuation."""
    roles = {word.role for word in words}
    if roles <= FOOD_ROLES:
        return [Clause(tuple(words), min(sum(map(_worth, words)), _MAX_WORTH), 0, words[-1].text)]
    if roles <= _IDLE_ROLES:
        return []
    found = [clause for run, loss in _runs(words) if run and (clause := _clause(run, loss))]
    if "topic" in roles:
        forms = [clause for clause in found if any(word.role == "form" for word in clause.words)]
        return [clause for clause in forms if not is_too_broad(clause.words)]
    return found


def _worth(word: Word) -> float:
    return _WORTH[word.role] / (2 if len(word.text) == 1 else 1) + len(word.parts) - 1


def _runs(words: Sequence[Word]) -> Iterator[tuple[Sequence[Word], float]]:
    start, loss = 0, 0.0
    food, after_food, gap = None, 0, 0
    for place, word in enumerate(words):
        if word.parts:
            ends_name = food and (gap >= _MAX_GAP or (gap > 1 and food.role == "form" and food.text[1:]))
            if ends_name:
                yield words[start:after_food], loss
                start = after_food
            food, after_food, gap = word, place + 1, 0
        elif word.role == "boundary":
            yield words[start:place], SIDE_REMARK
            start, loss, food = place + 1, 0.0, None
        elif word.role == "aside":
            yield words[start:place], loss
            start, loss, food = place + 1, SIDE_REMARK, None
        else:
            size = len(word.text)
            gap += _MAX_GAP if word.role == "unknown" and size > _MAX_UNKNOWN_FOOD_LENGTH else size
    yield words[start:], loss


def _clause(run: Sequence[Word], loss: float) -> Clause | None:
    kept: list[Word] = []
    worth, doubts, denied = 0.0, 0, False
    for place, word in enumerate(run, start=1):
        role = word.role
        if word.parts:
            # 无奶油 has no cream, but a name may end in a form whatever is before it.
            if not denied or (role == "form" and len(word.text) > 1 and place == len(run)):
                kept.append(word)
                worth += _worth(word)
        elif role == "unknown":
            doubts += 1
            worth -= _LOSS_PER_UNKNOWN * len(word.text)
            if _is_food(word.text, kept[-1] if kept else None, run[place] if place < len(run) else None):
                kept.append(unknown_food(word.text))
        denied = role == "without" or (denied and role == "style")
    if not kept:
        return None
    if doubts and _is_alone(kept) and (name := _name_before(run[: run.index(kept[0])])):
        kept.insert(0, unknown_food(name))
    return Clause(tuple(kept), min(worth, _MAX_WORTH) - loss, doubts, run[-1].text)


def _is_alone(words: Sequence[Word]) -> bool:
    return is_too_broad(words) or (len(words) == 1 and words[0].role == "form" and len(words[0].text) > 1)


def _name_before(words: Sequence[Word]) -> str | None:
    """A short unknown name at the end of these words, with any lone characters in it: 金银 in 金银馒头."""
    name: list[Word] = []
    for word in reversed(words):
        if word.role != "unknown" and len(word.text) > 1:
            break
        name.insert(0, word)
    text = "".join(word.text for word in name)
    is_new = any(word.role == "unknown" for word in name) and not _NAMES_A_COOK.search(text)
    return text if is_new and 2 <= len(text) <= 4 else None


def _is_food(text: str, last_food: Word | None, following: Word | None) -> bool:
    """Whether unknown characters belong in the name. Most are an author's name or chatter."""
    if len(text) > _MAX_UNKNOWN_FOOD_LENGTH:
        return False
    if following is None and last_food and last_food.role == "method" and len(last_food.text) > 1:
        return True  # 清蒸青斑
    is_kind = following and len(following.text) == 1 and following.role in ("ingredient", "form")
    if following and is_kind and (following.text in "鱼菜菇菌" or last_food is None):
        return True  # 巴浪鱼, 割包
    return _ENDS_LIKE_FOOD.search(text) is not None
