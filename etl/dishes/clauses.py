"""Finds the clauses of a Chinese title that could name its dish, and how likely each is to."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from foodchi.etl.dishes.vocabulary import Part, Word

# Unicode orders characters by radical. These are the meat, rice, plant, insect, food, fish and bird runs.
_FOODLIKE = re.compile(
    "[\u7c74-\u7cf7\u8089-\u81e2\u8279-\u883f\u9963-\u9995\u9c7c-\u9ee2瓜豆果笋椒参仁根叶皮骨]"
)
_LONGEST_UNKNOWN_FOOD = 4
# This many characters of other talk end a name: 红烧肉好吃到多吃两碗饭.
_LONGEST_GAP = 5
_WORTH = {"form": 3.0, "ingredient": 2.0, "method": 1.0, "flavour": 1.0, "minor": 0.5, "style": 0.0}
_MOST_WORTH = 7.0
SIDE_REMARK = 5.0
"""What a clause loses for standing in round brackets, before 的 or after 附."""


class Clause(NamedTuple):
    words: tuple[Word, ...]
    worth: float
    doubts: int
    last: str
    """The word that ends it, even if that is noise."""


def clauses(words: Sequence[Word]) -> list[Clause]:
    """The clauses in a stretch of text that has no punctuation."""
    return [clause for run, loss in _runs(words) if (clause := _clause(run, loss))]


def _runs(words: Sequence[Word]) -> Iterator[tuple[list[Word], float]]:
    run: list[Word] = []
    loss, gap, previous = 0.0, 0, None
    for word in words:
        if word.role in ("boundary", "aside"):
            yield run, SIDE_REMARK if word.role == "boundary" else loss
            run, loss = [], SIDE_REMARK if word.role == "aside" and previous else 0.0
            gap, previous = 0, None
            continue
        if word.parts:
            ended = previous and previous.role == "form" and len(previous.text) > 1 and gap > 1
            if previous and (ended or gap >= _LONGEST_GAP):
                yield run[: run.index(previous) + 1] if run.count(previous) == 1 else run, loss
                run = run[-1:] if run[-1].role == "without" else []
            gap, previous = 0, word
        else:
            gap += len(word.text) * (2 if word.role == "unknown" and len(word.text) > 2 else 1)
        run.append(word)
    yield run, loss


def _clause(run: list[Word], loss: float) -> Clause | None:
    kept: list[Word] = []
    worth, doubts, lesson = 0.0, 0, False
    for place, word in enumerate(run):
        role = word.role
        if word.parts:
            denied = place and run[place - 1].role == "without"
            if denied and (role != "form" or len(word.text) == 1 or place + 1 < len(run)):
                continue
            kept.append(word)
            worth += _WORTH[role] / (2 if len(word.text) == 1 else 1) + len(word.parts) - 1
        elif role == "unknown":
            doubts += 1
            worth -= 0.4 * len(word.text)
            if _is_food(word.text, run[place + 1 : place + 2], len(run) == 1, bool(kept)):
                kept.append(_unknown_food(word.text))
        elif role == "topic":
            lesson = True
    if not kept or (lesson and not any(word.role == "form" for word in kept)):
        return None
    return Clause(tuple(kept), min(worth, _MOST_WORTH) - loss, doubts, run[-1].text)


def _is_food(text: str, following: list[Word], alone: bool, after_food: bool) -> bool:
    """Whether unknown characters belong in the name. Most are an author's name or chatter."""
    if len(text) > _LONGEST_UNKNOWN_FOOD:
        return False
    if following and len(following[0].text) == 1 and following[0].role in ("ingredient", "form"):
        return not after_food or following[0].role == "ingredient"  # 巴浪鱼, 割包
    return _FOODLIKE.search(text if alone or following else text[-1]) is not None


@lru_cache(2**16)
def _unknown_food(text: str) -> Word:
    return Word(text, "unknown", (Part(text, text, "unknown"),))
