"""The practice world in Xiachufang's markup."""

import json
from collections.abc import Iterable
from datetime import timedelta
from html import escape

from foodchi.demo.pages import Pages, Query, Route, page_of, positive
from foodchi.demo.wire import Response
from foodchi.demo.world import Recipe, StarList, User, id_of

_EXPLORE_RECIPES = 60
_CHINA_AHEAD_OF_UTC = timedelta(hours=8)


class XiachufangPages(Pages):
    disallowed = ("/cook/*/recipe_list/", "/search/", "/*/comments/", "/recipe/*?*", "/category/*?*")

    def routes(self) -> list[Route]:
        return [
            (r"/recipe_list/(\d{1,20})/", self.star_list),
            (r"/recipe/(\d{1,20})/", self.recipe),
            (r"/(?:explore/)?", self.explore),
            (r"/explore/menu/(collect|pop)/", self.list_index),
            (r"/sitemap\.xml", self.sitemap),
            (r"/sitemap/recipe_list_(\d{1,9})\.xml\.gz", self.list_shard),
            (r"/sitemap/recipe_(\d{1,9})\.xml\.gz", self.recipe_shard),
            (r"/auth/humancheck_captcha/", self.captcha),
        ]

    def star_list(self, query: Query, list_id: str) -> Response:
        found = self.world.star_list(list_id)
        if found.deleted:
            raise LookupError(list_id)
        page = positive(query, "page")
        owner = self.world.user(found.owner_id)
        others = [other for other in self.world.lists_of(owner.id) if other.id != list_id]
        body = f"""<div class="visitors">{_avatar(self.world.user(id_of(0)))}</div>
<div class="rl-show">
  <div class="rl-summary"><h1 class="page-title">我的{len(found.recipe_ids)}道菜</h1>{_avatar(owner)}</div>
  {self._cards(page_of(found.recipe_ids, page, self.options.page_size))}
  {self._pager(f"/recipe_list/{list_id}/", page, len(found.recipe_ids))}
</div>
{_menus(others)}"""
        return self.html("菜单", body)

    def recipe(self, _query: Query, recipe_id: str) -> Response:
        recipe = self.world.recipe(recipe_id)
        holders = self.world.lists_holding(recipe_id)
        rows = "".join(
            f'<tr><td class="name">{name}</td><td class="unit">适量</td></tr>'
            for name in recipe.dish.chinese_ingredients
        )
        categories = "".join(f'<a href="/category/1/">{tag.chinese}</a>' for tag in recipe.tags)
        data = {
            "@type": "Recipe",
            "name": recipe.dish.chinese,
            "totalTime": f"PT{recipe.minutes}M",
            "datePublished": f"{recipe.published + _CHINA_AHEAD_OF_UTC:%Y-%m-%dT%H:%M:%S}",
        }
        body = f"""<script type="application/ld+json">{json.dumps(data)}</script>
<h1 class="page-title">\n  {escape(recipe.title)}\n</h1>
<div class="block recipe-show">
  <div class="score float-left"><span class="number">8.1</span><span class="title">综合评分</span></div>
  <div class="author">{_avatar(self.world.user(recipe.author_id))}</div>
  <div class="ings"><table>{rows}</table></div>
  <div class="recipe-cats">{categories}</div>
  <a href="/recipe/{recipe_id}/comments/">评论</a>
</div>
<div class="recipe-stats"><div class="pv">{len(holders)} 收藏</div></div>
{_menus(holders)}"""
        return self.html(recipe.title, body)

    def explore(self, query: Query) -> Response:
        page = positive(query, "page")
        recipes = range(min(self.world.recipe_count, _EXPLORE_RECIPES))
        body = f"""<a href="/explore/">本周最受欢迎</a> <a href="/search/?keyword=tofu">搜索</a>
<a href="/explore/menu/collect/">往期菜单</a> <a href="/explore/menu/pop/">流行菜单</a>
{self._cards(map(id_of, page_of(recipes, page, self.options.page_size)))}
{self._pager("/explore/", page, len(recipes))}
{_menus(self.world.lists_of(id_of(0)))}"""
        return self.html("本周最受欢迎", body)

    def list_index(self, query: Query, name: str) -> Response:
        """`collect` pages through every list on the site; `pop` has one page."""
        page = positive(query, "page")
        size = self.options.page_size
        users = range(self.world.user_count if name == "collect" else min(size, self.world.user_count))
        menus = _menus(self._lists_of(page_of(users, page, size)))
        return self.html("菜单", menus + self._pager(f"/explore/menu/{name}/", page, len(users)))

    def sitemap(self, _query: Query) -> Response:
        recipes = [f"/sitemap/recipe_{n}.xml.gz" for n in self.shards(self.world.recipe_count)]
        lists = [f"/sitemap/recipe_list_{n}.xml.gz" for n in self.shards(self.world.user_count)]
        return self.sitemap_index(recipes + lists if self.options.list_sitemap else recipes)

    def list_shard(self, _query: Query, number: str) -> Response:
        if not self.options.list_sitemap:
            raise LookupError(number)
        # Deleted lists stay in, as they would in a sitemap that is rebuilt only now and then.
        lists = self._lists_of(self.shard(number, self.world.user_count))
        return self.sitemap_shard((f"/recipe_list/{found.id}/", found.modified) for found in lists)

    def recipe_shard(self, _query: Query, number: str) -> Response:
        recipes = self.shard(number, self.world.recipe_count)
        return self.sitemap_shard((f"/recipe/{id_of(recipe)}/", None) for recipe in recipes)

    def captcha(self, _query: Query) -> Response:
        return self.html("滑动验证", '<div id="captcha">请拖动滑块完成验证</div>')

    def _lists_of(self, users: Iterable[int]) -> list[StarList]:
        return [found for user in users for found in self.world.lists_of(id_of(user))]

    def _cards(self, recipe_ids: Iterable[str]) -> str:
        cards = "".join(_card(self.world.recipe(recipe_id)) for recipe_id in recipe_ids)
        return f'<div class="normal-recipe-list"><ul class="list">{cards}</ul></div>'

    def _pager(self, path: str, page: int, items: int) -> str:
        last = -(-items // self.options.page_size)
        if last <= 1:
            return ""

        def step(name: str, label: str, to: int) -> str:
            if 1 <= to <= last:
                return f'<a href="{path}?page={to}" class="{name}">{label}</a>'
            return f'<span class="{name}">{label}</span>'

        numbers = "".join(
            f'<span class="now">{n}</span>' if n == page else f'<a href="{path}?page={n}">{n}</a>'
            for n in range(max(1, page - 2), min(last, page + 2) + 1)
        )
        previous, following = step("prev", "上一页", page - 1), step("next", "下一页", page + 1)
        return f'<div class="pager">{previous}{numbers}{following}</div>'


def _avatar(user: User) -> str:
    return f'<a href="/cook/{user.id}/" class="avatar-link avatar"><img alt="">&nbsp;{escape(user.name)}</a>'


def _menus(lists: Iterable[StarList]) -> str:
    links = "".join(
        f'<a class="recipe-menu image-link" href="/recipe_list/{found.id}/">菜单</a>\n'
        for found in lists
        if not found.deleted
    )
    return f'<div class="recipe-menus">{links}</div>'


def _card(recipe: Recipe) -> str:
    title = escape(recipe.title)
    linked, spanned, *plain = recipe.dish.chinese_ingredients
    ingredients = "、".join([f'<a href="/category/1/">{linked}</a>', f"<span>{spanned}</span>", *plain])
    return f"""
<li><div class="recipe pure-g">
  <a href="/recipe/{recipe.id}/"><div class="cover pure-u"><img width="215" alt="{title}"></div></a>
  <div class="info pure-u">
    <p class="name">
      <a href="/recipe/{recipe.id}/" target="_blank">
        {title}
      </a>
    </p>
    <p class="ing ellipsis">{ingredients}</p>
    <p class="stats">综合评分 <span class="score bold">8.1</span></p>
    <p class="author"><a href="/cook/{recipe.author_id}/" class="gray-font">小灶台</a></p>
  </div>
</div></li>"""
