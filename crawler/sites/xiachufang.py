"""Xiachufang (下厨房). A user's stars are the recipes in the public lists that they own."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta, timezone

from selectolax.lexbor import LexborHTMLParser, LexborNode

from foodchi.crawler.sites.base import (
    Address,
    DriftError,
    Kind,
    Page,
    PageError,
    Pager,
    Recipe,
    Response,
    Site,
    Star,
    User,
)
from foodchi.crawler.sites.markup import Scope, href_of, links_in, page_number, required, split_on, text_of
from foodchi.crawler.sites.schemaorg import linked_recipes, published_at
from foodchi.crawler.sites.scrapers import minutes_of
from foodchi.crawler.sites.sitemap import read_sitemap

WRAPPER = "div.rl-show"
OWNER = "div.rl-summary a.avatar-link"
CARDS = "div.normal-recipe-list > ul > li"
CARD_NAME = "p.name > a"
CATEGORIES = "div.recipe-cats a"
RECIPE_LINKS = 'a[href*="/recipe/"]'
LIST_LINKS = 'a[href*="/recipe_list/"]'

_LIST = re.compile(r"/recipe_list/([0-9]{1,30})/?")
_RECIPE = re.compile(r"/recipe/([0-9]{1,30})(?:/?$|/?[?#])")
_COOK = re.compile(r"/cook/([0-9]{1,30})\b")
_INDEX = re.compile(r"(|/explore|/explore/menu/(?:collect|pop))/?")
_SHARD = re.compile(r"/sitemap/(recipe_list|recipe)_[0-9]+\.xml(?:\.gz)?")
_CAPTCHA = re.compile(r"<title[^>]*>\s*滑动验证")
_CAPTCHA_BYTES = 65_536
_CHINA = timezone(timedelta(hours=8))
# Indexes are reached by plain links, so nothing else would stop a pager that never ends.
_MAX_INDEX_PAGE = 1000


class Xiachufang(Site):
    name = "xiachufang"
    origins = ("https://www.xiachufang.com",)
    pager_selector = "div.pager a.next"
    stars_selector = CARDS
    # One shard names weeks' worth of lists, so the next is opened only when those are read.
    kinds: Mapping[str, Kind] = {
        "sitemap": Kind(stars=100),
        "list": Kind(stars=20),
        "list-sitemap": Kind(stars=15),
        "index": Kind(stars=5),
        "recipe": Kind(stars=1, revisit=False, essential=False),
        "recipe-sitemap": Kind(stars=0.5, essential=False),
    }

    def __init__(self) -> None:
        self._origin = self.origins[0]
        paths = ("/sitemap.xml", "/explore/", "/explore/menu/collect/", "/explore/menu/pop/")
        self.start_urls = [self._origin + path for path in paths]

    def locate(self, url: str) -> Address | None:
        parts = split_on(self.origins, url)
        if parts is None or (page := page_number(parts.query, "page")) is None:
            return None
        if match := _LIST.fullmatch(parts.path):
            return Address(self.list_url(match[1], page), "list", list_id=match[1], page=page)
        if match := _RECIPE.match(parts.path):
            return Address(self._recipe_url(match[1]), "recipe", recipe_id=match[1])
        if (match := _INDEX.fullmatch(parts.path)) and page <= _MAX_INDEX_PAGE:
            return Address(_paged(f"{self._origin}{match[1]}/", page), "index")
        if match := _SHARD.fullmatch(parts.path):
            kind = "list-sitemap" if match[1] == "recipe_list" else "recipe-sitemap"
            return Address(self._origin + parts.path, kind)
        return Address(self._origin + parts.path, "sitemap") if parts.path == "/sitemap.xml" else None

    def list_url(self, list_id: str, page: int) -> str:
        return _paged(f"{self._origin}/recipe_list/{list_id}/", page)

    def is_blocked(self, response: Response) -> bool:
        if super().is_blocked(response) or "/auth/humancheck" in (response.redirect or response.url):
            return True
        # Users choose titles too, but their pages have a heading, which the challenge lacks.
        if b"page-title" in response.body:
            return False
        return bool(_CAPTCHA.search(response._replace(body=response.body[:_CAPTCHA_BYTES]).text))

    def parse(self, address: Address, response: Response) -> Page:
        if address.kind.endswith("sitemap"):
            return Page(links=read_sitemap(response.body))
        html = LexborHTMLParser(response.text)
        if address.kind == "recipe":
            return self._recipe_page(address, html)
        if address.kind == "index":
            return self._index_page(address, html)
        page = self._list_page(address, html)
        if page.pager is Pager.ABSENT and b"<html" in response.body and b"</html>" not in response.body:
            raise PageError("the page is cut short")
        return page

    def _list_page(self, address: Address, html: LexborHTMLParser) -> Page:
        if address.page > 1 and html.css_first(f"{WRAPPER}, {OWNER}, {RECIPE_LINKS}") is None:
            return Page()  # Past its end, a list may give a page with nothing on it.
        wrapper = required(html, WRAPPER)
        owner = required(wrapper, OWNER)
        if not (cook := _COOK.search(href_of(owner))):
            raise DriftError(f'{OWNER}[href*="/cook/"]')
        page = Page(users=[User(cook[1], text_of(owner) or None)], owner=cook[1])
        page.recipes = self._cards(wrapper, page.missing)
        page.stars = [Star(cook[1], recipe.recipe_id) for recipe in page.recipes]
        page.pager = self._pager(address, html)
        if not page.stars and page.pager is Pager.NEXT:
            raise DriftError(CARDS)
        own_path = f"/recipe_list/{address.list_id}/"
        page.links = [link for link in links_in(html, LIST_LINKS, address.url) if own_path not in link.url]
        return page

    def _pager(self, address: Address, html: LexborHTMLParser) -> Pager:
        if step := html.css_first("div.pager .next"):
            return Pager.NEXT if step.tag == "a" else Pager.LAST
        # A link to a later page means that there is a pager, in markup that we no longer recognise.
        for link in links_in(html, 'a[href*="page="]', address.url):
            target = self.locate(link.url)
            if target and target.list_id == address.list_id and target.page > address.page:
                raise DriftError(self.pager_selector)
        return Pager.ABSENT

    def _cards(self, scope: Scope, missing: Counter[str]) -> list[Recipe]:
        cards = scope.css(CARDS)
        if not cards and _links_a_recipe(scope.css_first("div.normal-recipe-list") or scope):
            raise DriftError(CARDS)
        recipes = [recipe for card in cards if (recipe := self._card(card, missing))]
        if not recipes and any(card.css_first("a[href]") for card in cards):
            raise DriftError(f"{CARDS} {CARD_NAME}")
        return recipes

    def _card(self, card: LexborNode, missing: Counter[str]) -> Recipe | None:
        name = card.css_first(CARD_NAME)
        if name is None or not (match := _RECIPE.search(href_of(name))):
            if _links_a_recipe(card):
                raise DriftError(f"{CARDS} {CARD_NAME}")
            missing["recipe"] += 1  # An advertisement, or a recipe that its author withdrew.
            return None
        line = card.css_first("p.ing")
        return self._recipe(match[1], text_of(name), text_of(line) if line else "", missing)

    def _index_page(self, address: Address, html: LexborHTMLParser) -> Page:
        """An index is read for its links, so trouble with its cards is counted and does not lose them."""
        page = Page(links=list(links_in(html, f"{LIST_LINKS}, {RECIPE_LINKS}", address.url)))
        if not page.links:
            page.missing["links"] += 1
            return page
        page.links += links_in(html, f'{self.pager_selector}, a[href*="/explore/"]', address.url)
        if "/menu/" not in address.url:
            try:
                page.recipes = self._cards(html, page.missing)
            except DriftError:
                page.missing["cards"] += 1
        return page

    def _recipe_page(self, address: Address, html: LexborHTMLParser) -> Page:
        # The JSON-LD name can be a generic dish instead of the title.
        title = text_of(required(html, "h1.page-title"))
        ingredients = "、".join(map(text_of, html.css("div.ings td.name")))
        page = Page(links=list(links_in(html, f"{LIST_LINKS}, {RECIPE_LINKS}", address.url)))
        recipe = self._recipe(address.url.split("/")[-2], title, ingredients, page.missing)
        # The JSON-LD keywords are mostly phrases for search engines, so the tags are the page's categories.
        tags = list(dict.fromkeys(filter(None, map(text_of, html.css(CATEGORIES)))))
        data = next(iter(linked_recipes(html)), {})
        page.recipes = [
            recipe._replace(tags=tags, minutes=minutes_of(data), published_at=published_at(data, _CHINA))
        ]
        return page

    def _recipe(self, recipe_id: str, title: str, ingredients: str, missing: Counter[str]) -> Recipe:
        names = [name for part in ingredients.split("、") if (name := part.strip())]
        if not title:
            missing["title"] += 1
        if not names:
            missing["ingredients"] += 1
        return Recipe(recipe_id, title or None, names, self._recipe_url(recipe_id))

    def _recipe_url(self, recipe_id: str) -> str:
        return f"{self._origin}/recipe/{recipe_id}/"


class Demo(Xiachufang):
    """The practice site. Its origin cannot exist, so made-up recipes never link to the real site."""

    name = "demo"
    origins = ("https://demo.invalid",)


def _paged(url: str, page: int) -> str:
    return url if page == 1 else f"{url}?page={page}"


def _links_a_recipe(scope: Scope) -> bool:
    return any(_RECIPE.search(href_of(link)) for link in scope.css(RECIPE_LINKS))
