"""The front page, where a visitor picks some likes and gets a list."""

from dataclasses import dataclass, field
from itertools import islice

from foodchi.db.lists import Level
from foodchi.errors import BadInputError
from foodchi.lookup import likes, recipes
from foodchi.lookup.dishes import label
from foodchi.lookup.likes import Like
from foodchi.lookup.limits import MAX_LIKES, MAX_NAME_LENGTH
from foodchi.lookup.lists import LiveRecommender
from foodchi.lookup.names import DishNames, UnknownDishError
from foodchi.web.pages import options as list_options
from foodchi.web.pages.layout import page, page_router
from foodchi.web.pages.options import Mistake, without_suggestions
from foodchi.web.source import SiteVisit, SourceOf
from foodchi.web.state import PageState, StateOf

_MATCHES = 8

router = page_router()


@dataclass
class PickedLikes:
    typed: list[str]
    """The likes as the address spells them."""
    found: dict[str, Like] = field(default_factory=dict)
    """Those that were understood, by their spelling in the address."""
    mistakes: list[Mistake] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return len(self.typed) >= MAX_LIKES

    @property
    def dishes(self) -> set[str | None]:
        return {like.dish for like in self.found.values()}

    def without(self, typed: str) -> list[str]:
        return [each for each in self.typed if each != typed]


@router.get("/")
def home(source: SourceOf, state: StateOf) -> str:
    if sites := source.sites():
        return try_it(source, state, sites[0].name)
    return page("empty.html", source, state, None)


@router.get("/sites/{site}")
def try_it(source: SourceOf, state: StateOf, site: str) -> str:
    answer = None
    with source.visit(site) as visit:
        names, options = source.names(visit), list_options.read(source, visit, state)
        picks = _read_picks(visit, names, options.level or "dish", state)
        if options.filter is not None:
            recommender = LiveRecommender(visit.connection, visit.site, options.level, None, options.filter)
            liked = [like.typed for like in picks.found.values()]
            answer = recommender.for_likes(names, liked) if liked else recommender.popular()
    typed = state.value("q")[:MAX_NAME_LENGTH]
    matches = names.find(typed, _MATCHES)
    if not typed:
        picked = picks.dishes
        best = (dish for dish in names.dishes if dish.users and dish.name not in picked)
        matches = matches._replace(dishes=list(islice(best, _MATCHES)))
    # Enter takes the first match, but never a guess.
    meant = matches.dishes[0] if typed and matches.dishes and not matches.guessed else None
    values = {"options": options, "picks": picks, "answer": answer, "matches": matches, "meant": meant}
    return page("try.html", source, state, visit.site, **values)


def _read_picks(visit: SiteVisit, names: DishNames, level: Level, state: PageState) -> PickedLikes:
    """Each like is read by itself, so that one unknown name does not spoil the others."""
    given = state.values("likes")
    parts = (
        part for each in given for part in likes.names_in(visit.connection, visit.site, names, level, each)
    )
    picks = PickedLikes(list(dict.fromkeys(islice(parts, MAX_LIKES + 1))))
    for typed in picks.typed[:MAX_LIKES]:
        try:
            picks.found[typed] = _understand(visit, names, level, typed)
        except BadInputError as error:
            picks.mistakes.append(_mistake(state, picks, typed, error))
    if len(picks.typed) > MAX_LIKES:
        fixes = {"Drop the rest": state.here(likes=picks.typed[:MAX_LIKES])}
        picks.mistakes.append(Mistake("likes", f"Only the first {MAX_LIKES} likes are used.", fixes))
    return picks


def _understand(visit: SiteVisit, names: DishNames, level: Level, typed: str) -> Like:
    # A recipe that was picked stands for its dish when the visitor turns to dishes.
    if level == "dish" and (recipe := recipes.by_id(visit.connection, visit.site, [typed]).get(typed)):
        if recipe.dish is None:
            raise BadInputError(f"{recipe.title or typed!r} is no known dish, so it counts only for recipes.")
        typed = recipe.dish
    return likes.understand(visit.connection, visit.site, names, level, [typed]).likes[0]


def _mistake(state: PageState, picks: PickedLikes, typed: str, error: BadInputError) -> Mistake:
    others = picks.without(typed)
    near = error.suggestions if isinstance(error, UnknownDishError) else []
    fixes = {label(dish.name, dish.name_en): state.here(likes=[*others, dish.name]) for dish in near}
    return Mistake("likes", without_suggestions(error), fixes | {"Remove it": state.here(likes=others)})
