"""Turns the words of `--tag`, `--without` and `--max-minutes` into a filter, or refuses them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import sqlalchemy as sa

from foodchi.db.filters import RecipeFilter, has_site_tag, site_tags
from foodchi.db.sites import StoredSite
from foodchi.db.tables.core import is_available, recipes
from foodchi.db.tables.ingredients import DIETS, ingredient_vocabularies
from foodchi.errors import BadInputError, NotFoundError

MAX_FILTER_WORDS = 20
"""The most tags, and the most ingredients, that one filter may name."""
MAX_WORD_LENGTH = 200
MAX_MINUTES = 1_000_000
MAX_SUGGESTIONS = 5

_COMMA = re.compile("[,，、]")


class UnknownWordError(BadInputError):
    """A tag or an ingredient that is not understood. `word` is as typed, and `suggestions` may be empty."""

    def __init__(self, problem: str, word: str, suggestions: list[str], advice: str) -> None:
        if suggestions:
            advice = f"Did you mean {', '.join(suggestions)}?"
        super().__init__(f"{problem} {advice}")
        self.word, self.suggestions = word, suggestions


def understand(
    connection: sa.Connection,
    site: StoredSite,
    tags: Sequence[str] = (),
    without: Sequence[str] = (),
    max_minutes: int | None = None,
) -> RecipeFilter:
    """Each of `tags` and `without` may itself be a list with commas. Blank ones mean nothing."""
    if max_minutes is not None and not 1 <= max_minutes <= MAX_MINUTES:
        raise BadInputError(f"The time limit must be from 1 to {MAX_MINUTES:,} minutes.")
    _check_size(tags, "tags")
    _check_size(without, "ingredients")
    known_tags = {tag for typed in tags for tag in _known_tags(connection, site, typed)}
    names = {name for typed in without for word in split_commas(typed) for name in _known_ingredients(word)}
    if names or known_tags & DIETS.keys():
        _check_ingredients_are_stored(connection, site, names, known_tags & DIETS.keys())
        _check_ingredients_were_read(connection, site, names)
    if max_minutes is not None and not _any_recipe(connection, site, recipes.c.minutes.is_not(None)):
        raise BadInputError(
            f"No recipe of {site.name} says how long it takes, so none could pass a time limit. "
            "Import the recipes with a column of minutes."
        )
    return RecipeFilter(tuple(sorted(known_tags)), tuple(sorted(names)), max_minutes)


def tags(connection: sa.Connection, site: StoredSite) -> dict[str, int]:
    """How many recipes each of a site's tags lets through, commonest first. It reads all its recipes."""
    of_site = recipes.c.site_id == site.id
    own = sa.select(site_tags.c.value, sa.func.count()).join_from(recipes, site_tags, sa.true())
    own = own.where(of_site, is_available()).group_by(site_tags.c.value).order_by(site_tags.c.value)
    counts = Counter(dict(connection.execute(own).all()))
    for diet in DIETS:
        fitting = sa.select(sa.func.count()).where(of_site, RecipeFilter(tags=(diet,)).condition())
        counts[diet] = connection.execute(fitting).scalar_one()
    return dict((+counts).most_common())


def split_commas(typed: str) -> list[str]:
    return [word.strip() for word in _COMMA.split(typed) if word.strip()]


def _check_size(typed: Sequence[str], what: str) -> None:
    too_long = any(len(text) > MAX_WORD_LENGTH for text in typed)
    if too_long or sum(len(split_commas(text)) for text in typed) > MAX_FILTER_WORDS:
        raise BadInputError(
            f"Give at most {MAX_FILTER_WORDS} {what}, each of at most {MAX_WORD_LENGTH} characters."
        )
    if not all(" ".join(text.split()).isprintable() for text in typed):
        raise BadInputError(f"The {what} hold a control code. Write them as plain words.")


def _any_recipe(connection: sa.Connection, site: StoredSite, condition: sa.ColumnElement[bool]) -> bool:
    query = sa.select(recipes.c.id).where(recipes.c.site_id == site.id, condition)
    return connection.execute(query.limit(1)).first() is not None


def _known_tags(connection: sa.Connection, site: StoredSite, typed: str) -> list[str]:
    tag = " ".join(typed.lower().split())
    if (diet := tag.replace(" ", "-").replace("_", "-")) in DIETS:
        return [diet]
    # A site's own tag may hold a comma, so the whole text is tried before its parts.
    if tag and _any_recipe(connection, site, has_site_tag(tag)):
        return [tag]
    if (parts := split_commas(typed)) != [typed.strip()]:
        return [known for part in parts for known in _known_tags(connection, site, part)]
    raise UnknownWordError(
        f"No recipe of {site.name} has the tag {typed.strip()!r}.",
        typed.strip(),
        _suggest(tag, [*DIETS, *tags(connection, site)]),
        f"The `recipe_tags` view lists the site's tags, and every site has {', '.join(DIETS)}.",
    )


def _known_ingredients(typed: str) -> list[str]:
    # Imported late, since a list with no such filter has no need of the vocabulary.
    from foodchi.etl.ingredients.reading import names_in
    from foodchi.etl.ingredients.vocabulary import vocabulary

    if names := names_in(typed):
        return names
    spellings = (spelling for each in vocabulary().ingredients.values() for spelling in each.spellings)
    raise UnknownWordError(
        f"{typed!r} names no ingredient that foodchi knows.",
        typed,
        _suggest(typed.lower(), spellings),
        "Try a more general word, in English or Chinese, such as peanut, shellfish or 香菜.",
    )


def _suggest(typed: str, known: Iterable[str]) -> list[str]:
    """Words that are spelt nearly the same; or else those that hold the typed word, or are held in it."""
    words = {_spelt(word): word for word in known if word.isascii() == typed.isascii()}
    wanted = _spelt(typed)
    close = get_close_matches(wanted, words, MAX_SUGGESTIONS, cutoff=0.75)
    related = [
        each for each in words if min(len(each), len(wanted)) > 3 and (wanted in each or each in wanted)
    ]
    return [words[each] for each in (close or related)[:MAX_SUGGESTIONS]]


def _spelt(word: str) -> str:
    """A slip in Chinese is nearly always another character of the same sound, so pinyin is compared."""
    if word.isascii():
        return word
    from pypinyin import lazy_pinyin

    return " ".join(lazy_pinyin(word))


def _check_ingredients_are_stored(
    connection: sa.Connection, site: StoredSite, names: set[str], diets: set[str]
) -> None:
    if _any_recipe(connection, site, recipes.c.ingredients.is_not(None)):
        return
    if names or not all(_any_recipe(connection, site, has_site_tag(diet)) for diet in diets):
        raise BadInputError(
            f"No recipe of {site.name} lists its ingredients, so none could pass this filter. "
            "Import the recipes with a column of ingredients."
        )


def _check_ingredients_were_read(connection: sa.Connection, site: StoredSite, names: set[str]) -> None:
    query = sa.select(ingredient_vocabularies.c.names).where(ingredient_vocabularies.c.site_id == site.id)
    looked_for = connection.scalar(query)
    if looked_for is None or not names <= set(looked_for.split("|")):
        raise NotFoundError(
            f"This version of foodchi has not yet read the ingredients of {site.name}. "
            "Run `foodchi etl` once, and then filters on diets and ingredients will work."
        )
