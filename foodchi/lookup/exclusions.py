"""Decides which recipes pass `--without`. It reads words, not food: it is no allergy guarantee."""

import re
from collections.abc import Sequence

from foodchi.errors import BadInputError
from foodchi.lookup.limits import LONGEST_NAME, MOST_EXCLUSIONS
from foodchi.lookup.recipes import Recipe

# A word also counts inside a longer one (walnut, buttermilk, eggnog), except inside these.
_LOOKALIKES = {
    "apple": "pineapple",
    "corn": "peppercorn|acorn|corned|cornish",
    "egg": "eggplant|veggie|reggiano",
    "ham": "graham|hamburger|champagne|chamel",
    "nut": "nutmeg|butternut|doughnut|donut|minute|nutriti",
    "oat": "goat|coat|boat|float",
    "oil": "boil|broil|foil",
    "pea": "peach|pear|peanut",
    "rice": "licorice|liquorice",
    "rum": "crumb|drum|crump",
}
_PLURAL = re.compile(r"(?:(?<=[a-z]{3})(?:ies|y)|(?:(?<=o|x)|(?<=ch|sh))es|(?<=[a-z]{2}[^su])s)$")


class Exclusions:
    def __init__(self, ingredients: Sequence[str]) -> None:
        self.ingredients = [name for text in ingredients for name in split(text)]
        if len(self.ingredients) > MOST_EXCLUSIONS or any(len(text) > LONGEST_NAME for text in ingredients):
            raise BadInputError(
                f"Leave out at most {MOST_EXCLUSIONS} ingredients, each of at most {LONGEST_NAME} characters."
            )
        self._stems = {_stem(spelling) for name in self.ingredients for spelling in _spellings(name)} - {""}

    def __bool__(self) -> bool:
        return bool(self.ingredients)

    def allow(self, recipe: Recipe) -> bool:
        """A recipe whose ingredients are unknown could hold anything, so it does not pass."""
        return bool(recipe.ingredients) and not self.named_in(recipe.title, *recipe.ingredients)

    def named_in(self, *texts: str | None) -> bool:
        text = _plain("|".join(filter(None, texts)))
        return any(
            stem in (re.sub(_LOOKALIKES[stem], "|", text) if stem in _LOOKALIKES else text)
            for stem in self._stems
            if stem in text
        )


def split(text: str) -> list[str]:
    """The names in a list that is written with commas."""
    return [name.strip() for name in re.split("[,，、]", text) if name.strip()]


def _spellings(name: str) -> set[str]:
    # Imported late, since a list with no filter has no need of the vocabulary.
    from foodchi.etl.dishes.spellings import spellings

    return {name} | spellings(name)


def _plain(text: str) -> str:
    from foodchi.etl.dishes.text import fold

    # `fold` reads only the start of a long text, so it gets a piece at a time.
    folded = text.lower() if text.isascii() else re.sub(r"\S{1,100}", lambda piece: fold(piece[0]), text)
    return re.sub(r"[\s-]+", " ", folded)


def _stem(name: str) -> str:
    """What the singular and the plural share: berr for berry and berries, tomato for tomatoes."""
    return _PLURAL.sub("", _plain(name).strip())
