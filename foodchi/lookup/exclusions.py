"""Decides which recipes pass `--without`. It reads words, not food: it is no allergy guarantee."""

import re
from collections.abc import Sequence

from foodchi.errors import BadInputError
from foodchi.lookup.limits import MAX_EXCLUSIONS, MAX_NAME_LENGTH
from foodchi.lookup.recipes import Recipe


class Exclusions:
    def __init__(self, typed: Sequence[str]) -> None:
        self.ingredients = [name for text in typed for name in split(text)]
        if len(self.ingredients) > MAX_EXCLUSIONS or any(len(text) > MAX_NAME_LENGTH for text in typed):
            raise BadInputError(
                f"Leave out at most {MAX_EXCLUSIONS} ingredients, each of at most {MAX_NAME_LENGTH} characters."
            )
        if wordless := [name for name in self.ingredients if not re.search(r"\w", name)]:
            raise BadInputError(f"{wordless[0]!r} names no ingredient. Write it as a word, such as peanut.")

    def __bool__(self) -> bool:
        return bool(self.ingredients)

    def allow(self, recipe: Recipe) -> bool:
        """A recipe whose ingredients are unknown could hold anything, so it does not pass."""
        return bool(recipe.ingredients) and not self.named_in(recipe.title, *recipe.ingredients)

    def named_in(self, *texts: str | None) -> bool:
        # Imported late, since a list with no filter has no need of the vocabulary.
        from foodchi.lookup import ingredients

        text = ingredients.plain("|".join(filter(None, texts)))
        return any(ingredients.named(name).is_in(text) for name in self.ingredients)


def split(text: str) -> list[str]:
    """The names in a list that is written with commas."""
    return [name.strip() for name in re.split("[,，、]", text) if name.strip()]
