"""A synthetic population of users, lists and recipes: the truth that a crawl should end with.

Everything is worked out from the seed when it is asked for, and only edits are kept, so a world of
ten million users costs no more to start than one of ten. Users live in towns and star their own
town's recipes. That lets a recipe's page name its fans after a look at one town alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from html import escape
from random import Random
from typing import Any

from foodchi.demo import menu

TOWN_USERS = 500
LISTS_PER_USER = 3
_OWN_TASTE_SHARE = 0.9
_EPOCH = datetime(2022, 1, 1, tzinfo=UTC)
_HISTORY = timedelta(days=3 * 365)
_SHORT_IDS = 100_000_000
_LONG_IDS = 1_150_000_000_000_000_000


@dataclass(frozen=True)
class User:
    id: str
    name: str
    taste: str


@dataclass(frozen=True)
class Recipe:
    id: str
    title: str
    english_title: str
    dish: menu.Dish
    author_id: str
    minutes: int
    tags: tuple[menu.Tag, ...]
    published: datetime

    def linked_data(self) -> dict[str, Any]:
        """The recipe in English, as schema.org describes it."""
        category, *keywords = (tag.english for tag in self.tags)
        return {
            "@type": "Recipe",
            "name": escape(self.english_title),
            "recipeIngredient": [menu.ingredient_line(name) for name in self.dish.english_ingredients],
            "recipeCategory": category,
            "keywords": ",".join(keywords),
            "totalTime": f"PT{self.minutes}M",
            "datePublished": self.published.isoformat(),
        }


@dataclass(frozen=True)
class StarList:
    id: str
    owner_id: str
    recipe_ids: tuple[str, ...]
    modified: datetime
    deleted: bool = False


@dataclass(frozen=True)
class Review:
    """A star as Food.com shows it. A rating of 0 is a review without stars."""

    user_id: str
    recipe_id: str
    rating: int
    submitted: datetime


def id_of(number: int) -> str:
    """The id of the user, list or recipe with this number. One in seven has 19 digits."""
    return str(number + (_LONG_IDS if number % 7 == 3 else _SHORT_IDS))


def _number_of(id_: str, count: int) -> int:
    number = int(id_) - (_LONG_IDS if int(id_) >= _LONG_IDS else _SHORT_IDS)
    if not 0 <= number < count or id_of(number) != id_:
        raise KeyError(id_)
    return number


class World:
    """Look-ups raise KeyError for an id that does not exist.

    `recipes` is the number in each town. With `list_size`, every user has one list of exactly that
    many recipes, which gives benchmarks even pages.
    """

    def __init__(
        self, users: int = 200, seed: int = 0, recipes: int | None = None, list_size: int | None = None
    ) -> None:
        self.seed = seed
        self.user_count = users
        self._list_size = list_size
        self._town_recipes = recipes or max(60, 2 * min(users, TOWN_USERS), 2 * (list_size or 0))
        self.recipe_count = self._town_recipes * -(-users // TOWN_USERS)
        self._edited_lists: dict[str, StarList] = {}
        self._names: dict[str, str] = {}
        self._titles: dict[str, str] = {}
        self._first_recipe = lru_cache(20_000)(self._make_recipe)
        self._first_lists = lru_cache(20_000)(self._make_lists)
        self._first_holders = lru_cache(64)(self._index_town)

    def user(self, user_id: str) -> User:
        number = _number_of(user_id, self.user_count)
        name = self._names.get(user_id) or menu.handle(self._random("name", number))
        return User(user_id, name, menu.TASTES[number % len(menu.TASTES)])

    def recipe(self, recipe_id: str) -> Recipe:
        recipe = self._first_recipe(_number_of(recipe_id, self.recipe_count))
        title = self._titles.get(recipe_id)
        return replace(recipe, title=title, english_title=title) if title else recipe

    def star_list(self, list_id: str) -> StarList:
        owner = _number_of(list_id, self.user_count * LISTS_PER_USER) // LISTS_PER_USER
        return {found.id: found for found in self.lists_of(id_of(owner))}[list_id]

    def lists_of(self, user_id: str) -> list[StarList]:
        """The user's lists, deleted ones too."""
        lists = self._first_lists(_number_of(user_id, self.user_count))
        return [self._edited_lists.get(found.id, found) for found in lists]

    def lists_holding(self, recipe_id: str) -> list[StarList]:
        town = _number_of(recipe_id, self.recipe_count) // self._town_recipes
        candidates = {found.id: found for found in self._first_holders(town).get(recipe_id, ())}
        candidates |= self._edited_lists
        return [found for found in candidates.values() if recipe_id in found.recipe_ids]

    def fans_of(self, recipe_id: str) -> list[str]:
        return list(dict.fromkeys(found.owner_id for found in self.lists_holding(recipe_id)))

    def starred_by(self, user_id: str) -> list[str]:
        return list(dict.fromkeys(id_ for found in self.lists_of(user_id) for id_ in found.recipe_ids))

    def review(self, user_id: str, recipe_id: str) -> Review:
        random = self._random("review", f"{user_id}/{recipe_id}")
        to_taste = self.recipe(recipe_id).dish.taste == self.user(user_id).taste
        rating = random.choice((5, 5, 5, 5, 5, 4, 4, 0) if to_taste else (5, 4, 3, 2, 1, 0))
        return Review(user_id, recipe_id, rating, _some_time(random))

    def users(self) -> Iterator[User]:
        return (self.user(id_of(number)) for number in range(self.user_count))

    def lists(self) -> Iterator[StarList]:
        """Every list that can be read, empty ones too."""
        return (found for user in self.users() for found in self.lists_of(user.id) if not found.deleted)

    def stars(self) -> set[tuple[str, str]]:
        """Every (user id, recipe id) on the site now."""
        return {(found.owner_id, id_) for found in self.lists() for id_ in found.recipe_ids}

    def add_star(self, list_id: str, recipe_id: str) -> None:
        """Put the recipe first in the list, which pushes the others toward later pages."""
        others = [id_ for id_ in self.star_list(list_id).recipe_ids if id_ != recipe_id]
        self._edit(list_id, (self.recipe(recipe_id).id, *others))

    def remove_star(self, list_id: str, recipe_id: str) -> None:
        self._edit(list_id, tuple(id_ for id_ in self.star_list(list_id).recipe_ids if id_ != recipe_id))

    def delete_list(self, list_id: str) -> None:
        self._edit(list_id, (), deleted=True)

    def rename_user(self, user_id: str, name: str) -> None:
        self._names[self.user(user_id).id] = name

    def rename_recipe(self, recipe_id: str, title: str) -> None:
        self._titles[self.recipe(recipe_id).id] = title

    def _edit(self, list_id: str, recipe_ids: tuple[str, ...], deleted: bool = False) -> None:
        owner_id = self.star_list(list_id).owner_id
        self._edited_lists[list_id] = StarList(list_id, owner_id, recipe_ids, datetime.now(UTC), deleted)

    def _random(self, purpose: str, key: int | str) -> Random:
        return Random(f"{self.seed}/{purpose}/{key}")

    def _make_recipe(self, number: int) -> Recipe:
        place, taste = divmod(number % self._town_recipes, len(menu.TASTES))
        dishes = menu.MENU[menu.TASTES[taste]]
        dish = dishes[place % len(dishes)]
        random = self._random("recipe", number)
        titles = menu.chinese_title(dish, random), menu.english_title(dish, random)
        author_id = id_of(random.randrange(self.user_count))
        random = self._random("details", number)
        minutes = dish.minutes + random.choice((0, 0, 5, 10))
        tags = menu.tags(dish, minutes, random)
        # Every recipe is older than every review.
        return Recipe(id_of(number), *titles, dish, author_id, minutes, tags, _some_time(random) - _HISTORY)

    def _make_lists(self, user: int) -> list[StarList]:
        random = self._random("lists", user)
        lists = []
        for slot, size in enumerate(self._list_sizes(user, random)):
            recipe_ids = self._pick_recipes(user, size or 0, random)
            list_id = id_of(user * LISTS_PER_USER + slot)
            lists.append(StarList(list_id, id_of(user), recipe_ids, _some_time(random), deleted=size is None))
        return lists

    def _list_sizes(self, user: int, random: Random) -> list[int | None]:
        """None is a deleted list. The odd cases go by number, so that ten users are enough to meet all."""
        if self._list_size is not None:
            return [min(self._list_size, self._town_recipes)]
        sizes = [random.randint(6, 18), random.randint(2, 8), random.randint(1, 5)]
        cases: dict[int, list[int | None]] = {
            0: [random.randint(25, 45)],
            1: [*sizes[:2]],
            4: [sizes[0], 0],
            5: [*sizes],
            7: [sizes[0], None],
        }
        # Eleven shares no factor with the number of tastes, so each taste meets every case.
        return [size and min(size, self._town_recipes // 2) for size in cases.get(user % 11, [sizes[0]])]

    def _pick_recipes(self, user: int, count: int, random: Random) -> tuple[str, ...]:
        tastes = len(menu.TASTES)
        first = user // TOWN_USERS * self._town_recipes
        picked: dict[int, None] = {}
        while len(picked) < count:
            taste = user % tastes if random.random() < _OWN_TASTE_SHARE else random.randrange(tastes)
            # The power makes a few recipes popular and leaves a long tail.
            place = int(random.random() ** 1.6 * self._town_recipes / tastes)
            picked[first + (place * tastes + taste) % self._town_recipes] = None
        return tuple(map(id_of, picked))

    def _index_town(self, town: int) -> dict[str, list[StarList]]:
        holders: dict[str, list[StarList]] = {}
        for user in range(town * TOWN_USERS, min((town + 1) * TOWN_USERS, self.user_count)):
            for found in self._first_lists(user):
                for recipe_id in found.recipe_ids:
                    holders.setdefault(recipe_id, []).append(found)
        return holders


def _some_time(random: Random) -> datetime:
    return _EPOCH + timedelta(seconds=random.randrange(_HISTORY.days * 86_400))
