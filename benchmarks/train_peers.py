"""The pipelines that training is timed against: from stars in SQLite to top-20 lists in SQLite.

Each is what the library's own manual suggests, run as a whole process:

    python -m benchmarks.train_peers knn|als|surprise DATABASE

DATABASE holds the plain table `stars(user_id, item_id)`. Lists go to a table `lists`, keyed for look-ups.
"""

import heapq
import itertools
import json
import sqlite3
import sys
import time
from collections.abc import Iterable
from typing import Any

TOP = 20
SAMPLED_USERS = 500


def with_implicit(connection: sqlite3.Connection, kind: str) -> None:
    import numpy as np
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.nearest_neighbours import CosineRecommender
    from scipy import sparse
    from threadpoolctl import threadpool_limits

    stars = np.array(connection.execute("SELECT user_id, item_id FROM stars").fetchall())
    user_ids, users = np.unique(stars[:, 0], return_inverse=True)
    item_ids, items = np.unique(stars[:, 1], return_inverse=True)
    matrix = sparse.csr_matrix((np.ones(len(stars), np.float32), (users, items)))
    with threadpool_limits(1, "blas"):
        model = CosineRecommender() if kind == "knn" else AlternatingLeastSquares(factors=64, random_state=0)
        model.fit(matrix, show_progress=False)
    best, scores = model.recommend(np.arange(len(user_ids)), matrix, N=TOP)
    columns = (np.repeat(user_ids, TOP), np.tile(np.arange(TOP) + 1, len(user_ids)), item_ids[best], scores)
    _write(connection, zip(*(column.ravel().tolist() for column in columns), strict=True))


def with_surprise(connection: sqlite3.Connection) -> None:
    """Prints the seconds that the users outside the sample would add."""
    import pandas as pd
    import surprise

    stars = pd.DataFrame(connection.execute("SELECT user_id, item_id, 5 FROM stars").fetchall())
    trainset = surprise.Dataset.load_from_df(
        stars, surprise.Reader(rating_scale=(5, 10))
    ).build_full_trainset()
    model = surprise.SVD(random_state=0).fit(trainset)
    item_ids = [trainset.to_raw_iid(item) for item in trainset.all_items()]

    def rows(user: int) -> list[tuple[Any, ...]]:
        user_id, seen = trainset.to_raw_uid(user), {item for item, _ in trainset.ur[user]}
        scores = [
            (model.predict(user_id, item_id).est, item_id)
            for item, item_id in enumerate(item_ids)
            if item not in seen
        ]
        return [
            (user_id, rank, item_id, score)
            for rank, (score, item_id) in enumerate(heapq.nlargest(TOP, scores), 1)
        ]

    sample = range(0, trainset.n_users, max(trainset.n_users // SAMPLED_USERS, 1))
    started = time.perf_counter()
    _write(connection, itertools.chain.from_iterable(map(rows, sample)))
    print(json.dumps((time.perf_counter() - started) * (trainset.n_users / len(sample) - 1)))


def _write(connection: sqlite3.Connection, rows: Iterable[tuple[Any, ...]]) -> None:
    with connection:
        connection.execute("DROP TABLE IF EXISTS lists")
        connection.execute(
            "CREATE TABLE lists (user_id INTEGER, rank INTEGER, item_id INTEGER, score REAL, "
            "PRIMARY KEY (user_id, rank)) WITHOUT ROWID"
        )
        connection.executemany("INSERT INTO lists VALUES (?, ?, ?, ?)", rows)


if __name__ == "__main__":
    peer, path = sys.argv[1:]
    opened = sqlite3.connect(path)
    with_surprise(opened) if peer == "surprise" else with_implicit(opened, peer)
