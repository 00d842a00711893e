"""What every benchmark shares: options, scratch databases, and the timing of whole processes."""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

FOODCHI = [sys.executable, "-m", "foodchi"]
POSTGRES = os.environ.get("FOODCHI_TEST_POSTGRES")
ROOT = Path(__file__).resolve().parents[1]
REAL_DATA = ROOT.parent / "shared" / "data"


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the largest single process."""
    stdout: str


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=float, default=1.0, help="size, as a multiple of the stated one")
    return parser


def timed(command: Sequence[object], statuses: Sequence[int] = (0,)) -> Timing:
    """Run a process to its end. A failure ends the benchmark, so that it cannot pass for speed."""
    with tempfile.NamedTemporaryFile("r") as usage:
        # Linux starts a child's peak memory at its parent's size, so a small process does the starting.
        launcher = [sys.executable, "-IS", __file__, usage.name, *map(str, command)]
        done = subprocess.run(launcher, capture_output=True, text=True, cwd=ROOT)
        if done.returncode not in statuses:
            raise SystemExit(f"{command} exited with {done.returncode}:\n{done.stderr}")
        seconds, cpu_seconds, peak_mb = map(float, usage.read().split())
    return Timing(seconds, cpu_seconds, peak_mb, done.stdout)


def foodchi(*arguments: object, statuses: Sequence[int] = (0,)) -> Timing:
    return timed([*FOODCHI, *arguments], statuses)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="foodchi-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def postgres_database() -> Iterator[str]:
    """The URL of a new database on the server named by FOODCHI_TEST_POSTGRES."""
    import psycopg
    import sqlalchemy as sa

    if not POSTGRES:
        raise SystemExit(
            "Set FOODCHI_TEST_POSTGRES to the URL of a server on which you may create databases."
        )
    name = f"foodchi_scratch_{secrets.token_hex(6)}"
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        try:
            yield sa.make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def report(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    from foodchi.cli.output import print_table

    print_table(rows, f"\n{title}")
    sys.stdout.flush()


def _launch(usage_file: str, command: Sequence[str]) -> int:
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - started
    Path(usage_file).write_text(f"{seconds} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_launch(sys.argv[1], sys.argv[2:]))
