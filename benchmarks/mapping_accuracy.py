"""Scores the mapping beside the Food χ report's Jaro-Winkler method, on model-labelled real titles.

Precision and recall count pairs of titles that are given the same dish. Needs ../shared/data.
"""

import csv
import gzip
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from benchmarks import harness
from foodchi.etl.dishes import baseline
from foodchi.etl.dishes.matcher import Matcher


def pair_scores(labels: Sequence[str | None], dishes: Sequence[str | None]) -> tuple[float, float]:
    """Precision and recall. None is no dish, and pairs with nothing."""

    def pairs(groups: Iterable[object]) -> int:
        return sum(size * (size - 1) // 2 for size in Counter(filter(None, groups)).values())

    right = pairs((label, dish) for label, dish in zip(labels, dishes, strict=True) if label and dish)
    return right / max(pairs(dishes), 1), right / max(pairs(labels), 1)


def read_column(path: Path, column: str) -> list[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        return [row[column] for row in csv.DictReader(file)]


def labelled(folder: Path, language: str) -> tuple[list[str], list[str | None]]:
    """The titles of one language, and the dish of each."""
    columns = (read_column(folder / "titles" / "dish_groups.csv", name) for name in ("lang", "title", "dish"))
    rows = [(title, dish) for lang, title, dish in zip(*columns, strict=True) if lang == language]
    return [title for title, _ in rows], [None if dish == "NONE" else dish for _, dish in rows]


def main() -> None:
    harness.options(__doc__).parse_args()
    folder = harness.REAL_DATA
    menu = read_column(folder / "titles" / "menu_2008_zh.csv", "zh")
    ours, theirs = Matcher(), baseline.JaroWinklerMatcher()
    methods: dict[str, Callable[[str], str | None]] = {
        "parts": lambda title: ours.match(title).dish,
        "jaro-winkler, our dictionary": lambda title: theirs.match(title).dish,
        "jaro-winkler, the report's menu": lambda title: baseline.nearest(title, menu).dish,
    }
    unlabelled = {
        "zh": read_column(folder / "titles" / "titles_zh.csv.gz", "title"),
        "en": read_column(folder / "foodcom" / "recipes.csv.gz", "name"),
    }
    rows = []
    for language, every_title in unlabelled.items():
        titles, labels = labelled(folder, language)
        for method, dish_of in methods.items():
            if language == "zh" or "menu" not in method:
                precision, recall = pair_scores(labels, list(map(dish_of, titles)))
                dishes = list(filter(None, map(dish_of, every_title)))
                rows.append(
                    {"language": language, "method": method, "precision": precision, "recall": recall}
                    | {"titles with a dish": len(dishes) / len(every_title), "dishes": len(set(dishes))}
                )
    harness.report("Titles to dishes", rows)


if __name__ == "__main__":
    main()
