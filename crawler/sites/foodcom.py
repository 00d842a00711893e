"""Food.com. A star is a review, read from the feed of its recipe or of its member."""

import json
import re
from collections.abc import Mapping
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from foodchi.crawler.sites.base import (
    Address,
    DriftError,
    Kind,
    Link,
    Page,
    PageError,
    Pager,
    Recipe,
    Response,
    Site,
    Star,
    User,
)
from foodchi.crawler.sites.dates import read_time
from foodchi.crawler.sites.markup import page_number, split_on
from foodchi.crawler.sites.schemaorg import (
    LINKED_DATA,
    first_text,
    linked_recipes,
    published_at,
    tags_of,
    texts,
)
from foodchi.crawler.sites.scrapers import minutes_of
from foodchi.crawler.sites.sitemap import read_sitemap

WWW = "https://www.food.com"
API = "https://api.food.com"

_RECIPE = re.compile(r"/recipe/(?:([^/?#]*)-)?([0-9]{1,30})(?=$|[/?#])")
_FEED = re.compile(r"/external/v1/((recipes|members)/([0-9]{1,30}))/feed/reviews/?")
_SITEMAP = re.compile(r"/sitemap(-[0-9]+)?\.xml(?:\.gz)?")
_ID = re.compile(r"[0-9]{1,30}")
_STRING_OR_BARE_KEY = re.compile(r'("(?:[^"\\]|\\.)*+")|(?<=[{,])(\w+)(?=:)')


class Foodcom(Site):
    name = "foodcom"
    origins = (WWW, API)
    start_urls = (f"{WWW}/sitemap.xml",)
    pager_selector = "total"
    stars_selector = "data.items"
    kinds: Mapping[str, Kind] = {
        "sitemap": Kind(stars=100),
        "member-reviews": Kind(stars=10),
        "recipe-reviews": Kind(stars=4),
        "recipe": Kind(stars=1, revisit=False, essential=False),
        "recipe-sitemap": Kind(stars=0.5),
    }

    def locate(self, url: str) -> Address | None:
        parts = split_on(self.origins, url)
        if parts is None:
            return None
        if (feed := _FEED.fullmatch(parts.path)) and (page := page_number(parts.query, "pn")):
            if feed[2] == "members":
                return Address(self.list_url(feed[1], page), "member-reviews", feed[1], page, owner=feed[3])
            return Address(self.list_url(feed[1], page), "recipe-reviews", feed[1], page)
        if recipe := _RECIPE.match(parts.path):
            return Address(WWW + recipe[0], "recipe", recipe_id=recipe[2])
        if sitemap := _SITEMAP.fullmatch(parts.path):
            return Address(WWW + parts.path, "recipe-sitemap" if sitemap[1] else "sitemap")
        return None

    def list_url(self, list_id: str, page: int) -> str:
        return f"{API}/external/v1/{list_id}/feed/reviews?pn={page}&size=20"

    def parse(self, address: Address, response: Response) -> Page:
        if address.kind == "recipe":
            return self._recipe_page(address, response.text)
        if address.list_id:
            return self._feed_page(address, response.text)
        links = read_sitemap(response.body)
        # Feeds are linked from here too, so that stars keep coming while recipe pages are blocked.
        recipes = (match[2] for link in links if (match := _RECIPE.search(link.url)))
        return Page(links=links + [self._feed_link("recipes", recipe_id) for recipe_id in recipes])

    def _recipe_page(self, address: Address, text: str) -> Page:
        data = next((node for node in linked_recipes(LexborHTMLParser(text)) if "name" in node), None)
        if data is None:
            raise DriftError(f"{LINKED_DATA} with a Recipe's name")
        recipe_id = re.split("[-/]", address.url)[-1]
        ingredients = texts(data.get("recipeIngredient"))
        page = Page(links=[self._feed_link("recipes", recipe_id)])
        try:
            self._add_reviews(page, _items(_embedded_feed(text)))
        except PageError:
            page.missing["reviewFeed"] += 1  # The same reviews will come from the feed.
        recipe = Recipe(recipe_id, first_text(data["name"]), ingredients, address.url)
        page.recipes = [
            recipe._replace(tags=tags_of(data), minutes=minutes_of(data), published_at=published_at(data))
        ]
        if not ingredients:
            page.missing["ingredients"] += 1
        return page

    def _feed_page(self, address: Address, text: str) -> Page:
        feed = _decode(text.lstrip("\ufeff \t\r\n"))
        items = _items(feed)
        # The API may grant a smaller page than was asked for.
        total, size = _field(feed, "total", int), _field(feed, "params.size", int)
        if not items and total > (address.page - 1) * size:
            raise DriftError("data.items")
        page = Page(owner=address.owner, pager=Pager.NEXT if 0 < address.page * size < total else Pager.LAST)
        self._add_reviews(page, items)
        if address.owner:
            page.links = [Link(recipe.url) for recipe in page.recipes if recipe.url]
            page.links += [self._feed_link("recipes", recipe.recipe_id) for recipe in page.recipes]
        return page

    def _add_reviews(self, page: Page, items: list[Any]) -> None:
        reviews = [item for item in items if _field(item, "type", str) == "review"]
        if items and not reviews:
            page.missing["reviews"] += 1  # A page may hold nothing but questions and tweaks.
        for key in ("recipeId", "memberId"):
            if reviews and not any(key in review for review in reviews):
                raise DriftError(f"data.items.{key}")
        users, recipes, stars = {}, {}, {}
        for review in reviews:
            user_id, recipe_id = str(review.get("memberId")), str(review.get("recipeId"))
            if not (_ID.fullmatch(user_id) and _ID.fullmatch(recipe_id)):
                page.missing["id"] += 1
                continue
            page.missing.update(key for key in ("memberName", "rating", "submitted") if key not in review)
            users[user_id] = User(user_id, first_text(review.get("memberName")))
            recipes[recipe_id] = _reviewed_recipe(recipe_id, str(review.get("shareUrl")))
            submitted = read_time(str(review.get("submitted")))
            stars[user_id, recipe_id] = Star(user_id, recipe_id, _rating(review.get("rating")), submitted)
        page.users, page.recipes, page.stars = [*users.values()], [*recipes.values()], [*stars.values()]
        page.links += [self._feed_link("members", user_id) for user_id in users]

    def _feed_link(self, subject: str, subject_id: str) -> Link:
        return Link(self.list_url(f"{subject}/{subject_id}", 1))


def _reviewed_recipe(recipe_id: str, share_url: str) -> Recipe:
    """A review has no title, but its link spells one that will do until the recipe's page is read."""
    match = _RECIPE.search(share_url)
    if match is None:
        return Recipe(recipe_id)
    return Recipe(recipe_id, url=WWW + match[0], title_hint=match[1] and match[1].replace("-", " "))


def _embedded_feed(text: str) -> Any:
    """The first reviews, which a page holds as a JavaScript literal: JSON but for its bare keys."""
    literal = text.partition("reviewFeed:")[2].partition("</script>")[0]
    return _decode(_STRING_OR_BARE_KEY.sub(lambda match: match[1] or f'"{match[2]}"', literal))


def _decode(text: str) -> Any:
    """The JSON value that `text` starts with."""
    try:
        return json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError) as error:
        raise PageError(f"the feed is not JSON: {error}") from error


def _field(data: Any, path: str, expected: type) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    if not isinstance(data, expected):
        raise DriftError(path)
    return data


def _items(feed: Any) -> list[Any]:
    items, pinned = _field(feed, "data.items", list), feed["data"].get("pinnedItems")
    return [*pinned, *items] if isinstance(pinned, list) else [*items]


def _rating(value: object) -> float | None:
    """0 is a review without stars, not a dislike."""
    return float(value) if isinstance(value, int | float) and 0 < value <= 5 else None
