"""`export` of 4 million list rows beside the routine retrain that wrote them, at report scale."""

from contextlib import ExitStack

from benchmarks import data, harness

ENDINGS = ("csv", "parquet", "jsonl")


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--postgres", action="store_true", help="use PostgreSQL, not SQLite")
    arguments = parser.parse_args()
    with harness.scratch() as folder, ExitStack() as stack:
        target = stack.enter_context(harness.postgres_database()) if arguments.postgres else folder / "a.db"
        data.load(target, data.report_files(folder, arguments.scale))
        train = ("train", "--level", "dish", "--db", target)
        harness.foodchi(*train)
        timings = {"a routine train": harness.foodchi(*train)}
        for ending in ENDINGS:
            file = folder / f"lists.{ending}"
            timings[f"export to {ending}"] = harness.foodchi(
                "export", "recommendations", file, "--db", target
            )
    rows = [
        {"work": work, "seconds": each.seconds, "peak MB": each.peak_mb} for work, each in timings.items()
    ]
    harness.report("Export beside training", rows)


if __name__ == "__main__":
    main()
