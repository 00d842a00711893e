from concurrent.futures import ThreadPoolExecutor

import pytest

from foodchi.config import Config
from foodchi.db import schema
from foodchi.db.engine import Database
from foodchi.ops.monitoring.monitor import Monitor
from foodchi.ops.scheduling import ticks
from tests.ops.helpers import (
    SECRET,
    STARS,
    add_run,
    claim_tick,
    free_port,
    serving_webhook,
    sign_in,
    wait_for,
    write_config,
)
from tests.support import add_stars, query


def monitor_of(database, *urls, **alerts):
    return Monitor(database, Config(alerts={"urls": list(urls), **alerts}))


def test_an_incident_and_its_end_are_each_told_once_by_mail_and_webhook(database, webhook, mailbox):
    monitors = [monitor_of(database, mailbox.url, webhook.url) for _ in range(2)]

    def check_on_two_machines():
        with ThreadPoolExecutor() as pool:
            list(pool.map(Monitor.check, monitors))

    check_on_two_machines()
    for ago in (300, 200):
        add_run(database, "crawl", "stopped", ago, detail="A captcha, 滑动验证 <b>.", cause="blocked")
        check_on_two_machines()
    add_run(database, "crawl", "ok", 100, new_stars=5)
    check_on_two_machines()
    check_on_two_machines()

    told = ["demo is blocking the crawl", "Resolved: demo is blocking the crawl"]
    assert webhook.titles == told
    assert [alert["type"] for alert in webhook.alerts] == ["failure", "success"]
    assert [mail["Subject"] for mail in mailbox.mails] == [f"foodchi: {title}" for title in told]
    text = mailbox.mails[0].get_body(["plain"]).get_content()
    assert "滑动验证" in text and "What to do: Leave the site alone" in text
    assert mailbox.mails[0].get_body(["html"]) is None


def test_one_trouble_turning_into_another_is_no_recovery(database, webhook):
    monitor = monitor_of(database, webhook.url)
    for ago, cause in ((300, "proxies"), (200, "layout"), (100, "proxies")):
        add_run(database, "crawl", "stopped", ago, cause=cause)
        monitor.check()
    assert webhook.titles == ["No proxy reaches demo", "The layout of demo has changed"]


def test_fruitless_crawls_and_stale_lists_are_told(database, webhook):
    add_stars(database, STARS, site="demo")
    for days in (3, 2, 1):
        add_run(database, "crawl", "ok", days * 86400, new_stars=0, essential={"unread": 90})
    monitor_of(database, webhook.url).check()
    assert webhook.titles == ["Crawls of demo bring no new stars", "The lists of demo are stale"]


def test_a_failure_is_told_only_once_its_retries_are_spent(database, webhook):
    monitor = monitor_of(database, webhook.url)
    sign_in(database, train="0 6 * * *")
    claim_tick(database, "train demo", 1, "a scheduler")
    add_run(database, "etl", "failed", 0)
    add_run(database, "etl", "failed", 0, site="other")
    monitor.check()
    assert webhook.titles == ["The etl job for other failed"]
    ticks.finish(database, "train demo", 1)
    monitor.check()
    assert webhook.titles[1:] == ["The etl job for demo failed"]


def test_a_tick_that_began_after_the_failure_holds_no_alert_back(database, webhook):
    sign_in(database, train="* * * * *")
    add_run(database, "train", "failed", 60)
    claim_tick(database, "train demo", 2, "a scheduler")
    monitor_of(database, webhook.url).check()
    assert webhook.titles == ["The train job for demo failed"]


def test_the_tick_of_a_dead_scheduler_holds_no_alert_back(database, webhook):
    claim_tick(database, "train demo", 1, "a dead scheduler")
    add_run(database, "train", "failed", 0)
    monitor_of(database, webhook.url).check()
    assert webhook.titles == ["The train job for demo failed"]


def test_a_late_job_is_not_told_of_while_the_scheduler_catches_up(database, webhook):
    monitor = monitor_of(database, webhook.url)
    add_run(database, "crawl", "ok", 5 * 86400)
    sign_in(database, crawl="0 1 * * *", sites={"crawl": ["demo"]})
    ticks.announce(database, ["crawl demo"], 1)
    monitor.check()
    assert webhook.titles == []
    ticks.finish(database, "crawl demo", 1)
    monitor.check()
    assert webhook.titles == ["The crawl of demo is overdue"]


@pytest.mark.parametrize("target", ["test.db"])
def test_a_full_disk_is_told_once(database, webhook):
    def write():
        with database.write() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count = 1")
            connection.exec_driver_sql("CREATE TABLE more (x)")

    monitor = monitor_of(database, webhook.url, unreachable_after="0s")
    add_run(database, "train", "failed", 100)
    for _ in range(3):
        monitor.check(write)
    assert len(webhook.alerts) == 1 and "disk is full" in webhook.alerts[0]["message"]


def test_only_the_channel_that_missed_an_alert_gets_it_again(database, webhook, caplog):
    with serving_webhook() as flaky:
        monitor = monitor_of(database, webhook.url, flaky.url)
        add_run(database, "train", "failed", 100)
        flaky.status = 500
        monitor.check()
        flaky.status = 200
        monitor.check()
    assert webhook.titles == flaky.titles == ["The train job for demo failed"]
    assert "URL 2 (json)" in caplog.text
    assert SECRET not in str(query(database, "SELECT * FROM fc_incidents"))


@pytest.mark.postgres
def test_an_outage_is_told_once_and_a_short_one_not_at_all(cluster, webhook):
    with schema.open_for_writing(cluster.url.replace("foodchi@", f"foodchi:{SECRET}@")) as database:
        monitors = [monitor_of(database, webhook.url, unreachable_after=wait) for wait in ("0s", "1h")]
        for change in (cluster.stop, cluster.start):
            change()
            for monitor in monitors * 2:
                monitor.check()
    assert [title.split(" from ")[0] for title in webhook.titles] == [
        "The database is unreachable",
        "Resolved: The database is unreachable",
    ]
    assert SECRET not in str(webhook.alerts)


def test_an_outage_at_the_start_is_told_and_waited_out(cluster, webhook):
    cluster.stop()
    with Database(cluster.url) as database, ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(monitor_of(database, webhook.url, unreachable_after="0s").wait_for_database)
        try:
            wait_for(lambda: webhook.titles)
            assert not waiting.done()
        finally:
            cluster.start()
        waiting.result()
    assert webhook.titles[0].startswith("The database is unreachable")


def test_the_alert_command_tries_every_url(cli, webhook, mailbox, monkeypatch):
    write_config(f'[alerts]\nheartbeat_url = "{webhook.heartbeat_url}"')
    monkeypatch.setenv("FOODCHI_ALERTS__URLS", f"{webhook.url} {mailbox.url}")
    assert [row["delivered"] for row in cli("alert", "--json").json["alerts"]] == [True] * 3
    assert (webhook.titles, len(mailbox.mails), webhook.pings) == (["Test alert"], 1, 1)


def test_failing_urls_are_never_shown(cli, webhook):
    webhook.status, closed = 500, f"127.0.0.1:{free_port()}"
    urls = [webhook.url, f"json://me:{SECRET}@{closed}/{SECRET}"]
    write_config(f'[alerts]\nurls = {urls}\nheartbeat_url = "http://{closed}/{SECRET}"')
    result = cli("alert", status=1)
    assert result.err.count("Could not") == 3
    assert SECRET not in result.out + result.err


@pytest.mark.parametrize("line", ["", f'urls = ["nonsense://{SECRET}"]', f'heartbeat_url = "{SECRET}"'])
def test_unusable_alert_settings_are_refused(cli, line):
    write_config(f"[alerts]\n{line}")
    error = cli("alert", status=2).err
    assert error.count("\n") == 1 and "alerts" in error and SECRET not in error
