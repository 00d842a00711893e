"""What is known of a site's recipes or dishes, apart from their stars."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from foodchi.recommender.arrays import NO_ITEM, Bools, Floats, Ints

if TYPE_CHECKING:
    from foodchi.recommender.data.text import TextFeatures

UNKNOWN_DIETS = -1


@dataclass(frozen=True)
class ItemTexts:
    """What is written about each item, by item index. A list may be empty, and so may a text."""

    titles: list[str]
    ingredients: list[str] = field(default_factory=list)
    families: list[str] = field(default_factory=list)
    dishes: list[str] = field(default_factory=list)
    """The names of the item's dish and base dish."""
    tags: list[str] = field(default_factory=list)
    """The site's own tags, as a JSON array."""


@dataclass(eq=False)
class Catalogue:
    """Each array has one entry for each item. An item may have no stars."""

    ids: Ints
    """The database keys, in rising order."""
    available: Bools
    """False for an item that teaches the model but may not be listed."""
    bases: Ints
    """Variants of one dish share a number, from 0. An item with no dish has `NO_ITEM`."""
    broken_diets: Ints
    """The bits of the diets that the item's ingredients rule out, or `UNKNOWN_DIETS`."""
    published: Floats
    """Days since 1970, or NaN."""
    just_added: Bools
    """True for an item that was stored lately, after the site's first lists were made."""
    load_texts: Callable[[], ItemTexts] = field(repr=False)
    stored_text_features: "TextFeatures | None" = field(default=None, repr=False)
    """What an earlier run made of the texts. It is used if they have not changed."""

    @classmethod
    def plain(cls, ids: Ints, texts: ItemTexts | None = None) -> Self:
        """Items that are all available, and of which nothing but `texts` is known."""
        size = len(ids)
        return cls(
            ids,
            available=np.ones(size, bool),
            bases=np.full(size, NO_ITEM, np.int32),
            broken_diets=np.full(size, UNKNOWN_DIETS),
            published=np.full(size, np.nan),
            just_added=np.zeros(size, bool),
            load_texts=lambda: texts or ItemTexts([]),
        )

    @cached_property
    def texts(self) -> ItemTexts:
        """Every list has an entry for each item."""
        return ItemTexts(*(column or [""] * len(self.ids) for column in vars(self.load_texts()).values()))

    @cached_property
    def text_digest(self) -> str:
        """It changes whenever the text features would."""
        digest = hashlib.sha256()
        for array in (self.ids, self.bases, self.broken_diets):
            digest.update(array.tobytes())
        for column in vars(self.texts).values():
            digest.update("\0".join(column).encode())
        return digest.hexdigest()

    @cached_property
    def text_features(self) -> "TextFeatures":
        from foodchi.recommender.data.text import text_features

        stored = self.stored_text_features
        return stored if stored and stored.digest == self.text_digest else text_features(self)
