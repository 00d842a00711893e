"""The dishes that the practice world cooks, by taste, and the noisy titles that its cooks give them."""

import csv
from dataclasses import dataclass
from importlib.resources import files
from random import Random


@dataclass(frozen=True)
class Dish:
    taste: str
    chinese: str
    english: str
    chinese_ingredients: tuple[str, ...]
    english_ingredients: tuple[str, ...]


def _read_menu() -> dict[str, list[Dish]]:
    lines = files("foodchi.demo").joinpath("data/menu.tsv").read_text(encoding="utf-8").splitlines()
    menu: dict[str, list[Dish]] = {}
    for taste, chinese, english, in_chinese, in_english in csv.reader(lines[1:], delimiter="\t"):
        dish = Dish(taste, chinese, english, tuple(in_chinese.split("|")), tuple(in_english.split("|")))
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


_HANDLE_STARTS = ("爱吃的", "慢炖", "半勺", "深夜", "一颗", "hungry_", "tiny_", "midnight_")
_HANDLE_ENDS = ("汤圆", "小锅铲", "柚子🍊", "饭团", "土豆", "whisk", "wok", "ladle")


def handle(random: Random) -> str:
    """A display name. There are few, so they repeat, as on the real sites."""
    return random.choice(_HANDLE_STARTS) + random.choice(_HANDLE_ENDS)
