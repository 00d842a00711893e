"""Says why a title maps as it does."""

from typing import NamedTuple

from foodchi.etl.dishes.describe import describe
from foodchi.etl.dishes.matcher import OTHER_LANGUAGE, Found, Match, Matcher
from foodchi.etl.dishes.text import fold, is_chinese
from foodchi.etl.dishes.vocabulary import Word


class Explanation(NamedTuple):
    title: str
    dish: str | None
    dish_en: str | None
    family: str | None
    confidence: float | None
    method: str
    reason: str
    base_dish: str | None


def explain(matcher: Matcher, title: str) -> Explanation:
    match = matcher.match(title)
    about = describe(matcher, match.dish) if match.dish else None
    return Explanation(
        title,
        match.dish,
        about and about.name_en,
        about and about.family,
        match.confidence,
        match.method,
        _reason(matcher, fold(title), match),
        about and about.base,
    )


def _reason(matcher: Matcher, folded: str, match: Match) -> str:
    if match.method == "pin":
        return "Pinned with `foodchi dishes set`."
    if match.method == OTHER_LANGUAGE:
        return "Neither Chinese nor English, so the title is its own dish."
    if match.method == "jaro-winkler":
        return "The dictionary's nearest name by Jaro-Winkler."
    found = matcher.find([folded]).get(folded) if match.dish else None
    language = found.language if found else matcher.chinese if is_chinese(folded) else matcher.english
    words = language.all_words(folded)
    if found is None:
        return f"No dish is named in {_listed(words)}." if words else "The title has no words."
    if not found.choice.words:
        return "A name in the dictionary."
    used = {word.text for word in found.choice.words}
    unused = [word for word in words if word.text not in used]
    left_out = f" Left out: {_listed(unused)}." if unused else ""
    return f"Read as {_listed([w for w in found.choice.words if w.parts])}: {_outcome(found)}.{left_out}"


def _outcome(found: Found) -> str:
    return "the dictionary has this dish" if found.dish.entry else "named from these parts"


def _listed(words: list[Word]) -> str:
    return " + ".join(f"{word.text} ({_meaning(word)})" for word in words)


def _meaning(word: Word) -> str:
    if not word.parts:
        return "unknown" if word.role == "unknown" else "topic" if word.role == "topic" else "noise"
    if len(word.parts) == 1 and word.text in (word.parts[0].word, word.parts[0].alone):
        return "dish" if "dish" in word.parts[0].tags else word.role
    return f"= {' '.join(part.word for part in word.parts)}"
