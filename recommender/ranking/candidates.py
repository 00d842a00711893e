"""Finds and scores each user's candidates: the head of the catalogue, and what their own likes link to."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.matrices import as_float32, starts_of
from foodchi.recommender.ranking import kernels
from foodchi.recommender.ranking.scorers import Query, Scorer


class Candidates(NamedTuple):
    """The scores of some users' candidates, as the parts of a CSR matrix of users by items."""

    starts: Ints
    items: Ints
    scores: Floats


@dataclass(frozen=True)
class Head:
    """The items that are candidates for everyone."""

    items: Ints
    vectors: Floats

    @classmethod
    def of(cls, scorer: Scorer, items: Ints) -> "Head":
        return cls(items.astype(np.int32), scorer.vectors[items])


def score_many(scorer: Scorer, query: Query, head: Head) -> Candidates:
    rows, (link_starts, targets, weights) = len(query.vectors), scorer.stacked_links
    nominating = min(scorer.nominating, len(query.sources)) if len(head.items) < scorer.n_items else 0
    first_sources = starts_of(np.array([links.shape[0] for links in scorer.channels], int))
    matrices = [*query.sources, *map(query.nominating_sources, range(nominating))]
    source_starts = np.zeros((len(matrices), rows + 1), np.int64)
    sources, amounts = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)]
    sizes = np.full(rows, len(head.items))
    for at, matrix in enumerate(matrices):
        source_starts[at] = matrix.indptr + sum(map(len, sources))
        sources.append((matrix.indices + first_sources[at % len(query.sources)]).astype(np.int32))
        amounts.append(as_float32(matrix.data))
        if at >= len(query.sources):
            sizes += np.diff(
                starts_of(link_starts[sources[-1] + 1] - link_starts[sources[-1]])[matrix.indptr]
            )
    room = int(np.minimum(sizes, scorer.n_items).sum()) + 1
    starts, items, scores = np.zeros(rows + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
    kernels.compiled(kernels.score_candidates)(
        head.items,
        query.vectors @ head.vectors.T,
        query.vectors,
        scorer.vectors,
        source_starts,
        np.concatenate(sources),
        np.concatenate(amounts),
        link_starts,
        targets,
        weights,
        as_float32(query.gains),
        as_float32(query.bends),
        np.zeros(scorer.n_items, np.int32),
        np.zeros(scorer.n_items + 1, np.float32),
        starts,
        items,
        scores,
    )
    return Candidates(starts, items[: starts[-1]], scores[: starts[-1]])


def score_one(scorer: Scorer, query: Query, head: Head) -> Candidates:
    """As `score_many` for a single user, without numba."""
    is_candidate, terms = np.zeros(scorer.n_items, bool), np.zeros(scorer.n_items, np.float32)
    for channel, (sources, links) in enumerate(zip(query.sources, scorer.channels, strict=True)):
        row = sources @ links
        targets, sums = row.indices, row.data
        terms[targets] += query.gains[0, channel] * sums / np.sqrt(1 + query.bends[0, channel] * np.abs(sums))
        if channel < scorer.nominating:
            is_candidate[links[query.nominating_sources(channel).indices].indices] = True
    is_candidate[head.items] = False
    linked = np.flatnonzero(is_candidate)
    items = np.concatenate([head.items, linked]).astype(np.int32)
    products = np.concatenate([head.vectors @ query.vectors[0], scorer.vectors[linked] @ query.vectors[0]])
    return Candidates(np.array([0, len(items)]), items, products + terms[items])
