"""The dishes that have a settled name: the shipped ones, and the user's own laid over them."""

import csv
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from foodchi.etl.dishes.text import fold
from foodchi.etl.dishes.vocabulary import DATA


class Entry(NamedTuple):
    """A dish. It may have a name in one language only."""

    name_zh: str | None
    name_en: str | None
    aliases: tuple[str, ...] = ()
    """In either language."""
    family: str | None = None
    base: str | None = None
    """The name of its base dish, where that does not follow from its own name."""

    @property
    def names(self) -> list[str]:
        return [name for name in (self.name_zh, self.name_en) if name]

    def name_in(self, language: str) -> str:
        return (self.name_zh if language == "zh" else self.name_en) or self.names[0]


@cache
def shipped() -> tuple[Entry, ...]:
    entries = []
    for path in sorted((DATA / "dishes").glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                aliases = filter(None, f"{row['aliases']}|{row['aliases_en']}".split("|"))
                entries.append(
                    Entry(
                        row["name"] or None,
                        row["name_en"],
                        tuple(aliases),
                        row["family"],
                        row.get("base") or None,
                    )
                )
    return tuple(entries)


def combined(own: Sequence[Entry]) -> list[Entry]:
    """The user's entries, then the shipped ones. Where two claim a spelling, the earlier has it.

    An entry that lists a shipped dish's name takes that dish over, with all its aliases.
    """
    if not own:
        return list(shipped())
    by_name = {name: entry for entry in shipped() for name in entry.names}
    entries, taken = [], set()
    for entry in own:
        # Sharing only the English name does not make two Chinese dishes one.
        for spelling in (entry.names[0], *entry.aliases):
            if (old := by_name.get(fold(spelling))) and old not in taken:
                taken.add(old)
                entry = Entry(
                    entry.name_zh or old.name_zh,
                    entry.name_en or old.name_en,
                    (*entry.aliases, *old.names, *old.aliases),
                    entry.family or old.family,
                )
        entries.append(entry)
    return entries + [entry for entry in shipped() if entry not in taken]
