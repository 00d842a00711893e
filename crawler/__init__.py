"""Crawls recipe sites into the database.

The command's process   crawl -> crew (on forks), watch (with layout), ending
Each worker process     worker -> spider, which passes work between its two sides:
    the site's          courier -> pool, proxies, robots, download, reading -> sites/
    the database's      ledger -> leasing, politeness, revisits, scouting, figures, and
                        storing -> records, passes, removals; all within one locked frontier

`outcomes` and `reports` hold what these hand to one another. `check` is a second spider, with no database.
"""
