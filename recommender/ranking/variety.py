"""Sets up the re-ranker for a site: limits on variants, chances for new items, and prices on bestsellers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints, Sparse
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.load import NEW_DAYS
from foodchi.recommender.matrices import (
    as_float32,
    only_entries,
    only_rows,
    reduce_rows,
    scale_columns,
    with_values,
)
from foodchi.recommender.ranking.products import nearest, top_entries
from foodchi.recommender.ranking.rerank import FIRST_PAGE, Picks, Reranker, new_fits
from foodchi.recommender.ranking.scorers import Popularity, Scorer

MAX_OVERLAP = 0.114
"""At the default variety, the share of a top ten that two users may have in common."""
OVERLAP_ALLOWANCE = 10
"""Lists may always overlap this many times as much as people's own likes do, as they must on a small site."""
MAX_SHARE_RATIO = 2.35
"""No item may be in a greater share of top tens than this many times the allowed overlap."""
LEAN, NEWCOMER_LEAN, AWAY_LEAN = 0.34, 0.48, 0.12
MAX_PRICE = 2.5
PRICED_USERS, SHORTLIST, PRICE_ROUNDS = 3000, 50, 60
MAX_VARIANTS = {"recipe": 2, "dish": 1}

MAX_NEW_SHARE, MAX_NEW_LIKES_SHARE = 0.5, 0.2
"""Past these shares of the items or of the likes, the whole site is young, and being new means less."""
NEW_NEIGHBOURS, MIN_NEW_LIKENESS = 50, 0.2
NEW_USERS = 50_000
MAX_NEW_REACH, NEW_SLOTS_SHARE = 0.01, 0.5
"""A new item is offered to at most this share of users, and all together make this many offers a user."""

Shortlister = Callable[[Reranker, Ints, int], Picks]
"""Picks a number of candidates for some of the dataset's users."""


def allowed_overlap(data: Dataset, variety: float) -> float:
    shares = data.demand / (data.demand.sum() or 1)
    # The second term takes away what each like has in common with itself.
    natural = FIRST_PAGE * max(shares @ shares - 1 / max(data.n_likes, 1), 1 / max(data.n_items, 1))
    return float(min(max(MAX_OVERLAP, OVERLAP_ALLOWANCE * natural), 1) * 9 ** (1 - 2 * variety))


def fit_reranker(scorer: Scorer, data: Dataset, variety: float, top: int, shortlist: Shortlister) -> Reranker:
    reranker = Reranker.plain(data.n_items, scorer.logarithmic)
    if not variety:
        return reranker
    reranker = replace(reranker, groups=_variant_groups(data), group_limit=MAX_VARIANTS[data.level])
    if isinstance(scorer, Popularity):
        return reranker
    broken_diets, is_new = data.catalogue.text_features.broken_diets, _new_items(data)
    breaks = np.unpackbits(broken_diets.astype(np.uint8)[:, None], axis=1, bitorder="little")
    reranker = replace(
        reranker,
        appeal=as_float32(scorer.appeal - scorer.appeal.min(initial=0)),
        newcomer_lean=NEWCOMER_LEAN * min(2 * variety, 1),
        broken_diets=broken_diets,
        diet_shares=data.popularity @ breaks / max(data.n_likes, 1),
        is_new=is_new,
        new_links=_new_links(data, is_new) if is_new.any() else None,
        new_slot=min(top, FIRST_PAGE) - 1,
    )
    return _priced(reranker, data, allowed_overlap(data, variety), shortlist)


def _variant_groups(data: Dataset) -> Ints:
    """If most items are variants of one dish, the site is about that dish, so it is not limited."""
    bases = data.catalogue.bases
    sizes = np.bincount(bases + 1, minlength=1)
    return np.where(sizes[bases + 1] > data.n_items / 2, NO_ITEM, bases).astype(np.int32)


def _new_items(data: Dataset) -> Bools:
    catalogue = data.catalogue
    latest = data.period.now or np.nanmax(catalogue.published, initial=0)
    is_new: Bools = catalogue.available & (catalogue.just_added | (catalogue.published >= latest - NEW_DAYS))
    if (
        is_new.sum() > MAX_NEW_SHARE * data.n_items
        or data.popularity[is_new].sum() > MAX_NEW_LIKES_SHARE * data.n_likes
    ):
        is_new &= data.popularity == 0
    return is_new & bool(data.n_likes)


def _new_links(data: Dataset, is_new: Bools) -> Sparse:
    """Each new item's links are scaled so that their sum reaches 1 for the users whom it fits best."""
    vectors = data.catalogue.text_features.vectors
    likeness = nearest(only_rows(vectors, is_new), NEW_NEIGHBOURS, only_rows(vectors, data.popularity > 0))
    likeness = only_entries(likeness, likeness.data >= MIN_NEW_LIKENESS) + only_rows(
        data.neighbours.fans, is_new
    )
    links = with_values(likeness, likeness.data**3).T.tocsr()
    users = data.some_users(np.arange(data.n_users), NEW_USERS)
    reach = max(int(len(users) * min(MAX_NEW_REACH, NEW_SLOTS_SHARE / is_new.sum())), 3)
    best_fits = top_entries(new_fits(data.history(users), links).T.tocsr(), reach)
    bars = reduce_rows(np.minimum, best_fits.data, best_fits.indptr, MIN_NEW_LIKENESS**3)
    return scale_columns(links, 1.001 / bars)


def _priced(reranker: Reranker, data: Dataset, target: float, shortlist: Shortlister) -> Reranker:
    """Raise prices only as far as is needed to bring the overlap down to `target`.

    It must hold among all users and among those who were active lately, who are the likeliest to look.
    """
    users: Ints = np.flatnonzero(data.activity)
    if target >= 1 or len(users) < 2:
        return reranker
    # The chance that someone returns grows with their likes, and falls with their time away.
    returning = data.activity / (1 + data.period.ages(data.latest) / 30) ** 1.5
    users = data.some_users(users, PRICED_USERS)
    weights = np.array([np.ones(len(users)), 1 - np.exp(-returning[users] / 4)])

    some = slice(None, None, 1 + len(users) // 1000)
    unlimited = shortlist(replace(reranker, group_limit=SHORTLIST), users[some], SHORTLIST)
    overlap, shares = _overlap(unlimited.items[:, :FIRST_PAGE], weights[:, some], data.n_items)
    excess = max(overlap / target, shares.max() / (MAX_SHARE_RATIO * target))
    if excess <= 1:
        return reranker
    # Prices change which variants of a dish get in, so rough ones are found before the real shortlists.
    strength = min(excess - 1, 1)
    reranker = replace(reranker, lean=LEAN * strength, away_lean=AWAY_LEAN * strength, period=data.period)
    leaning = replace(unlimited, values=unlimited.values - reranker.lean * reranker.appeal[unlimited.items])
    reranker = replace(reranker, prices=_prices(leaning, weights[:, some], target, reranker))
    return replace(reranker, prices=_prices(shortlist(reranker, users, SHORTLIST), weights, target, reranker))


def _prices(picks: Picks, weights: Floats, target: float, picker: Reranker) -> Floats:
    """An item's price is in proportion to its share of the top tens, which is what it adds to the overlap.

    Shares and prices depend on each other, so each round moves the prices part of the way. An item that is
    still in too many lists pays a surcharge.
    """
    items, listed = np.unique_inverse(picks.items)
    logarithmic, n_items = picker.logarithmic, len(picker.prices)
    if logarithmic:
        values = picks.values + picker.prices[picks.items]
    else:
        values = np.log(np.maximum(picks.scores, 1e-30))
    values = np.where(picks.items == NO_ITEM, -np.inf, values).astype(np.float32)
    prices, surcharges, rate = *np.zeros((2, len(items)), np.float32), 1.0
    for turn in range(PRICE_ROUNDS):
        step = 0.25 * (1 - turn / PRICE_ROUNDS) + 0.03
        net = values - (prices + surcharges)[listed]
        chosen = (net >= np.sort(net, axis=1)[:, [-FIRST_PAGE]]) & (picks.items != NO_ITEM)
        overlap, shares = _overlap(np.where(chosen, listed, NO_ITEM), weights, len(items))
        rate = min(rate * (overlap / target + 1e-9) ** 0.8, 100)
        surcharges[:] = np.clip(surcharges + 3 * step * (shares - MAX_SHARE_RATIO * target), 0, MAX_PRICE)
        prices += step * (np.minimum(rate * shares, MAX_PRICE) - prices)
    prices += surcharges
    by_item = np.zeros(n_items + 1, np.float32)
    by_item[items] = prices if logarithmic else np.expm1(prices)
    return by_item[:-1]


def _overlap(items: Ints, weights: Floats, n_items: int) -> tuple[float, Floats]:
    """The overlap of the lists, and each item's share of them. Each is the greatest under any weighting."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    rows, slots = np.nonzero(items != NO_ITEM)
    shares = np.array([np.bincount(items[rows, slots], each[rows], n_items) for each in weights])
    with_itself = (weights**2).sum(axis=1)
    overlaps = ((shares**2).sum(axis=1) / FIRST_PAGE - with_itself) / np.maximum(1 - with_itself, 1e-9)
    return max(float(overlaps.max()), 0.0), shares.max(axis=0)
