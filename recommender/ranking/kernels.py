"""The inner loops of ranking, as plain Python that numba compiles for batches.

A look-up runs `pick` and `find_related` uncompiled for its one user, which is quicker than loading numba.
The loops use no NumPy functions, since those would multiply the time that the first compilation takes.
Indices are cast to unsigned where that spares a hot loop the check for negative ones.
"""

import math
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numpy import float32, uint32, uint64

from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints

Function = TypeVar("Function", bound=Callable[..., object])

_compiled: dict[Any, Any] = {}
_compiling = threading.Lock()


def compiled(function: Function) -> Function:
    """The function as machine code that releases the GIL.

    It is compiled on first use, and cached beside the source or, if that is read-only, in the user's cache.
    """
    with _compiling:
        if function not in _compiled:
            import numba

            options = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
            try:
                _compiled[function] = numba.njit(cache=True, **options)(function)
            except RuntimeError:  # Neither place is writable, and NUMBA_CACHE_DIR names no other.
                _compiled[function] = numba.njit(**options)(function)
    return cast(Function, _compiled[function])


def score_candidates(
    head: Ints,
    head_scores: Floats,
    user_vectors: Floats,
    item_vectors: Floats,
    source_starts: Ints,
    sources: Ints,
    amounts: Floats,
    link_starts: Ints,
    targets: Ints,
    weights: Floats,
    gains: Floats,
    bends: Floats,
    places: Ints,
    sums: Floats,
    starts: Ints,
    items: Ints,
    scores: Floats,
) -> None:
    """Write each user's candidates and their scores as the CSR matrix of `starts`, `items` and `scores`.

    `scorers.Query` explains the score. `source_starts` has a row for each channel, and then rows for the
    sources that bring candidates. `places` and `sums` are scratch space, all zeros: an item's place is its
    position among the candidates, counted from 1.
    """
    for column in range(len(head)):
        places[head[column]] = column + 1
    for row in range(len(user_vectors)):
        row_items, row_scores, count = items[starts[row] :], scores[starts[row] :], len(head)
        for column in range(count):
            row_items[column] = head[column]
        for column in range(count):
            row_scores[column] = head_scores[row, column]

        for channel in range(gains.shape[1], len(source_starts)):
            for at in range(source_starts[channel, row], source_starts[channel, row + 1]):
                for link in range(uint64(link_starts[sources[at]]), uint64(link_starts[sources[at] + 1])):
                    # Writing first and counting only new items is quicker than a branch.
                    target = uint32(targets[link])
                    row_items[uint64(count)] = target
                    is_new = places[target] == 0
                    count += is_new
                    places[target] += count * is_new
        # Four vectors at a time are fetched from memory side by side, which halves the time.
        user, last = user_vectors[row], count - 1
        for column in range(len(head), count, 4):
            second, third, fourth = min(column + 1, last), min(column + 2, last), min(column + 3, last)
            a, b = uint32(row_items[column]), uint32(row_items[second])
            c, d = uint32(row_items[third]), uint32(row_items[fourth])
            p = q = r = s = float32(0)
            for factor in range(len(user)):
                p += user[factor] * item_vectors[a, factor]
                q += user[factor] * item_vectors[b, factor]
                r += user[factor] * item_vectors[c, factor]
                s += user[factor] * item_vectors[d, factor]
            row_scores[column], row_scores[second], row_scores[third], row_scores[fourth] = p, q, r, s

        for channel in range(gains.shape[1]):
            for at in range(source_starts[channel, row], source_starts[channel, row + 1]):
                amount = amounts[at]
                for link in range(uint64(link_starts[sources[at]]), uint64(link_starts[sources[at] + 1])):
                    sums[uint32(places[uint32(targets[link])])] += amount * weights[link]
            gain, bend, row_sums = gains[row, channel], bends[row, channel], sums[1:]
            for column in range(count):
                total = row_sums[column]
                row_scores[column] += gain * total / math.sqrt(float32(1) + bend * abs(total))
                row_sums[column] = 0

        for column in range(len(head), count):
            places[uint32(row_items[column])] = 0
        starts[row + 1] = starts[row] + count


def pick(
    starts: Ints,
    items: Ints,
    scores: Floats,
    logarithmic: bool,
    skipped: Bools,
    seen_starts: Ints,
    seen_items: Ints,
    barred: Ints,
    prices: Floats,
    appeal: Floats,
    leans: Floats,
    broken_diets: Ints,
    diets: Ints,
    diet_price: float,
    groups: Ints,
    group_limit: int,
    is_new: Bools,
    fallback: Ints,
    held: Ints,
    best_items: Ints,
    best_values: Floats,
    best_scores: Floats,
    scored: Ints,
) -> int:
    """Fill each row of `best_items` with the unseen candidates of greatest value, and then from `fallback`.

    `rerank.Reranker` explains how a score becomes a value. A row takes at most `group_limit` items of a
    group, and one new candidate. A `skipped` row takes no candidates. `barred` is above zero for items that
    may not be listed. `held` is scratch space, all zeros, with a spare last entry for items in no group.
    `scored` gets the number of candidates in each row. Returns the number of NaN scores.
    """
    size, broken = best_items.shape[1], 0
    for row in range(len(best_items)):
        row_items, values, row_scores = best_items[row], best_values[row], best_scores[row]
        for at in range(seen_starts[row], seen_starts[row + 1]):
            barred[seen_items[at]] += 1

        count, lean, diet = 0, leans[row], diets[row]
        bar = float32(-3e38 if logarithmic else 1e-38)
        first, end = uint64(starts[row]), uint64(starts[row + 1])
        if skipped[row]:
            first = end
        newcomer, newcomer_value = end, bar
        # The best new candidate is set aside, and gets its turn in one last round.
        for turn in range(first, end + uint64(1)):
            at = turn if turn < end else newcomer  # type: ignore[assignment]
            if at == end or scores[at] < bar:
                continue
            item, score = uint32(items[at]), scores[at]
            price = prices[item] + lean * appeal[item]
            if broken_diets[item] & diet:
                price += diet_price
            value = score - price if logarithmic else score / (float32(1) + price)
            if value < bar or barred[item]:
                continue
            if value != value:
                broken += 1
                continue
            if is_new[item] and turn < end:
                if value > newcomer_value:
                    newcomer, newcomer_value = at, value  # type: ignore[assignment]
                continue

            # The item takes an empty slot, or else that of the last item, or of the last in its full group.
            group, slot = groups[item], count
            if group != NO_ITEM and held[group] == group_limit:
                slot -= 1
                while groups[row_items[slot]] != group:
                    slot -= 1
            elif count == size:
                slot -= 1
            if slot == count:
                count += 1
            elif value > values[slot] or (value == values[slot] and item < row_items[slot]):
                held[groups[row_items[slot]]] -= 1
            else:
                continue
            held[group] += 1
            while slot > 0 and (
                values[slot - 1] < value or (values[slot - 1] == value and row_items[slot - 1] > item)
            ):
                row_items[slot], values[slot] = row_items[slot - 1], values[slot - 1]
                row_scores[slot] = row_scores[slot - 1]
                slot -= 1
            row_items[slot], values[slot], row_scores[slot] = item, value, score
            if count == size:
                bar = values[size - 1]
        scored[row] = count

        if count < size:
            for slot in range(count):
                barred[row_items[slot]] += 1
            for filler in fallback:
                group = groups[filler]
                if not barred[filler] and (group == NO_ITEM or held[group] < group_limit):
                    row_items[count] = filler
                    held[group] += 1
                    count += 1
                    if count == size:
                        break
            for slot in range(scored[row]):
                barred[row_items[slot]] -= 1

        for slot in range(count):
            held[groups[row_items[slot]]] = 0
        for at in range(seen_starts[row], seen_starts[row + 1]):
            barred[seen_items[at]] -= 1
    return broken


def find_related(
    like_starts: Ints,
    likes: Ints,
    recency: Floats,
    offer_starts: Ints,
    offers: Ints,
    need_starts: Ints,
    needs: Ints,
    items: Ints,
    offered_by: Ints,
    related: Ints,
) -> None:
    """For each listed item, find the latest like that offers the first of its needs that any like offers.

    `offered_by` is scratch space with `NO_ITEM` for each key. It holds positions in `likes`, so an entry
    from an earlier row is known by being too low.
    """
    for row in range(len(items)):
        first = like_starts[row]
        for at in range(first, like_starts[row + 1]):
            for offer in range(offer_starts[likes[at]], offer_starts[likes[at] + 1]):
                rival = offered_by[offers[offer]]
                if rival < first or recency[rival] < recency[at]:
                    offered_by[offers[offer]] = at
        for slot in range(items.shape[1]):
            item = items[row, slot]
            if item != NO_ITEM:
                for need in range(need_starts[item], need_starts[item + 1]):
                    if offered_by[needs[need]] >= first:
                        related[row, slot] = likes[offered_by[needs[need]]]
                        break


def add_rows(starts: Ints, sources: Ints, amounts: Floats, weights: Floats, totals: Floats) -> None:
    """Add a CSR matrix times the dense `weights` to `totals`."""
    for row in range(len(totals)):
        for at in range(starts[row], starts[row + 1]):
            source, amount = sources[at], amounts[at]
            for to in range(weights.shape[1]):
                totals[row, to] += amount * weights[source, to]


def add_sparse_rows(
    starts: Ints,
    sources: Ints,
    amounts: Floats,
    weight_starts: Ints,
    weight_items: Ints,
    weights: Floats,
    totals: Floats,
) -> None:
    """Add the product of two CSR matrices to `totals`."""
    for row in range(len(totals)):
        for at in range(starts[row], starts[row + 1]):
            source, amount = sources[at], amounts[at]
            for link in range(uint64(weight_starts[source]), uint64(weight_starts[source + 1])):
                totals[row, uint32(weight_items[link])] += amount * weights[link]
