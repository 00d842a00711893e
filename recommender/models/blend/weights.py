"""Learns how far to trust each kind of evidence, from how well it foretold held-out likes.

The model is a softmax over the candidates. Its weights are linear in the user's traits, so that a newcomer
can get more of what is popular, and a regular more of what is like their own history.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import optimize

from foodchi.recommender.arrays import Floats
from foodchi.recommender.evaluation.metrics import CUT, Judged, ideal_gain
from foodchi.recommender.evaluation.splits import Split
from foodchi.recommender.models.blend.evidence import Evidence, Weights
from foodchi.recommender.ranking.scores import Blocks
from foodchi.recommender.ranking.topn import in_blocks, top_n

PRIOR = {"popularity": 0.3, "reach": 0.3, "ease": 0.4, "walk": 0.3, "broad taste": 0.2, "topics": 0.1}
"""The weights before any lesson, and so nearly the weights on very little data."""
RIVALS = 48
"""Each held-out like is set against this many random candidates, which stand in for all of them."""
MOST_CASES = 15_000
PENALTY = 0.02
PRIOR_CASES = 10
"""The prior weighs about as much as this many cases."""
SHARPENINGS = (0.0, 1.0, 4.0)
SHARPENING_USERS = 1000


@dataclass(frozen=True)
class Lesson:
    """One case for each held-out like."""

    names: list[str]
    features: Floats
    """Cases by items by names. A case's first item is the liked one."""
    offsets: Floats
    """Cases by items: undoes the bias in how rivals were drawn."""
    gates: Floats
    importance: Floats


def lesson(evidence: Evidence, split: Split, seed: int) -> Lesson:
    """`evidence` is from the training part of `split`."""
    random = np.random.default_rng(seed)
    rows, liked = split.wanted[:, evidence.candidates].nonzero()
    # As in NDCG, someone who liked a hundred items matters little more than someone who liked ten.
    importance = 1 / ideal_gain(split.wanted_counts)[rows]
    kept = np.sort(random.permutation(len(rows))[:MOST_CASES])
    users, liked, importance = split.users[rows[kept]], liked[kept], importance[kept]
    rivals = random.choice(len(evidence.candidates), (len(users), RIVALS), p=evidence.chances)
    items = np.column_stack([liked, rivals])

    features = np.zeros((*items.shape, len(evidence.names)), np.float32)
    features[..., : evidence.traits.shape[1]] = evidence.traits[items]
    offsets = -np.log(evidence.chances[items]).astype(np.float32)
    people, person = np.unique(users, return_inverse=True)

    def fill(part: slice) -> None:
        cases = slice(*np.searchsorted(person, [part.start, part.stop]))
        cells = person[cases, None] - part.start, items[cases]
        for at, block in enumerate(evidence.fits(evidence.history[people[part]]), evidence.traits.shape[1]):
            features[cases, :, at] = block[cells]
        seen = split.train.seen[people[part]][:, evidence.candidates].toarray()
        offsets[cases][seen[cells] > 0] = -np.inf

    in_blocks(fill, len(people), len(evidence.candidates))
    return Lesson(evidence.names, features, offsets, evidence.gates[users], importance.astype(np.float32))


def learn(lessons: Sequence[Lesson], evidence: Evidence) -> Weights:
    """What `evidence` has and no lesson had, such as a first season, keeps its prior."""
    names = list(dict.fromkeys(evidence.names + [name for lesson in lessons for name in lesson.names]))
    prior = np.zeros((evidence.gates.shape[1], len(names)))
    prior[0] = [PRIOR.get(name, 0.0) for name in names]
    total = max(sum(float(lesson.importance.sum()) for lesson in lessons), 1.0)
    penalty = PENALTY + PRIOR_CASES / total

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(prior.shape)
        loss, slope = penalty / 2 * float(((weights - prior) ** 2).sum()), penalty * (weights - prior)
        for lesson in lessons:
            columns = [names.index(name) for name in lesson.names]
            its_loss, its_slope = _surprise(lesson, weights[:, columns].astype(np.float32))
            loss += its_loss / total
            slope[:, columns] += its_slope / total
        return loss, slope.ravel()

    best = optimize.minimize(objective, prior.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 25})
    return dict(zip(names, best.x.reshape(prior.shape).T.astype(np.float32), strict=True))


def sharpened(weights: Weights, rehearsals: Sequence[tuple[Evidence, Split]]) -> Weights:
    """With more weight on EASE, if that makes better top tens.

    The softmax is fitted to every held-out like, however far down it ranks. On dense data that blurs the top.
    """
    if not rehearsals:
        return weights
    ungated = np.eye(len(weights["ease"]), dtype=np.float32)[0]
    tried = [weights | {"ease": weights["ease"] + more * ungated} for more in SHARPENINGS]
    samples = [(evidence, split.sample(SHARPENING_USERS)) for evidence, split in rehearsals]
    return max(tried, key=lambda each: sum(_ndcg(each, *sample).sum() for sample in samples))


def _ndcg(weights: Weights, evidence: Evidence, split: Split) -> Floats:
    scores = Blocks(partial(evidence.score, weights), lambda: None, columns=evidence.candidates)
    return Judged(split, top_n(scores, split.train, CUT, split.users).items).ndcg


def _surprise(lesson: Lesson, weights: Floats) -> tuple[float, Floats]:
    """The negative log-likelihood of the likes, and its gradient."""
    scores = (lesson.features @ (lesson.gates @ weights)[:, :, None])[..., 0] + lesson.offsets
    scores -= scores.max(axis=1, keepdims=True)
    odds = np.exp(scores)
    totals = odds.sum(axis=1)
    misses = odds / totals[:, None]
    misses[:, 0] -= 1
    pulls = (misses[:, None] @ lesson.features)[:, 0] * lesson.importance[:, None]
    return float(lesson.importance @ (np.log(totals) - scores[:, 0])), lesson.gates.T @ pulls
