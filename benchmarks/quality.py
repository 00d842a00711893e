"""List quality on the Food.com sample: foodchi with default settings beside tuned peers.

foodchi sees only the training part, and holds its own contest within it. Each peer is given the setting
that does best on the test part itself, which can only flatter it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from implicit.cpu.als import AlternatingLeastSquares
from scipy import linalg, sparse
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.harness import REAL_DATA, foodchi, options, report, scratch
from foodchi.db import schema, sites
from foodchi.recommender.data.dataset import Dataset, ItemTexts
from foodchi.recommender.data.load import load_site
from foodchi.recommender.evaluation.metrics import CUT, Judged, mean_estimate
from foodchi.recommender.evaluation.selection import choose
from foodchi.recommender.evaluation.splits import Split, at_random, by_time, sample_users
from foodchi.recommender.models import model_class
from foodchi.recommender.models.words import ingredient_names, title_words
from foodchi.recommender.ranking.scores import Blocks, Factors, Scores, Shared, largest
from foodchi.recommender.ranking.topn import top_n

DATES = ("2008-07-01", "2009-01-01", "2009-07-01")
TEST_DAYS = 180
PARTS = ("recipe", "dish", "undated", "content")
EASE_ITEMS = 5000

Fit = Callable[[Dataset], Scores]


def decayed_popularity(data: Dataset, half_life: float | None) -> Scores:
    return Shared(np.bincount(data.stars.items, data.decay(half_life) * data.stars.liked, data.n_items))


def implicit_als(data: Dataset, factors: int, regularization: float, alpha: float) -> Scores:
    with threadpool_limits(1, "blas"):
        als = AlternatingLeastSquares(factors, regularization, alpha, random_state=0)
        als.fit(sparse.csr_matrix(data.liked), show_progress=False)
    return Factors(als.user_factors, als.item_factors)


def textbook_ease(data: Dataset, regularization: float) -> Scores:
    items = largest(data.popularity, EASE_ITEMS)
    stars = data.liked[:, items]
    weights = linalg.inv((stars.T @ stars).toarray() + regularization * np.eye(len(items), dtype=np.float32))
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    return Blocks(lambda users: stars[users] @ weights, lambda: None, columns=items)


PEERS: dict[str, list[partial[Scores]]] = {
    "popularity": [partial(decayed_popularity, half_life=days) for days in (None, 30, 90, 180, 365, 730)],
    "implicit ALS": [
        partial(implicit_als, factors=factors, regularization=regularization, alpha=alpha)
        for factors, regularization, alpha in [
            (32, 100, 10),
            (32, 200, 10),
            (16, 100, 10),
            (16, 300, 20),
            (16, 30, 3),
            (8, 50, 10),
            (4, 30, 10),
            (64, 100, 10),
            (64, 30, 3),
        ]
    ],
    "EASE": [partial(textbook_ease, regularization=value) for value in (100, 300, 1000, 3000)],
}


class Result:
    """One way of making lists, tried on each split."""

    def __init__(self, fit: Fit, splits: Sequence[Split]) -> None:
        self.lists = [top_n(fit(split.train), split.train, CUT, split.users) for split in splits]
        self.judged = [Judged(split, lists.items) for split, lists in zip(splits, self.lists, strict=True)]
        self.ndcg = float(np.mean([judged.ndcg.mean() for judged in self.judged]))

    def row(self, ours: "Result") -> dict[str, object]:
        counts = [np.sort(np.unique(lists.items, return_counts=True)[1]) for lists in self.lists]
        gains = [mine.ndcg - theirs.ndcg for mine, theirs in zip(ours.judged, self.judged, strict=True)]
        # Weighted so that each split counts the same, as in the mean.
        gain = mean_estimate(
            np.concatenate([each * np.mean([*map(len, gains)]) / len(each) for each in gains])
        )
        return {
            "NDCG@10": self.ndcg,
            "on each split": " ".join(f"{judged.ndcg.mean():.4f}" for judged in self.judged),
            "foodchi is": f"{ours.ndcg / self.ndcg:.3f}x",
            "95% interval": f"{1 + gain.low / self.ndcg:.2f}-{1 + gain.high / self.ndcg:.2f}",
            "items listed": " ".join(str(len(each)) for each in counts),
            "top 100's slots": f"{np.mean([each[-100:].sum() / each.sum() for each in counts]):.0%}",
            "filler": f"{np.mean([1 - lists.scored.mean() / CUT for lists in self.lists]):.1%}",
        }


def compare(title: str, splits: Sequence[Split]) -> None:
    winners = []

    def auto(data: Dataset) -> Scores:
        winners.append(choose(data).winner)
        return model_class(winners[-1].model)(**winners[-1].params).fit(data)

    ours = Result(auto, splits)
    rows = [{"lists": "foodchi", "setting": " ".join(winner.model for winner in winners), **ours.row(ours)}]
    for name, grid in PEERS.items():
        best, fit = max(((Result(fit, splits), fit) for fit in grid), key=lambda tried: tried[0].ndcg)
        setting = " ".join(f"{key}={value}" for key, value in fit.keywords.items())
        rows.append({"lists": name, "setting": setting, **best.row(ours)})
    report(title, rows)


def doc2vec(data: Dataset) -> Scores:
    texts = enumerate(zip(data.texts.titles, data.texts.ingredients, strict=True))
    documents = [
        TaggedDocument(title_words(title) + ingredient_names(rest), [at]) for at, (title, rest) in texts
    ]
    vectors = Doc2Vec(documents, dm=0, vector_size=64, epochs=20, min_count=2, workers=1).dv.vectors
    vectors = normalize(vectors - vectors.mean(axis=0))
    return Factors(data.liked @ vectors, vectors)


def compare_content(splits: Sequence[Split]) -> None:
    ours = Result(model_class("content")(popularity_exponent=0).fit, splits)
    results = {"TF-IDF": ours, "doc2vec": Result(doc2vec, splits)}
    rows = [{"lists": name, **result.row(ours)} for name, result in results.items()]
    report("Recipes by their text alone, with no lean to popularity", rows)


def undated_core(data: Dataset, least: int) -> Dataset:
    """The users and items that each have `least` stars among one another, without the dates."""
    stars = data.stars
    while True:
        counts = np.minimum(np.bincount(stars.users)[stars.users], np.bincount(stars.items)[stars.items])
        if (counts >= least).all():
            break
        stars = stars[counts >= least]
    users = np.unique_inverse(stars.users).inverse_indices
    kept, items = np.unique_inverse(stars.items)
    texts = ItemTexts(*([column[item] for item in kept] for column in vars(data.texts).values()))
    return Dataset.from_arrays(users, items, ratings=stars.ratings, liked=stars.liked, texts=texts)


def run_part(part: str, data: Dataset, dates: Sequence[str], core_size: int) -> None:
    if part == "undated":
        core = undated_core(data, core_size)
        bare = replace(core, load_texts=partial(ItemTexts.blank, core.n_items))
        for each, known in [(core, "with titles and ingredients"), (bare, "stars alone")]:
            splits = [at_random(each, each.n_users, seed) for seed in (101, 102, 103)]
            compare(f"The {core_size}-core without dates, {known}, split at random three times", splits)
        return
    splits = [by_time(data, np.datetime64(date).astype(float), TEST_DAYS) for date in dates]
    if part == "content":
        compare_content(splits[:1])
    else:
        compare(f"The {part} level, on the {TEST_DAYS} days from {', '.join(dates)}", splits)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--dates", nargs="+", default=DATES, help="the cut-off dates")
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    arguments = parser.parse_args()
    with scratch() as folder:
        target, files = str(folder / "quality.db"), REAL_DATA / "foodcom"
        foodchi(
            "import", files / "interactions.csv.gz", "--recipes", files / "recipes.csv.gz", "--db", target
        )
        foodchi("etl", "--db", target)
        with schema.open_for_reading(target) as database:
            with database.read() as connection:
                site = sites.one(connection, None)
            snapshot = load_site(database, site)
            for part in arguments.parts:
                data = snapshot.at("dish" if part == "dish" else "recipe")
                data = sample_users(data, int(len(data.stars) * arguments.scale))
                run_part(part, data, arguments.dates, max(round(20 * min(arguments.scale, 1)), 3))


if __name__ == "__main__":
    main()
