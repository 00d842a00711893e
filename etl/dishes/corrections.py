"""Checks what a user types into `foodchi dishes set`."""

from foodchi.db.text import storable
from foodchi.errors import BadInputError
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.text import MAX_TITLE_LENGTH, check_name, fold, is_chinese


def checked_title(typed: str) -> str:
    title = " ".join(storable(typed).split())[:MAX_TITLE_LENGTH]
    if not fold(title):
        raise BadInputError("The title is empty. Give it as `foodchi dishes review` shows it, in quotes.")
    return title


def checked_dish(matcher: Matcher, typed: str) -> str:
    """The dictionary's name for the dish, so that a pin to an alias does not start a second dish."""
    name = fold(storable(typed))
    try:
        check_name(name)
    except ValueError as problem:
        raise BadInputError(f"Cannot pin: {problem}. For no dish, use --none.") from None
    entry = matcher.entry(name)
    return entry.name_in("zh" if is_chinese(name) else "en") if entry else name
