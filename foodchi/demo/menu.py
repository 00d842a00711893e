"""The dishes that the practice world cooks, by taste, and the noisy titles that its cooks give them."""

import csv
import re
from dataclasses import dataclass
from importlib.resources import files
from random import Random
from typing import NamedTuple


@dataclass(frozen=True)
class Dish:
    taste: str
    chinese: str
    english: str
    chinese_ingredients: tuple[str, ...]
    english_ingredients: tuple[str, ...]
    minutes: int


class Tag(NamedTuple):
    chinese: str
    english: str


def _read_menu() -> dict[str, list[Dish]]:
    lines = files("foodchi.demo").joinpath("data/menu.tsv").read_text(encoding="utf-8").splitlines()
    menu: dict[str, list[Dish]] = {}
    for taste, chinese, english, in_chinese, in_english, minutes in csv.reader(lines[1:], delimiter="\t"):
        ingredients = tuple(in_chinese.split("|")), tuple(in_english.split("|"))
        dish = Dish(taste, chinese, english, *ingredients, int(minutes))
        menu.setdefault(taste, []).append(dish)
    return menu


MENU = _read_menu()
"""Each taste's dishes, the best loved first."""
TASTES = tuple(MENU)

_CHINESE_PATTERNS = (
    "家常{}", "自制{}", "懒人版{}", "超简单的{}", "零失败{}", "妈妈的{}", "{}的做法", "{}（附详细步骤）",
    "【新手必学】{}", "{}【两人份】", "‼️好吃到舔盘〰️{}✅一次成功", "{}😋", "🔥{}🔥全家都爱吃", "#周末下厨#{}",
    "{}～少油版", "比饭店还好吃的{}！！", "外婆教我的{}，吃一次就忘不了", "{} by 小灶台", "今日份｜{}",
    "「{}」保姆级教程", "{}2.0", "复刻小时候的味道——{}", "{}&我的小窍门", "正宗 {}", "{}<私房配方>",
)  # fmt: skip
_ENGLISH_PATTERNS = (
    "Easy {}", "The Best {}", "Grandma's {}", "{} (Low Fat)", "Quick & Easy {}", "{} for Two", "{} II",
    "My Favorite {}!!", "Copycat Restaurant {}", 'World\'s "Simplest" {}', "Homemade {} - No Fail",
)  # fmt: skip
_CHINESE_DIARY = ("我的早餐日记", "随手记", "周三吃什么", "厨房小白的第一次", "一周便当合集")
_ENGLISH_DIARY = ("Tuesday Surprise", "Kitchen Notes", "What We Had Last Night")
_DIARY_SHARE = 0.03
_PLAIN_SHARE = 0.35


def chinese_title(dish: Dish, random: Random) -> str:
    return _title(dish.chinese, _CHINESE_PATTERNS, _CHINESE_DIARY, random)


def english_title(dish: Dish, random: Random) -> str:
    return _title(dish.english, _ENGLISH_PATTERNS, _ENGLISH_DIARY, random)


def _title(name: str, patterns: tuple[str, ...], diary: tuple[str, ...], random: Random) -> str:
    """The bare name, the name dressed up, or now and then a title that names no dish at all."""
    draw = random.random()
    if draw < _DIARY_SHARE:
        return random.choice(diary)
    return name if draw < _PLAIN_SHARE else random.choice(patterns).format(name)


_TASTE_TAGS = {
    "Sichuan food": Tag("川菜", "Sichuan"),
    "baking": Tag("烘焙", "Baking"),
    "seafood": Tag("海鲜", "Seafood"),
    "vegetables": Tag("时蔬", "Vegetables"),
    "soups": Tag("汤羹", "Soup"),
    "noodles and dumplings": Tag("面食", "Noodles and Dumplings"),
}
_OCCASIONS = (Tag("家常菜", "Everyday"), Tag("宴客菜", "Dinner Party"), Tag("便当", "Lunch Box"))
_QUICK = Tag("快手菜", "Quick")
_MAX_QUICK_MINUTES = 20


def tags(dish: Dish, minutes: int, random: Random) -> tuple[Tag, ...]:
    usual = _TASTE_TAGS[dish.taste], random.choice(_OCCASIONS)
    return (*usual, _QUICK) if minutes <= _MAX_QUICK_MINUTES else usual


# The first pattern that matches an ingredient gives its amount.
_AMOUNTS = (
    (r"salt$|(sichuan|black|white) pepper|yeast|powder|cinnamon|vanilla|saffron|flakes", "1 teaspoon {}"),
    (r"garlic", "3 cloves {}, minced"),
    (
        r"sauce|paste|vinegar|oil|sugar|wine|starch|ketchup|seeds|ginger|miso|cocoa|lard|tea$",
        "2 tablespoons {}",
    ),
    (r"^eggs|yolks|whites|chilies|scallions|leeks|bay leaves|star anise|dates", "3 {}"),
    (r"^(onion|lemon|cucumber|egg white)$", "1 {}"),
    (r"flour|milk|cream$|rice$|millet|yogurt|coffee", "1 1/2 cups {}"),
    (r"butter|nuts|cilantro|dried|berries|pickled|preserved|peel|perilla|seaweed", "1/4 cup {}"),
    (r"pork|beef|chicken|duck|lamb|fish|carp|shrimp|prawns|salmon|cod|bass", "1 lb {}"),
)


def ingredient_line(name: str) -> str:
    """An English ingredient as an author would write it, with its amount."""
    return next((line for pattern, line in _AMOUNTS if re.search(pattern, name)), "8 ounces {}").format(name)


_HANDLE_STARTS = ("爱吃的", "慢炖", "半勺", "深夜", "一颗", "hungry_", "tiny_", "midnight_")
_HANDLE_ENDS = ("汤圆", "小锅铲", "柚子🍊", "饭团", "土豆", "whisk", "wok", "ladle")


def handle(random: Random) -> str:
    """A display name. There are few, so they repeat, as on the real sites."""
    return random.choice(_HANDLE_STARTS) + random.choice(_HANDLE_ENDS)
