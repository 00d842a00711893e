"""Finds an ingredient in a recipe's text, however it is written. In doubt, it counts as found."""

import re
from functools import lru_cache

from foodchi.etl.dishes.spellings import spellings
from foodchi.etl.dishes.text import fold

# What people mean by a general word, beyond its synonyms.
_KINDS = {
    "nut 坚果": "almond cashew chestnut hazelnut macadamia peanut pecan pistachio walnut praline marzipan",
    "dairy 奶制品 乳制品": "milk butter cream cheese yogurt ghee cheddar mozzarella parmesan ricotta feta",
    "cheese 芝士 奶酪": "cheddar mozzarella parmesan parmigiano ricotta feta mascarpone gruyere brie",
    "meat 肉": "pork beef lamb veal steak chicken turkey duck",
    "pork 猪肉": "bacon ham lard pancetta pepperoni prosciutto salami sausage chorizo 排骨 腊肉 腊肠",
    "fish 鱼": "anchovy bass catfish cod haddock halibut mackerel salmon sardine snapper tilapia trout tuna",
    "shellfish": "clam crab crayfish lobster mussel oyster scallop shrimp",
    "seafood 海鲜": "fish shellfish squid octopus",
}

# A word also counts inside a longer one (walnut, buttermilk, 花生油), except inside these.
_LOOKALIKES = {
    "apple": "pineapple",
    "butter": "butternut|butterfl",
    "corn": "peppercorn|acorn|corned|cornish",
    "egg": "eggplant|veggie|reggiano",
    "ham": "graham|hamburger|champagne|chamel",
    "lard": "collard",
    "nut": "nutmeg|butternut|doughnut|donut|minute|nutriti",
    "oat": "goat|coat|boat|float",
    "oil": "boil|broil|foil",
    "pea": "peach|pear|peanut",
    "rice": "licorice|liquorice",
    "rum": "crumb|drum|crump",
    "牛": "牛奶|牛乳|牛油果|牛蒡|牛蛙|牛肝菌|牛轧",
    "米": "玉米|花生米|虾米|海米|小米辣|小米椒|提拉米苏",
    "鱼": "鱼香|鱼腥草",
    "鸡": "鸡蛋|鸡腿菇|鸡毛菜",
    # On its own it means pork. Other meats are found by their own names.
    "肉": "[牛羊鸡鸭鱼虾蟹果]肉|肉桂|肉豆蔻",
}


class Ingredient:
    def __init__(self, typed: str) -> None:
        typed = plain(typed).strip()
        # A synonym must end its word, or beef's "mince" would find minced garlic.
        patterns = {word: _any_number(word) + "(?:e?s)?(?![a-z])" * word.isascii() for word in _words(typed)}
        patterns[_singular(typed)] = _any_number(_singular(typed))
        self._anywhere = re.compile("|".join(patterns.values()))
        self._patterns = [(re.compile(pattern), _LOOKALIKES.get(word)) for word, pattern in patterns.items()]

    def is_in(self, text: str) -> bool:
        """`text` has been through `plain`."""
        return bool(self._anywhere.search(text)) and any(
            pattern.search(re.sub(lookalikes, "|", text) if lookalikes else text)
            for pattern, lookalikes in self._patterns
        )


named = lru_cache(256)(Ingredient)


def plain(text: str) -> str:
    # `fold` reads only the start of a long text, so it gets a piece at a time.
    folded = text.lower() if text.isascii() else re.sub(r"\S{1,100}", lambda piece: fold(piece[0]), text)
    return re.sub(r"[\s-]+", " ", folded)


def _words(name: str) -> set[str]:
    """Its synonyms and translations, and those of its kinds."""
    found = {_singular(plain(word)) for word in spellings(name) | spellings(_singular(name))}
    for general, kinds in _KINDS.items():
        if _singular(name) in general.split():
            found = found.union(*map(_words, kinds.split()))
    return found - {""}


def _singular(word: str) -> str:
    """Near enough: "cookies" gives "cooky", which `_any_number` finds in both numbers."""
    word = re.sub("(?<=[a-z]{2})ies$", "y", word)
    return re.sub("((?<=o|x)|(?<=ch|sh))es$|(?<=[a-z]{2}[^su])s$", "", word)


def _any_number(singular: str) -> str:
    return re.sub("(?<=[a-z]{2})y$", "(?:y|ie)", re.escape(singular))
