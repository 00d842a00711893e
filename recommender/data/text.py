"""Titles, dishes, ingredients and tags as numbers, in any language. Stars play no part in them."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import pairwise

import numpy as np
from scipy import sparse

from foodchi.db.tables.ingredients import DIETS
from foodchi.recommender.arrays import NO_ITEM, Ints, Sparse
from foodchi.recommender.data.catalogue import UNKNOWN_DIETS, Catalogue
from foodchi.recommender.matrices import csr, empty, entry_rows, only_entries, starts_of, unit_rows
from foodchi.recommender.ranking.products import few_variants, links_for, nearest
from foodchi.recommender.storage import Storable

MAX_CHARACTERS, MAX_INGREDIENTS, MAX_TAGS = 100, 60, 40
"""The rest of a text is not read, because every word of a recipe is copied to each of its fans."""
NEIGHBOURS = 30
DETAIL_WEIGHT = 0.6
"""How much ingredients, tags and family count in the likeness of two items, beside 1 for the title."""
MAX_KIND_SHARE, MIN_KIND_LIMIT = 0.022, 30
"""A kind that holds more than this share of the items, and more than this many, is too broad to explain."""
MEAT_FAMILIES = frozenset({"beef", "fish", "game", "lamb", "pork", "poultry", "seafood"})

_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"[^\W\d_{_HAN}]{{2,}}")
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_HAN_PAIR = re.compile(f"(?=([{_HAN}]{{2}}))")
_STOP_WORDS = frozenset({"and", "for", "from", "in", "my", "of", "on", "or", "the", "to", "with", "的"})


@dataclass(frozen=True, eq=False)
class TextFeatures(Storable):
    """Each matrix has a row for each item."""

    digest: str
    titles: Sparse
    """Unit TF-IDF vectors of the words in the title and in the names of the dish."""
    details: Sparse
    """Unit TF-IDF vectors of the ingredients, the tags and the family."""
    families: Ints
    """Items of one family share a number, from 0. An item with no family has `NO_ITEM`."""
    cuisines: Sparse
    """1 for the cuisine that the item's title, dish or tags name, if any."""
    kinds: Sparse
    """The kinds of food that the item plainly is, narrowest first, such as "potato" among soups."""
    broken_diets: Ints
    """As in the catalogue, but guessed from the title where the ingredients are unknown."""
    neighbours: Sparse
    """The cosine of `vectors` with each of the closest other items."""

    @cached_property
    def vectors(self) -> Sparse:
        return _joined(self.titles, self.details)


def text_features(catalogue: Catalogue) -> TextFeatures:
    texts = catalogue.texts
    names = zip(texts.titles, texts.dishes, strict=True)
    words = [title_words(title) + title_words(dish) for title, dish in names]
    titles, cuisines = _tf_idf(words), _cuisines(words, texts.tags)
    described = zip(texts.ingredients, texts.tags, texts.families, strict=True)
    details = _tf_idf([_details(*each) for each in described])
    families = np.unique_inverse(np.array(["", *texts.families])).inverse_indices[1:].astype(np.int32) - 1
    neighbours = nearest(
        _joined(titles, details),
        links_for(len(catalogue.ids), NEIGHBOURS),
        quickly=True,
        picker=few_variants(catalogue.bases),
    )
    kinds = _kinds(catalogue.bases, families, _tf_idf([title_words(dish) for dish in texts.dishes]))
    diets = _broken_diets(catalogue, titles)
    return TextFeatures(catalogue.text_digest, titles, details, families, cuisines, kinds, diets, neighbours)


def title_words(title: str) -> list[str]:
    """Chinese has no spaces, so each character and each pair of characters stands for a word."""
    text = unicodedata.normalize("NFKC", title[:MAX_CHARACTERS]).casefold()
    words = [
        word.removesuffix("s").removesuffix("e") for word in _WORD.findall(text) if word not in _STOP_WORDS
    ]
    if not text.isascii():
        words += [word for word in _HAN_CHARACTER.findall(text) if word not in _STOP_WORDS]
        words += _HAN_PAIR.findall(text)
    return words


def ingredient_names(ingredients: str) -> list[str]:
    return [name for part in ingredients.casefold().split("|")[:MAX_INGREDIENTS] if (name := part.strip())]


def _details(ingredients: str, tags: str, family: str) -> list[str]:
    words = ingredient_names(ingredients)
    words += [f"tag:{tag}" for tag in json.loads(tags)[:MAX_TAGS]] if tags else []
    return [*words, f"family:{family}"] if family else words


def _tf_idf(documents: Sequence[list[str]]) -> Sparse:
    """Unit vectors, less the words that only one document has. Those set it apart, and match nothing."""
    if not any(documents):
        return empty(len(documents), 0)
    from sklearn.feature_extraction.text import TfidfVectorizer  # It takes a second to load.

    as_given: Callable[[list[str]], list[str]] = list
    vectors = sparse.csr_array(
        TfidfVectorizer(analyzer=as_given, binary=True, dtype=np.float32).fit_transform(documents)
    )
    shared = np.flatnonzero(np.bincount(vectors.indices) > 1)
    return vectors[:, shared].sorted_indices()


def _joined(titles: Sparse, details: Sparse) -> Sparse:
    return unit_rows(sparse.hstack([titles, details * DETAIL_WEIGHT], format="csr"))


def _cuisines(titles: Sequence[list[str]], tags: Sequence[str]) -> Sparse:
    """Stars are too sparse to tell that naan goes with dal, so `cuisines.tsv` lists words that do."""
    lines = files(__package__).joinpath("cuisines.tsv").read_text("utf-8").splitlines()
    # The last of a Chinese term's words is its last pair of characters.
    by_term = {
        " ".join(title_words(term) if term.isascii() else title_words(term)[-1:]): number
        for number, line in enumerate(lines)
        for term in line.split("\t")[1].split("|")
    }
    as_term = cache(lambda tag: " ".join(title_words(tag)))
    found = np.full(len(titles), NO_ITEM)
    for item, words in enumerate(titles):
        terms = [*map(" ".join, pairwise(words)), *words]
        terms += [as_term(tag) for tag in json.loads(tags[item])[:MAX_TAGS]] if tags[item] else []
        found[item] = next((by_term[term] for term in terms if term in by_term), NO_ITEM)
    known = found != NO_ITEM
    return csr(np.ones(known.sum()), found[known], starts_of(known), len(lines))


def _kinds(bases: Ints, families: Ints, dish_words: Sparse) -> Sparse:
    """An item's kinds are its base dish, and each word of its dish's name within its family."""
    of_word = entry_rows(dish_words)
    has_family, has_base = families[of_word] != NO_ITEM, np.flatnonzero(bases != NO_ITEM)
    word_kinds = (families[of_word].astype(np.int64) + 1) << 32 | dish_words.indices
    items = np.concatenate([has_base, of_word[has_family]])
    names, kinds, sizes = np.unique(
        np.concatenate([bases[has_base], word_kinds[has_family]]), return_inverse=True, return_counts=True
    )
    order = np.lexsort((sizes[kinds], names[kinds] >> 32 > 0, items))
    starts = starts_of(np.bincount(items, minlength=len(bases)))
    every = csr(np.ones(len(items), np.float32), kinds[order], starts, len(names))
    telling = (sizes > 1) & (sizes <= max(MAX_KIND_SHARE * len(bases), MIN_KIND_LIMIT))
    return only_entries(every, telling[every.indices])


def _broken_diets(catalogue: Catalogue, titles: Sparse) -> Ints:
    """A title breaks a diet if it has a word that nearly always does so where the ingredients are known."""
    known, words = catalogue.broken_diets != UNKNOWN_DIETS, titles.sign()
    guessed = np.array([family in MEAT_FAMILIES for family in catalogue.texts.families], bool)
    guessed = guessed * (DIETS["vegetarian"] | DIETS["vegan"])
    for bit in DIETS.values():
        breaking = words.T @ (known & (catalogue.broken_diets & bit > 0))
        guessed |= bit * (words @ (breaking > 0.8 * (words.T @ known + 1)) > 0)
    return np.where(known, catalogue.broken_diets, guessed).astype(np.uint8)
