"""The compiled inner loops of scoring.

Each releases the GIL and is run on blocks of users by a thread pool. They use plain loops and no NumPy
calls, slices or `parallel=True`, which would multiply the time that the first compilation takes.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints

Function = TypeVar("Function", bound=Callable[..., object])

_LOWEST = float("-inf")


def compiled(function: Function) -> Function:
    """Compile on first use, and cache beside the source or, if that is read-only, in the user's cache."""
    options = {"nogil": True, "fastmath": {"reassoc", "contract"}}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither place is writable, and NUMBA_CACHE_DIR names no other.
        return cast(Function, numba.njit(**options)(function))


@compiled
def pick_best(
    scores: Floats,
    score_starts: Ints,
    score_items: Ints,
    shared_items: bool,
    floor: float,
    seen_starts: Ints,
    seen_items: Ints,
    fallback: Ints,
    barred: Bools,
    best_items: Ints,
    best_scores: Floats,
    scored: Ints,
) -> int:
    """Fill each row of `best_items` with the best unseen items above `floor`, and then from `fallback`.

    `score_items` names the item of each score, or with `shared_items` of each score in any one row.
    `barred` is all-false scratch space. `scored` gets the number of slots in each row that the scores
    filled. Returns the number of NaN scores.
    """
    size = best_items.shape[1]
    broken = 0
    for row in range(len(best_items)):
        for at in range(seen_starts[row], seen_starts[row + 1]):
            barred[seen_items[at]] = True

        count, bar = 0, floor
        start = numba.uint64(score_starts[row])
        first_item = numba.uint64(0) if shared_items else start
        # Unsigned indices spare the check for negative ones in the hottest loop.
        for column in range(numba.uint64(score_starts[row + 1] - score_starts[row])):
            score = scores[start + column]
            if score <= bar:
                continue
            item = score_items[first_item + column]
            if score != score:
                broken += 1
            elif not barred[item]:
                if count < size:
                    count += 1
                slot = count - 1
                while slot > 0 and best_scores[row, slot - 1] < score:
                    best_scores[row, slot] = best_scores[row, slot - 1]
                    best_items[row, slot] = best_items[row, slot - 1]
                    slot -= 1
                best_scores[row, slot] = score
                best_items[row, slot] = item
                if count == size:
                    bar = best_scores[row, size - 1]
        scored[row] = count

        if count < size:
            # Filler never outscores the row above it, so that ordering by score agrees with rank.
            filler = best_scores[row, count - 1] if count and best_scores[row, count - 1] < 0 else 0.0
            for slot in range(count):
                barred[best_items[row, slot]] = True
            for item in fallback:
                if count == size:
                    break
                if not barred[item]:
                    best_items[row, count] = item
                    best_scores[row, count] = filler
                    count += 1
            for slot in range(scored[row]):
                barred[best_items[row, slot]] = False

        for at in range(seen_starts[row], seen_starts[row + 1]):
            barred[seen_items[at]] = False
    return broken


@compiled
def add_rows(starts: Ints, sources: Ints, amounts: Floats, weights: Floats, totals: Floats) -> None:
    """Add a CSR matrix times the dense `weights` to `totals`."""
    for row in range(len(totals)):
        at, end = starts[row], starts[row + 1]
        # Four rows at a time are fetched from memory side by side, which nearly halves the time.
        while at + 4 <= end:
            a, b, c, d = sources[at], sources[at + 1], sources[at + 2], sources[at + 3]
            p, q, r, s = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
            for to in range(weights.shape[1]):
                totals[row, to] += (
                    p * weights[a, to] + q * weights[b, to] + r * weights[c, to] + s * weights[d, to]
                )
            at += 4
        for rest in range(at, end):
            a, p = sources[rest], amounts[rest]
            for to in range(weights.shape[1]):
                totals[row, to] += p * weights[a, to]


@compiled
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
            for link in range(numba.uint64(weight_starts[source]), numba.uint64(weight_starts[source + 1])):
                totals[row, numba.uint32(weight_items[link])] += amount * weights[link]


@compiled
def strongest_dense(
    starts: Ints, sources: Ints, amounts: Floats, weights: Floats, columns: Ints, reasons: Ints
) -> None:
    """For each listed column, the user's source with the greatest weight toward it."""
    for row in range(len(columns)):
        for slot in range(columns.shape[1]):
            column, most, reason = columns[row, slot], numba.float32(0), numba.int32(NO_ITEM)
            if column != NO_ITEM:
                for at in range(numba.uint64(starts[row]), numba.uint64(starts[row + 1])):
                    pull = amounts[at] * weights[numba.uint32(sources[at]), column]
                    reason = sources[at] if pull > most else reason
                    most = max(pull, most)
            reasons[row, slot] = reason


@compiled
def strongest_sparse(
    starts: Ints,
    sources: Ints,
    amounts: Floats,
    weight_starts: Ints,
    weight_items: Ints,
    weights: Floats,
    items: Ints,
    slot_of: Ints,
    most: Floats,
    reasons: Ints,
) -> None:
    """As `strongest_dense`, for CSR weights. `slot_of` (all `NO_ITEM`) and `most` (zeros) are scratch."""
    for row in range(len(items)):
        for slot in range(items.shape[1]):
            if items[row, slot] != NO_ITEM:
                slot_of[items[row, slot]] = slot
        for at in range(starts[row], starts[row + 1]):
            source = sources[at]
            for link in range(weight_starts[source], weight_starts[source + 1]):
                slot, pull = slot_of[weight_items[link]], amounts[at] * weights[link]
                if slot != NO_ITEM and pull > most[row, slot]:
                    most[row, slot], reasons[row, slot] = pull, source
        for slot in range(items.shape[1]):
            if items[row, slot] != NO_ITEM:
                slot_of[items[row, slot]] = NO_ITEM


@compiled
def strongest_vectors(
    starts: Ints, sources: Ints, amounts: Floats, outward: Floats, inward: Floats, items: Ints, reasons: Ints
) -> None:
    """As `strongest_dense`, where a weight is the product of two vectors."""
    for row in range(len(items)):
        for slot in range(items.shape[1]):
            item, most = items[row, slot], _LOWEST
            if item != NO_ITEM:
                for at in range(starts[row], starts[row + 1]):
                    source, pull = sources[at], numba.float32(0)
                    for factor in range(inward.shape[1]):
                        pull += outward[source, factor] * inward[item, factor]
                    pull *= amounts[at]
                    if pull != 0 and pull > most:
                        most, reasons[row, slot] = pull, source
