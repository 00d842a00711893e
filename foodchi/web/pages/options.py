"""Reads the controls over a list from the address. A wrong value becomes a message beside its field."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from foodchi.db import lists
from foodchi.db.filters import RecipeFilter
from foodchi.db.lists import LEVELS, Level
from foodchi.errors import BadInputError
from foodchi.lookup import filters
from foodchi.web.source import SiteVisit, Source
from foodchi.web.state import PageState

_MINUTES = (15, 30, 45, 60, 120)
_FIRST_TAGS = 8
_MAX_TAGS = 80


class Mistake(NamedTuple):
    field: str
    message: str
    fixes: dict[str, str]
    """Addresses that mend it, by the words to show for them."""


def without_suggestions(error: BadInputError) -> str:
    """An error's message without its suggestions, which a page shows as links, or its pointer to a view."""
    message = re.sub(r" The `\w+` view lists .*", "", str(error))
    return re.sub(r"(?<=Did you mean) .*\?$", "…", message)


@dataclass
class Options:
    levels: list[Level]
    """The levels that have lists."""
    level: Level | None = None
    filter: RecipeFilter | None = None
    """None if a part of it was not understood, in which case no list should be shown."""
    minutes: list[int] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    more_tags: list[str] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)


def read(source: Source, visit: SiteVisit, state: PageState) -> Options:
    live = lists.live(visit.connection, visit.site)
    options = Options([level for level in LEVELS if level in live])
    if options.levels:
        _read_level(options, state)
        _read_filter(options, visit, state)
        _offer(options, source, visit, state)
    return options


def _read_level(options: Options, state: PageState) -> None:
    wanted = state.value("level")
    options.level = next((level for level in options.levels if level == wanted), options.levels[0])
    if wanted not in ("", options.level):
        message = f"There are no {wanted!r} lists here, so these are {options.level} lists."
        options.mistakes.append(Mistake("level", message, {"All right": state.here(level=None)}))


def _read_filter(options: Options, visit: SiteVisit, state: PageState) -> None:
    mistakes = []
    minutes = state.number("max_minutes")
    if state.value("max_minutes") and not minutes:
        message = f"{state.value('max_minutes')!r} is not a number of minutes."
        mistakes.append(Mistake("max_minutes", message, {"Any time": state.here(max_minutes=None)}))
    # Each field is read by itself first, to learn which of them a message belongs beside.
    tags, without = state.values("tag"), state.values("without")
    for name, words in (("tag", (tags, ())), ("without", ((), without))):
        try:
            filters.understand(visit.connection, visit.site, *words)
        except BadInputError as error:
            mistakes.append(_word_mistake(state, name, error))
    if not mistakes:
        try:
            options.filter = filters.understand(visit.connection, visit.site, tags, without, minutes)
        except BadInputError as error:
            mistakes.append(Mistake("max_minutes", str(error), {"Any time": state.here(max_minutes=None)}))
    options.mistakes += mistakes


def _word_mistake(state: PageState, name: str, error: BadInputError) -> Mistake:
    if not isinstance(error, filters.UnknownWordError):
        return Mistake(name, str(error), {"Clear it": state.here(**{name: None})})
    words = [word for value in state.values(name) for word in re.split("[,，、]", value)]

    def replaced(new: str | None) -> str:
        mended = [new if word.strip() == error.word else word.strip() for word in words]
        return state.here(**{name: list(filter(None, mended))})

    fixes = {word: replaced(word) for word in error.suggestions}
    return Mistake(name, without_suggestions(error), fixes | {f"Remove {error.word}": replaced(None)})


def _offer(options: Options, source: Source, visit: SiteVisit, state: PageState) -> None:
    """Offer what the site's recipes have, and whatever the address holds, so that it can be taken away."""
    facets = source.facets(visit)
    chosen_minutes = filter(None, [state.number("max_minutes")])
    options.minutes = sorted({*(_MINUTES if facets.has_minutes else ()), *chosen_minutes})
    options.tags = list(dict.fromkeys([*facets.tags[:_FIRST_TAGS], *state.values("tag")]))
    options.more_tags = sorted(set(facets.tags[:_MAX_TAGS]) - set(options.tags))
