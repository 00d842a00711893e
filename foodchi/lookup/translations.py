"""A dish's name in its other language, and its pinyin."""

import sqlalchemy as sa

from foodchi.etl.dishes import dictionary
from foodchi.etl.dishes.pinyin import pinyin
from foodchi.etl.dishes.stored import own_entries
from foodchi.lookup.dishes import Dish


class Translations:
    """The database holds these for a Chinese dish. For an English one they come from the dictionary."""

    def __init__(self, connection: sa.Connection) -> None:
        entries = reversed(dictionary.combined(own_entries(connection)))
        self._chinese = {entry.name_en: entry.name_zh for entry in entries}

    def __call__(self, dish: Dish) -> tuple[str, str]:
        """Either is empty if unknown."""
        if dish.name_en not in (None, dish.name):
            return dish.name_en or "", dish.pinyin or ""
        if chinese := self._chinese.get(dish.name):
            return chinese, pinyin(chinese)
        return "", dish.pinyin or ""
