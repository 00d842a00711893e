"""Turns reviews into stars, where the reviewer has a stable identity. A name alone is never one."""

import hmac
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from foodchi.crawler.sites.base import Page, Star, User
from foodchi.crawler.sites.generic.urls import recipe_id_of
from foodchi.crawler.sites.markup import absolute
from foodchi.crawler.sites.schemaorg import Node, first_text, nodes_of, published_at, texts

TOP_RATING = 5
_USER_ID_LENGTH = 24


class Review(NamedTuple):
    identity: str  # A profile's address or an avatar's hash. It must never be stored or shown.
    name: str | None
    recipe_id: str
    rating: float | None
    written_at: datetime | None


def add_reviews(page: Page, reviews: Iterable[Review], secret: bytes) -> None:
    """Of one person's reviews of a recipe, the last with a rating counts, or else the last."""
    users: dict[str, User] = {}
    stars: dict[tuple[str, str], Star] = {}
    for review in sorted(reviews, key=_precedence):
        identity = review.identity.encode(errors="replace")
        user_id = hmac.new(secret, identity, "sha256").hexdigest()[:_USER_ID_LENGTH]
        users[user_id] = User(user_id, review.name)
        stars[user_id, review.recipe_id] = Star(user_id, review.recipe_id, review.rating, review.written_at)
    page.users, page.stars = [*users.values()], [*stars.values()]


def _precedence(review: Review) -> tuple[bool, float]:
    return review.rating is not None, review.written_at.timestamp() if review.written_at else 0


def read_rating(value: object, best: object = None) -> float | None:
    """A rating on a scale of five. 0 is a review without stars, not a dislike."""
    try:
        rating, top = (float(str(number).replace(",", ".")) for number in (value, best or TOP_RATING))
    except ValueError:
        return None
    return round(rating / top * TOP_RATING, 2) if 0 < rating <= top <= 100 else None


def profile_reviews(recipe: Node, recipe_id: str, page_url: str) -> list[Review]:
    """The schema.org reviews whose author links to a profile."""
    reviews = list(_linked_reviews(recipe, recipe_id, page_url))
    # An address that several names share is a placeholder, such as the profile of every guest.
    names = {review.identity: review.name for review in reviews}
    shared = {review.identity for review in reviews if review.name != names[review.identity]}
    return [review for review in reviews if review.identity not in shared]


def _linked_reviews(recipe: Node, recipe_id: str, page_url: str) -> Iterator[Review]:
    for review in nodes_of([recipe.get("review"), recipe.get("reviews")]):
        author = next(nodes_of(review.get("author")), {})
        links = (absolute(page_url, link) for link in texts([author.get("url"), author.get("@id")]))
        if profile := next(filter(None, (_profile(link, page_url, recipe_id) for link in links)), None):
            scale = next(nodes_of(review.get("reviewRating")), {"ratingValue": review.get("reviewRating")})
            rating = read_rating(scale.get("ratingValue"), scale.get("bestRating"))
            yield Review(profile, first_text(author), recipe_id, rating, published_at(review))


def _profile(url: str | None, page_url: str, recipe_id: str) -> str | None:
    """One spelling of a profile's address. A home page, or a place on the recipe's page, is no profile."""
    if url is None or (path := recipe_id_of(url)) in ("/", recipe_id, recipe_id_of(page_url)):
        return None
    return f"{(urlsplit(url).hostname or '').removeprefix('www.')}/{path}"
