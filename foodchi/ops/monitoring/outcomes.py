"""Judges runs by what they achieved. A process that ends cleanly may still have missed what it was for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from foodchi.db.runs import KILLED
from foodchi.ops.monitoring import problems
from foodchi.ops.monitoring.history import PastRun, overlapping
from foodchi.ops.monitoring.problems import Problem
from foodchi.wording import counted

# Every site has a few broken pages, and every export a few bad rows.
MIN_MISSED = 3
MAX_MISSED_SHARE = 0.05
"""Of all the essential pages of a site, or of the rows of an import."""
# One bad night hardly moves that share on a large site, so the night is also judged by itself.
MIN_MISSED_IN_ONE_CRAWL = 50
MAX_MISSED_SHARE_IN_ONE_CRAWL = 0.2
MAX_FORBIDDEN_SHARE = 0.2


def judge(run: PastRun) -> Problem | None:
    """What went wrong in this run, if anything. Ctrl-C is no problem, since someone chose it."""
    if run.status == "running" or was_cancelled(run):
        return None
    if run.status != "ok":
        # `reason` is the detail without the job's own advice, which would come on top of the problem's fix.
        detail = run.fact("reason") or run.detail or ""
        return problems.of_run(run, "killed" if run.detail == KILLED else run.fact("cause"), detail)
    shortfall = _SHORTFALLS[run.job](run) if run.job in _SHORTFALLS else None
    return problems.of_run(run, *shortfall) if shortfall else None


def went_well(run: PastRun) -> bool:
    return run.status == "ok" and judge(run) is None


def was_cancelled(run: PastRun) -> bool:
    return run.fact("cause") == "interrupted" and not run.fact("signal")


def open_problem(history: Sequence[PastRun]) -> Problem | None:
    """The latest problem that no run has resolved, dated from when it first appeared."""
    judged = [(run, judge(run)) for run in reversed(history)]
    sound = [run for run, problem in judged if not problem and run.status in ("ok", "running")]
    unresolved = [
        problem
        for run, problem in judged
        if problem and not any(_resolves(other, run, problem) for other in sound)
    ]
    if not unresolved:
        return None
    latest = max(unresolved, key=lambda problem: problem.since)
    return replace(latest, since=min(each.since for each in unresolved if each.title == latest.title))


def streak_without_data(history: Sequence[PastRun], limit: int) -> Problem | None:
    """Whether `limit` crawls or imports in a row should have brought data, and brought none."""
    streak: list[PastRun] = []
    for group in overlapping(history):
        last = max(group, key=lambda run: run.end)
        if all(run.status == "ok" for run in group):
            streak = [*streak, last] if all(map(_brought_no_data, group)) else []
        elif any(run.fact("new_stars") for run in group):
            streak = []
    if not 0 < limit <= len(streak):
        return None
    if streak[0].job == "import":
        return problems.of_run(streak[0], "empty", f"The last {counted(len(streak), 'import')} read no rows.")
    detail = f"The last {counted(len(streak), 'crawl')} found nothing new, though pages are still unread."
    return problems.of_run(streak[0], "no-new-stars", detail)


def training_without_lists(trainings: Sequence[PastRun], loads: Sequence[PastRun]) -> Problem | None:
    """For a site with stars and no lists: whether the last training had those stars and made nothing."""
    brought_stars = (
        run for run in loads if run.status == "running" or run.fact("new_stars") or run.fact("stars")
    )
    first_stars_at = min((run.end for run in brought_stars), default=0)
    done = [run for run in trainings if run.status == "ok" and run.started_at >= first_stars_at]
    if not done or set(_levels(done[-1]).values()) != {"skipped"}:
        return None
    return problems.of_run(done[-1], "untrainable", done[-1].detail or "")


def _brought_no_data(run: PastRun) -> bool:
    if run.job == "import":
        return bool(run.fact("rows") == 0)
    # A site that is fully read may have nothing new for weeks.
    return bool(_essential(run)["unread"]) and not (run.fact("new_stars") or run.fact("new_recipes"))


def _resolves(other: PastRun, run: PastRun, problem: Problem) -> bool:
    """Whether `other`, which went well or is still running, ends the problem of `run`."""
    if other.end <= run.end:
        return False
    if problem.kind == "interrupted":
        return True  # Some machine has carried the work on.
    if problem.kind == "map":
        # A training that leaves the dish lists as they are draws no map.
        return _levels(other).get("dish") == "published"
    # A success on another machine at the same time must not hide that this machine fails.
    return other.status == "ok" and (run.status == "ok" or other.started_at >= run.end)


def _crawl_shortfall(run: PastRun) -> tuple[str, str] | None:
    pages = _essential(run)
    missed = pages["blocked"] + pages["failed"]
    tried = missed + pages["done"]
    site_is_failing = missed >= MIN_MISSED and missed > MAX_MISSED_SHARE * tried
    night_was_bad = missed >= max(
        MIN_MISSED_IN_ONE_CRAWL, MAX_MISSED_SHARE_IN_ONE_CRAWL * (missed + pages["read"])
    )
    if site_is_failing or night_was_bad:
        share = f"Of {tried:,} pages that hold stars or lead to them, {missed:,}"
        if pages["blocked"] > pages["failed"]:
            return "blocked", f"{share} were blocked."
        example = f", such as {run.fact('sample_error')}" if run.fact("sample_error") else ""
        return "errors", f"{share} gave errors{example}."
    # Most sites forbid many pages, such as searches, so only those that used to be read count.
    forbidden = pages["newly_disallowed"]
    if forbidden >= MIN_MISSED and forbidden > MAX_FORBIDDEN_SHARE * (forbidden + tried):
        return "robots", f"It now forbids {forbidden:,} pages that earlier crawls read."
    if run.fact("ended") == "max-time" and not run.fact("pages") and pages["unread"]:
        return "stalled", f"Its time ran out before it read one page, with {pages['unread']:,} waiting."
    return None


def _import_shortfall(run: PastRun) -> tuple[str, str] | None:
    rows, bad = run.fact("rows") or 0, run.fact("bad_rows") or 0
    if rows and (bad == rows or (bad >= MIN_MISSED and bad > MAX_MISSED_SHARE * rows)):
        where = f" They are in {' and '.join(run.fact('rejects'))}." if run.fact("rejects") else ""
        return "bad-rows", f"It skipped {bad:,} of {counted(rows, 'row')} as bad.{where}"
    return None


def _train_shortfall(run: PastRun) -> tuple[str, str] | None:
    return ("map", str(run.fact("map_error"))) if run.fact("map_error") else None


_SHORTFALLS = {"crawl": _crawl_shortfall, "import": _import_shortfall, "train": _train_shortfall}


def _essential(run: PastRun) -> Counter[str]:
    """The crawl's counts of the pages that hold stars or lead to them."""
    return Counter(run.fact("essential") or {})


def _levels(run: PastRun) -> dict[str, str]:
    return {level: outcome["status"] for level, outcome in (run.fact("levels") or {}).items()}
