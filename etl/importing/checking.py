"""Checks every row of a source, passing on the good ones and reporting the bad."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foodchi import progress
from foodchi.db.writing.stars import StarState
from foodchi.errors import BadInputError
from foodchi.etl.importing import details, events, inspection, values
from foodchi.etl.importing.chunks import BadRow, Chunk
from foodchi.etl.importing.dates import DateReader
from foodchi.etl.importing.ratings import RatingScale
from foodchi.etl.importing.rejects import Rejects
from foodchi.etl.importing.roles import Roles
from foodchi.etl.importing.settings import ImportSettings
from foodchi.etl.importing.sources import ImportSource, OnProgress

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|合计|总计):?", re.IGNORECASE)
_YEAR = 365 * 86400
# A recipe is worth having without these, so a value that cannot be read is only counted.
_OPTIONAL = ("minutes", "published")


@dataclass(frozen=True)
class Table:
    """A source, and how to read it."""

    source: ImportSource
    roles: Roles
    has_header: bool = True

    def chunks(self, on_progress: OnProgress = lambda share: None) -> Iterator[Chunk]:
        return self.source.read(self.roles.is_header if self.has_header else None, on_progress)

    def check_header(self) -> None:
        self.roles.find(next((chunk.header for chunk in self.chunks()), []), self.source.name)


@dataclass
class Findings:
    """What one pass over a source has found so far."""

    header: list[str] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)
    rows: int = 0
    ignored_rows: int = 0
    forgotten_rows: int = 0
    broken_rows: int = 0
    ratings: Counter[float] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)
    """For each optional role, how many values could not be read."""
    spared: list[dict[str, str]] = field(default_factory=list)
    """The ids in bad rows, which a snapshot must not take for missing."""


class Checker:
    """One pass over a source. Until there is a `reading`, any number passes for a rating."""

    def __init__(
        self,
        table: Table,
        settings: ImportSettings,
        rejects: Rejects,
        is_forgotten: Callable[[str], bool],
        reading: RatingScale | None = None,
    ) -> None:
        self.found = Findings()
        self._table = table
        self._name = table.source.name
        self._settings = settings
        self._rejects = rejects
        self._is_forgotten = is_forgotten
        self._reading = reading
        self._sites: set[str] = set()
        self._meanings = {events.word(word): meaning for word, meaning in settings.events.items()}
        self._dates = {
            role: DateReader(settings.date_order, partial(self._whole_column, role), self._name)
            for role in ("date", "published")
        }

    def good_rows(self) -> Iterator[pa.Table]:
        """Tables with a typed column for each role. Events and deletions become `state` or `available`."""
        with progress.task(f"Checking {self._name}", total=1) as task:
            settled: list[str] | None = None
            for chunk in self._table.chunks(task.update):
                header = self.found.header = chunk.header
                if header != settled:
                    self.found.positions = self._table.roles.find(header, self._name)
                if len(chunk.rows):
                    self._inspect(chunk, is_new=header != settled)
                    settled = header
                if len(rows := self._check(chunk)):
                    yield rows
                task.update(note=f"{self.found.rows:,} rows")
            if not self.found.header:
                raise BadInputError(f"{self._name} is empty.")

    def _inspect(self, chunk: Chunk, *, is_new: bool) -> None:
        sample, roles = inspection.Sample(chunk), self._table.roles
        if is_new:
            self.found.positions = inspection.settle(self.found.positions, roles, sample, self._name)
        # A sorted source may show its other kinds of value only later.
        if is_new or len(chunk.rows) >= inspection.SAMPLE_ROWS:
            inspection.refuse_unused(self.found.positions, roles, sample, self._name)

    def _check(self, chunk: Chunk) -> pa.Table:
        texts = {role: chunk.text(position) for role, position in self.found.positions.items()}
        keep = ~_is_filler(chunk, texts, self._table.has_header)
        self.found.rows += int(keep.sum()) + len(chunk.broken)
        if "site" in texts:
            self._refuse_mixed_sites(texts.pop("site").filter(keep))
        parsed = {role: self._parse(role, column, keep) for role, column in texts.items()}
        if "event" in parsed:
            is_ignored = keep & np.asarray(pc.equal(parsed["event"].values, events.IGNORED).fill_null(False))
            self.found.ignored_rows += int(is_ignored.sum())
            keep &= ~is_ignored

        problems: dict[int, str] = {}
        for role, column in reversed(parsed.items()):
            of_role = {row: f"the {role} {problem}" for row, problem in column.problems.items() if keep[row]}
            if role not in _OPTIONAL:
                problems |= of_role
            elif of_role:
                self.found.unread[self.found.header[self.found.positions[role]]] += len(of_role)
        if keep.any() and _is_totals_row(texts, last := int(np.flatnonzero(keep)[-1])):
            problems[last] = "this looks like a row of totals"
        for row in np.flatnonzero(keep & chunk.rows.index.isin(chunk.lone_lines)).tolist():
            problems[row] = f"there is only one value under {len(chunk.header)} names"
        self._reject(chunk, problems, parsed)
        keep[list(problems)] = False

        rows = pa.table(self._with_states({role: column.values for role, column in parsed.items()}))
        rows = rows if keep.all() else rows.filter(keep)
        if "rating" in rows.column_names:
            counts = rows["rating"].drop_null().value_counts().flatten()
            self.found.ratings.update(dict(zip(*(part.to_pylist() for part in counts), strict=True)))
        return rows

    def _parse(self, role: str, column: pa.Array, keep: NDArray[np.bool_]) -> values.Parsed:
        match role:
            case "user" | "recipe":
                return values.parse_ids(column)
            case "liked":
                return values.parse_each(column, values.parse_rating, pa.float64())
            case "rating":
                return values.parse_each(column, self._parse_rating, pa.float64())
            case "date":
                return self._dates[role].read(column)
            case "published":
                return self._dates[role].read(column, max_seconds_ahead=_YEAR)
            case "event":
                self._refuse_unknown_events(column.filter(keep))
                return values.parse_each(column, self._parse_event, pa.int8())
            case "deleted":
                return values.parse_each(column, _parse_deleted, pa.bool_())
            case _:
                return details.parse(role, column)

    def _with_states(self, columns: dict[str, Any]) -> dict[str, Any]:
        deleted = columns.pop("deleted", None)
        if "event" in columns:
            columns["state"] = columns.pop("event")
        if "liked" in columns:
            # A rating says more than the flag, which the `stars` view derives from it.
            is_unrated = pc.is_null(columns["rating"]) if "rating" in columns else True
            is_disliked = pc.and_(pc.less_equal(columns.pop("liked"), 0).fill_null(False), is_unrated)
            _set_state(columns, is_disliked, StarState.DISLIKED)
        if deleted is not None and self._table.roles.of_stars:
            _set_state(columns, deleted, StarState.REMOVED)
        elif deleted is not None:
            columns["available"] = pc.if_else(deleted, False, columns.get("available", True))
        return columns

    def _reject(self, chunk: Chunk, problems: dict[int, str], parsed: dict[str, values.Parsed]) -> None:
        bad_rows = [(row, False) for row in chunk.broken]
        self.found.broken_rows += len(chunk.broken)
        header, places = chunk.header, sorted(problems)
        for place, cells in zip(places, chunk.cells(places) if places else [], strict=True):
            ids = {
                role: parsed[role].values[place].as_py()
                for role in self._table.roles.required
                if place not in parsed[role].problems
            }
            if "user" in ids and self._is_forgotten(ids["user"]):
                self.found.forgotten_rows += 1
                continue
            if self._settings.snapshot and len(ids) == len(self._table.roles.required):
                self.found.spared.append(ids)
            row = BadRow(int(chunk.rows.index[place]), problems[place], dict(zip(header, cells, strict=True)))
            bad_rows.append((row, "user" in ids))
        for row, user_is_known in sorted(bad_rows, key=lambda pair: pair[0].line):
            self._rejects.add(row, user_is_known=user_is_known)

    def _parse_rating(self, text: str) -> float | None:
        rating = values.parse_rating(text)
        if rating is not None and self._reading and (problem := self._reading.problem(rating)):
            raise ValueError(problem)
        return rating

    def _parse_event(self, text: str) -> int:
        if (meaning := self._meanings.get(events.word(text)) or events.usual_meaning(text)) is None:
            raise ValueError("is missing")
        return int(events.STATES[meaning])

    def _refuse_unknown_events(self, column: pa.Array) -> None:
        unknown = [
            text
            for text in column.unique()[:1000].to_pylist()
            if text.lower() not in values.NO_VALUE
            and events.word(text) not in self._meanings
            and not events.usual_meaning(text)
        ]
        if unknown:
            raise BadInputError(
                f"{self._name} has events that foodchi does not know: "
                f"{', '.join(repr(text[:40]) for text in unknown[:10])}. Give each a meaning (like, dislike, "
                f"remove or ignore), as in --events {events.word(unknown[0])[:40]}=ignore."
            )

    def _whole_column(self, role: str) -> Iterator[pa.Array]:
        name = self.found.header[self.found.positions[role]]
        return (
            chunk.text(chunk.header.index(name)) for chunk in self._table.chunks() if name in chunk.header
        )

    def _refuse_mixed_sites(self, column: pa.Array) -> None:
        self._sites.update(filter(None, column.unique().to_pylist()))
        if len(self._sites) > 1:
            raise BadInputError(
                f"{self._name} mixes sites ({', '.join(sorted(self._sites)[:3])}), whose "
                "ids could clash. Split it by site, or add --columns site= to load it as one."
            )


def _set_state(columns: dict[str, Any], where: pa.Array, state: StarState) -> None:
    otherwise = columns.get("state", pa.scalar(StarState.STARRED, pa.int8()))
    columns["state"] = pc.if_else(where, pa.scalar(state, pa.int8()), otherwise)


def _parse_deleted(text: str) -> bool:
    """A flag, or the time of the deletion."""
    if (deleted := values.flag(text)) is not None:
        return deleted
    if text.lower() in values.NO_VALUE or text.startswith("0000-00-00"):
        return False
    if not re.search(r"\d{4}|\d[-/.]\d", text):
        raise ValueError("is neither true, false nor a date")
    return True


def _is_filler(chunk: Chunk, texts: dict[str, pa.Array], has_header: bool) -> NDArray[np.bool_]:
    """Blank rows, and the header again where files were joined end to end."""
    names = [name for each in chunk.header for name in (each, f"\ufeff{each}")] if has_header else []
    fillers = pa.array(["", *names])
    is_filler = pc.is_in(texts["recipe"], fillers)
    if pc.any(is_filler).as_py():
        is_filler = reduce(pc.and_, (pc.is_in(column, fillers) for column in texts.values()))
    return np.asarray(is_filler, dtype=np.bool_)


def _is_totals_row(texts: dict[str, pa.Array], row: int) -> bool:
    return any(_TOTAL.fullmatch(texts[role][row].as_py()) for role in ("user", "recipe") if role in texts)
