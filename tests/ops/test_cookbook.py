"""Runs every query in docs/sql-cookbook.md."""

import re
from pathlib import Path

from tests.ops.helpers import add_run, crawl_flags
from tests.support import query

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "sql-cookbook.md").read_text()
QUERIES = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)


def test_every_query_answers_on_the_practice_sites_data(cli, database, start_practice):
    site, at = start_practice(users=24, recipes=120, list_size=12), ("--db", database.target)
    for model in ("popular", "ease"):
        cli("crawl", "demo", *crawl_flags(site), "--refresh-after", "0s", *at)
        cli("etl", *at)
        cli("train", "--model", model, "--top", "10", *at)
        first_list = next(site.world.lists())
        site.world.add_star(
            first_list.id, min({star[1] for star in site.world.stars()} - {*first_list.recipe_ids})
        )
    add_run(database, "crawl", "failed", 60)

    assert len(QUERIES) >= 12
    assert [sql for sql in QUERIES if not query(database, sql)] == []
