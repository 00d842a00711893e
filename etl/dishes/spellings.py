"""Every way of writing an ingredient, in both languages."""

from functools import cache

from foodchi.etl.dishes import vocabulary
from foodchi.etl.dishes.text import fold, is_chinese
from foodchi.etl.dishes.vocabulary import Part


def spellings(word: str) -> set[str]:
    """The word, its synonyms and translations, and its kinds: 鸡肉 gives 鸡胸肉, "chicken" and "pollo"."""
    folded = fold(word)
    named = {part for part, texts in _spellings().items() if folded in texts or folded == part.gloss}
    english = {part.gloss for part in named} if is_chinese(folded) else set()
    named |= {part for part, texts in _spellings().items() if texts & english}
    english |= {text for part in named for text in _spellings()[part] if not is_chinese(text)}
    named |= {part for part in _spellings() if part.gloss in english}
    named |= {part for part in _spellings() if part.broader in named}
    return {folded, *english, *(text for part in named for text in _spellings()[part])}


@cache
def _spellings() -> dict[Part, set[str]]:
    found: dict[Part, set[str]] = {}
    for language in ("zh", "en"):
        for word in vocabulary.load(language).values():
            if len(word.parts) == 1 and word.role not in ("style", "method"):
                found.setdefault(word.parts[0], set()).add(word.text)
    return found
