"""Decides whether a source's ratings are stars, thumbs or counts, and whether they fit the site's scale."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foodchi.db.tables.core import DISLIKED_SHARE
from foodchi.db.writing.scale import MAX_RATING, Scale, top_of
from foodchi.db.writing.stars import StarState
from foodchi.errors import BadInputError
from foodchi.etl.importing.events import IGNORED
from foodchi.etl.importing.settings import ImportSettings, RatingKind

# Fewer ratings than this may all be low by chance.
_MIN_RATINGS_TO_JUDGE = 20
_SMALLEST_USUAL_TOP = 5


@dataclass(frozen=True)
class RatingScale:
    kind: RatingKind = "stars"
    top: float = MAX_RATING
    """A higher rating makes a bad row."""
    zero_is_neutral: bool = False
    """Thumbs that are -1 when down, so that 0 is no opinion."""

    def problem(self, rating: float) -> str | None:
        if self.kind == "thumbs":
            return None if rating in (-1, 0, 1) else "is not a thumb, which is 1, 0 or -1"
        if rating < 0:
            return "is negative"
        if self.kind == "stars" and rating > self.top:
            fix = "--top-rating N if the scale goes that high, or " if rating <= MAX_RATING else ""
            return f"is far above the scale (add {fix}--ratings counts if they are counts)"
        return None

    def apply(
        self, rating: NDArray[np.float64], state: NDArray[np.int8]
    ) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
        """The ratings to store, with 0 for none, and the states. A blank rating comes in as NaN."""
        if self.kind == "stars":
            return np.nan_to_num(rating), state
        state, is_open = state.copy(), state == StarState.STARRED
        state[is_open & (rating <= 0)] = StarState.DISLIKED
        if self.kind == "counts" or self.zero_is_neutral:
            state[is_open & (rating == 0)] = IGNORED
        return np.zeros(len(rating)), state


def choose(counts: Mapping[float, int], settings: ImportSettings, stored: Scale, source: str) -> RatingScale:
    """How to read ratings of which each occurs this often, for a site with the `stored` scale."""
    kind = settings.ratings or ("stars" if settings.top_rating else _kind(counts, stored, source))
    if kind != "stars":
        return RatingScale(kind, zero_is_neutral=-1 in counts)
    if stated := settings.top_rating or (stored.fixed and stored.top):
        return RatingScale(top=MAX_RATING if settings.force else stated)
    top = max(top_of(_rated(counts)) or 0, _SMALLEST_USUAL_TOP)
    return RatingScale(
        top=MAX_RATING if settings.force else min(MAX_RATING, max(2 * top - 1, stored.top or 0))
    )


def refuse_other_scale(counts: Mapping[float, int], stored: Scale, stated: float | None, site: str) -> None:
    """Ratings on two scales cannot share a site, since one number decides what counts as a like."""
    rated = _rated(counts)
    if not (stored.top and (top := top_of(rated))):
        return
    above = sum(count for rating, count in rated.items() if rating > stored.top)
    is_slip = above == 1 and max(rated) < 2 * stored.top
    if top >= 2 * max(stored.top, _SMALLEST_USUAL_TOP) and not is_slip and stated != stored.top:
        raise BadInputError(
            f"These ratings go up to {max(rated):g}, but those of site {site} only to {stored.top:g}, so "
            "most of the stored ones would count as dislikes. Use another --site, or add --force."
        )
    is_plain = sum(rated.values()) >= _MIN_RATINGS_TO_JUDGE or (top <= 10 and stored.top >= 4 * top)
    would_be_liked = max(rated) > top * DISLIKED_SHARE
    is_lower = 2 * (stated or top) <= stored.top and (stated or (is_plain and would_be_liked))
    if is_lower:
        raise BadInputError(
            f"These ratings seem to be out of {stated or top:g}, but those of site {site} are out of "
            f"{stored.top:g}, so likes and dislikes would be confused. Convert them, or use another --site. "
            f"If they really are out of {stored.top:g}, add --top-rating {stored.top:g}."
        )


def _rated(counts: Mapping[float, int]) -> dict[float, int]:
    return {rating: count for rating, count in counts.items() if 0 < rating <= MAX_RATING}


def _kind(counts: Mapping[float, int], stored: Scale, source: str) -> RatingKind:
    if stored.kind == "counts":
        return "counts"
    seen = set(counts)
    has_stars = (stored.top or 0) > 1
    if not seen <= {-1, 0, 1}:
        other = max(seen - {-1, 0, 1})
        thumbs = sum(counts.get(thumb, 0) for thumb in (-1, 0, 1))
        if not has_stars and thumbs >= 0.9 * sum(counts.values()) and counts.get(1, 0) > 1:
            raise BadInputError(
                f"Nearly all the ratings in {source} look like thumbs, but some are {other:g}. "
                "Say what they are, with --ratings thumbs, --ratings stars or --ratings counts."
            )
        return "stars"
    if seen == {-1, 0, 1}:
        raise BadInputError(
            f"The ratings in {source} are -1, 0 and 1. Add --ratings thumbs to read 1 as a like and -1 as a "
            "dislike, and to leave 0 out."
        )
    if has_stars and -1 not in seen and (seen == {0, 1} or counts.get(1, 0) >= _MIN_RATINGS_TO_JUDGE):
        raise BadInputError(
            f"The ratings in {source} look like thumbs, but the site's are out of {stored.top:g}. "
            "Say which they are, with --ratings thumbs or --ratings stars."
        )
    if -1 in seen or (not has_stars and (1 in seen or stored.kind == "thumbs")):
        return "thumbs"
    return "stars"
