"""List quality on the Food.com sample: foodchi, with default variety and with none, beside tuned peers.

foodchi sees only the training part, and selects its model within it. Each peer is given the setting that
does best on the test part itself, which can only flatter it. iALS and RP3beta need `uv run --with irspack`.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy import linalg, sparse

from benchmarks.harness import REAL_DATA, foodchi, options, report, scratch
from foodchi.db import schema, sites
from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.data.catalogue import Catalogue
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.load import load_site
from foodchi.recommender.evaluation.metrics import CUT, Metrics, mean_estimate
from foodchi.recommender.evaluation.selection import select_model, try_model
from foodchi.recommender.evaluation.splits import Split, at_random, by_time
from foodchi.recommender.matrices import largest
from foodchi.recommender.settings import TrainSettings
from foodchi.recommender.threads import in_blocks, single_threaded_blas

DATES = ("2008-07-01", "2009-01-01", "2009-07-01")
TEST_DAYS = 180
PARTS = ("recipe", "dish", "undated")
EASE_ITEMS = 5000

Scores = Callable[[Ints], Floats]
"""From some users to a row of scores for each."""


def decayed_popularity(data: Dataset, half_life: float | None) -> Scores:
    scores = np.bincount(data.stars.items, data.decay(half_life) * data.stars.liked, data.n_items)
    return lambda users: np.tile(scores.astype(np.float32), (len(users), 1))


def implicit_als(data: Dataset, factors: int, regularization: float, alpha: float) -> Scores:
    als = AlternatingLeastSquares(factors, regularization, alpha, random_state=0)
    als.fit(sparse.csr_matrix(data.liked), show_progress=False)
    return lambda users: als.user_factors[users] @ als.item_factors.T


def textbook_ease(data: Dataset, regularization: float) -> Scores:
    items = largest(data.popularity, EASE_ITEMS)
    stars = data.liked[:, items]
    weights = linalg.inv((stars.T @ stars).toarray() + regularization * np.eye(len(items), dtype=np.float32))
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)

    def scores(users: Ints) -> Floats:
        block = np.full((len(users), data.n_items), -np.inf, np.float32)
        block[:, items] = stars[users] @ weights
        return block

    return scores


def irspack_model(data: Dataset, name: str, **settings: float) -> Scores:
    import irspack

    scores: Scores = getattr(irspack, name)(sparse.csr_matrix(data.liked), **settings).learn().get_score
    return scores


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
    "irspack iALS": [
        partial(irspack_model, name="IALSRecommender", n_components=size, alpha0=alpha0, reg=reg)
        for size, (alpha0, reg) in itertools.product(
            (16, 64), [(0.03, 0.03), (0.1, 0.003), (0.1, 0.01), (0.3, 0.003), (0.3, 0.015)]
        )
    ],
    "irspack RP3beta": [
        partial(irspack_model, name="RP3betaRecommender", alpha=alpha, beta=beta, top_k=300)
        for alpha, beta in itertools.product((0.5, 1.0), (0.0, 0.2, 0.5))
    ],
}


def peer_metrics(fit: Callable[[Dataset], Scores], split: Split) -> Metrics:
    scores = fit(split.train)

    def best(part: slice) -> Ints:
        block = np.array(scores(split.users[part]), np.float32)
        block[split.train.seen[split.users[part]].nonzero()] = -np.inf
        top = np.argpartition(-block, CUT, axis=1)[:, :CUT]
        return np.take_along_axis(top, np.argsort(-np.take_along_axis(block, top, axis=1), axis=1), axis=1)

    return Metrics(split, np.concatenate(in_blocks(best, len(split.users), split.train.n_items)))


def our_metrics(split: Split, variety: float, model: str | None) -> tuple[Metrics, str]:
    params = {}
    if model is None:
        winner = select_model(split.train, variety=variety).winner
        model, params = winner.model, winner.params
    return try_model(model, params, split, variety=variety).metrics, model


def mean_ndcg(results: Sequence[Metrics]) -> float:
    return float(np.mean([each.ndcg.mean() for each in results]))


def row(results: Sequence[Metrics], ours: Sequence[Sequence[Metrics]]) -> dict[str, object]:
    counts = [np.bincount(each.items[each.items >= 0]) / len(each.items) for each in results]
    return {
        "NDCG@10": mean_ndcg(results),
        "on each split": " ".join(f"{each.ndcg.mean():.4f}" for each in results),
        "tail": float(np.mean([each.tail_ndcg.mean() for each in results])),
        "overlap": " ".join(f"{each.overlap.mean():.3f}" for each in results),
        "commonest": " ".join(f"{each.max():.0%}" for each in counts),
        "items listed": " ".join(str(np.count_nonzero(each)) for each in counts),
        "default is": ratio(ours[0], results),
        "variety 0 is": ratio(ours[1], results),
    }


def ratio(ours: Sequence[Metrics], theirs: Sequence[Metrics]) -> str:
    """It comes with its 95% interval, in which each split counts the same, as it does in the mean."""
    gains = [mine.ndcg - other.ndcg for mine, other in zip(ours, theirs, strict=True)]
    gain = mean_estimate(np.concatenate([each * np.mean([*map(len, gains)]) / len(each) for each in gains]))
    value, low, high = 1 + np.array(gain) / mean_ndcg(theirs)
    return f"{value:.2f}x ({low:.2f}-{high:.2f})"


def compare(title: str, splits: Sequence[Split], model: str | None, peers: Sequence[str]) -> None:
    rows, ours = [], []
    for name, variety in [("foodchi", TrainSettings().variety), ("foodchi --variety 0", 0.0)]:
        results, models = zip(*(our_metrics(split, variety, model) for split in splits), strict=True)
        rows.append({"lists": name, "setting": " ".join(models)})
        ours.append(results)
    rows = [start | row(results, ours) for start, results in zip(rows, ours, strict=True)]
    for name in peers:
        tried = (([peer_metrics(fit, split) for split in splits], fit) for fit in PEERS[name])
        best, fit = max(tried, key=lambda each: mean_ndcg(each[0]))
        setting = " ".join(f"{key}={value}" for key, value in fit.keywords.items() if key != "name")
        rows.append({"lists": name, "setting": setting, **row(best, ours)})
    report(title, rows)


def undated_core(data: Dataset, least: int) -> Dataset:
    """The stars of the users and items that each have `least` among one another, without their dates."""
    stars = data.stars
    while True:
        counts = np.minimum(np.bincount(stars.users)[stars.users], np.bincount(stars.items)[stars.items])
        if (counts >= least).all():
            return replace(data, stars=replace(stars, times=np.full_like(stars.times, np.nan)))
        stars = stars[counts >= least]


def random_splits(data: Dataset) -> list[Split]:
    return [at_random(data, data.n_users, seed) for seed in (101, 102, 103)]


def main() -> None:
    parser = options(__doc__)
    installed = [name for name in PEERS if find_spec("irspack") or "irspack" not in name]
    parser.add_argument("--dates", nargs="+", default=DATES, help="the cut-off dates")
    parser.add_argument("--parts", nargs="*", default=PARTS, choices=PARTS)
    parser.add_argument("--peers", nargs="*", default=installed, choices=list(PEERS))
    parser.add_argument("--model", help="a model to use without selection, which is quicker")
    parser.add_argument("--pairs", type=Path, help="also a table whose first columns are a user and an item")
    arguments = parser.parse_args()
    run = partial(compare, model=arguments.model, peers=arguments.peers)
    if arguments.pairs:
        table = pd.read_csv(arguments.pairs, sep=None, engine="python")
        pairs = Dataset.from_arrays(*(pd.factorize(table.iloc[:, column])[0] for column in (0, 1)))
        run(f"{arguments.pairs.name}, split at random three times", random_splits(pairs))
    if not arguments.parts:
        return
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
                data = data.sample(int(len(data.stars) * arguments.scale))
                if part == "undated":
                    size = max(round(20 * min(arguments.scale, 1)), 3)
                    core = undated_core(data, size)
                    bare = replace(core, catalogue=Catalogue.plain(core.item_ids))
                    for each, known in [(core, "with titles and ingredients"), (bare, "stars alone")]:
                        run(
                            f"The {size}-core without dates, {known}, at random three times",
                            random_splits(each),
                        )
                else:
                    days = [np.datetime64(date).astype(float) for date in arguments.dates]
                    title = f"The {part} level, on the {TEST_DAYS} days from {', '.join(arguments.dates)}"
                    run(title, [by_time(data, day, TEST_DAYS) for day in days])


if __name__ == "__main__":
    with single_threaded_blas():
        main()
