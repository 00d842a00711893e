"""`status` on both databases with 2.5 million stars and 10 million pages, and the move between them."""

from benchmarks import data, harness
from benchmarks.crawl_frontier import fill
from foodchi.db import schema, sites

PAGES = 10_000_000
TRIES = 5


def measure(name: str, *arguments: object, tries: int = 1) -> dict[str, object]:
    timings = sorted((harness.foodchi(*arguments) for _ in range(tries)), key=lambda each: each.seconds)
    median = timings[tries // 2]
    return {"command": name, "seconds": median.seconds, "CPU": median.cpu_seconds, "peak MB": median.peak_mb}


def main() -> None:
    scale = harness.options(__doc__).parse_args().scale
    with harness.scratch() as folder, harness.postgres_database() as postgres:
        sqlite = folder / "foodchi.db"
        data.load(sqlite, data.report_files(folder, scale))
        harness.foodchi("train", "--model", "ease", "--db", sqlite)
        with schema.open_for_writing(str(sqlite)) as database:
            with database.read() as connection:
                site = sites.one(connection, None)
            fill(database, site, int(PAGES * scale))
        rows = [
            measure("status, SQLite", "status", "--db", sqlite, tries=TRIES),
            measure("copy to PostgreSQL", "copy", postgres, "--db", sqlite),
            measure("status, PostgreSQL", "status", "--db", postgres, tries=TRIES),
        ]
    harness.report(f"{int(data.REPORT_STARS * scale):,} stars and {int(PAGES * scale):,} pages", rows)


if __name__ == "__main__":
    main()
