"""A learned blend of popularity, trends, seasons, shared likes, titles and ingredients."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from foodchi.recommender.arrays import Floats, Ints
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.evaluation.splits import Split, hold_out, only_items, sample_users
from foodchi.recommender.models.base import Config, Model
from foodchi.recommender.models.blend.evidence import MOST_STARS, Evidence
from foodchi.recommender.models.blend.weights import learn, lesson, sharpened
from foodchi.recommender.models.words import ingredient_names, title_words, word_matrix
from foodchi.recommender.ranking.scores import Blocks, DenseWeights, Scores, Shared, largest
from foodchi.recommender.ranking.topn import in_blocks

MOST_USERS = 5000
"""In each lesson."""
MOST_ITEMS = 100_000
"""Likes of rarer items than these are ignored."""
DATED_CANDIDATES, UNDATED_CANDIDATES = 3000, 6000
"""Demand is sharper where there are dates."""
MOST_LINKS = 120_000_000
APPEAL_SHARE = 0.25
"""How much an item's general appeal counts when serving someone new, whose few likes should show."""


@dataclass(frozen=True)
class HybridConfig(Config):
    candidates: int | None = None
    """Only this many items, those in most demand, are scored."""
    personal: float = 1.2
    """Multiplies the learned weight of the user's own history against general appeal. NDCG is flat up to
    about this value, while the lists hold a third more items."""
    regularization: float = 300.0
    """Of the EASE model within."""


class Hybrid(Model[HybridConfig]):
    name = "hybrid"
    defaults = HybridConfig()

    def fit(self, data: Dataset) -> Scores:
        if not data.liked.nnz:
            return Shared(np.zeros(data.n_items))
        config = self.config
        items = largest(data.popularity, min(MOST_ITEMS, int(np.count_nonzero(data.popularity))))
        core, texts = only_items(data, items), data.texts
        gather = partial(
            Evidence,
            title_words=word_matrix((texts.titles[item] for item in items), title_words),
            ingredients=word_matrix((texts.ingredients[item] for item in items), ingredient_names),
            candidates=config.candidates or (DATED_CANDIDATES if data.dated_share else UNDATED_CANDIDATES),
            regularization=config.regularization,
        )
        rehearsals = [(gather(past.train), past) for past in _rehearsals(core, config.seed)]
        evidence = gather(core)
        weights = learn([lesson(*rehearsal, config.seed) for rehearsal in rehearsals], evidence)
        weights |= {name: weights[name] * config.personal for name in evidence.signal_names}
        weights = sharpened(weights, rehearsals)
        columns = items[evidence.candidates]

        def explain() -> DenseWeights:
            rows = largest(data.popularity[items], MOST_LINKS // len(columns))
            ungated = np.array([weights[name][0] for name in evidence.names])
            return DenseWeights(data.liked, _links(evidence, ungated, rows), items[rows], columns)

        return Blocks(partial(evidence.score, weights), explain, columns=columns)


def _links(evidence: Evidence, weights: Floats, rows: Ints) -> Floats:
    """What a like of each item in `rows`, and of nothing else, adds to each candidate."""
    one_like = sparse.eye_array(evidence.history.shape[1], dtype=np.float32, format="csr")[rows]
    links = np.zeros((len(rows), len(evidence.candidates)), np.float32)
    of_traits = weights[: evidence.traits.shape[1]] @ evidence.traits.T
    appeal = np.exp((of_traits - of_traits.max()) * APPEAL_SHARE)

    def fill(part: slice) -> None:
        history = one_like[part]
        links[part] = (evidence.blend(history, np.tile(weights, (history.shape[0], 1))) - of_traits) * appeal

    in_blocks(fill, *links.shape)
    return links


def _rehearsals(data: Dataset, seed: int) -> Iterator[Split]:
    """Two splits to learn from: by time, the latest stretch and the one before it."""
    data = sample_users(data, MOST_STARS, seed)
    for turn in range(2):
        split = hold_out(data, MOST_USERS, seed + turn + 1)
        if not len(split.users):
            return
        yield split
        if split.cutoff is not None:
            data = split.train
