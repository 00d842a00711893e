"""foodchi inside someone else's program, each time in a real process."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.api.tables import app_tables

# It has no main guard, and it runs the jobs under a running event loop, as a notebook does.
HOST = """
import asyncio, gc, logging, multiprocessing, os, signal, sys, threading, warnings
import joblib, scipy.linalg, sklearn, threadpoolctl

print("started")

def state():
    root = logging.getLogger()
    return {
        "logging": (root.level, root.handlers[:], logging.getLogger("foodchi").level, warnings.showwarning),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "mask": signal.pthread_sigmask(signal.SIG_BLOCK, []),
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "streams": (sys.stdout, sys.stderr, sys.excepthook),
        "gc": (gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()),
        "start method": multiprocessing.get_start_method(allow_none=True),
        "threads": [each for each in threading.enumerate() if "tqdm" not in type(each).__module__],
    }

def limits():
    return {each["filepath"]: each["num_threads"] for each in threadpoolctl.threadpool_info()}

async def main():
    threadpoolctl.threadpool_limits(2)
    before, limits_before = state(), limits()
    import foodchi
    from foodchi.etl import workers

    workers.PARALLEL_FROM = 1
    with foodchi.connect("host.db") as db:
        db.crawl("xiachufang", base_url=sys.argv[1], rate=1000)
        db.etl()
        db.train(model="als", level="dish")
        db.evaluate(model="ease")
        db.recommend(popular=True)
    after = state()
    assert after == before, {key: (before[key], after[key]) for key in after if after[key] != before[key]}
    assert limits_before.items() <= limits().items()
    try:
        print("A process was left:", os.waitpid(-1, os.WNOHANG))
    except ChildProcessError:
        pass

asyncio.run(main())
"""


def run(script, *arguments):
    Path("script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_importing_foodchi_loads_no_library():
    script = "import sys\nbefore = {*sys.modules}\nimport foodchi\nprint(*{*sys.modules} - before)"
    loaded = {
        name for name in run(script).stdout.split() if name.split(".")[0] not in sys.stdlib_module_names
    }
    assert loaded == {"foodchi", "foodchi.errors"}


def test_a_look_up_for_a_command_loads_no_pandas(db):
    run(
        "import sys\nfrom foodchi import config\nfrom foodchi.api import lookups\n"
        "assert lookups.recommend(config.load(None), '7').recommendations\nassert 'pandas' not in sys.modules"
    )


@pytest.mark.slow
def test_the_jobs_show_progress_and_leave_the_program_as_it_was(start_practice):
    done = run(HOST, start_practice(users=60).url)
    assert done.stdout == "started\n"
    assert "Fitting als" in done.stderr


def test_progress_and_warnings_go_to_the_programs_log_if_it_has_one():
    app_tables(5)[0].assign(title="pad thai").to_csv("stars.csv", index=False)
    done = run(
        "import logging, sys, foodchi\n"
        "quiet = foodchi.connect(progress=False)\n"
        "quiet.import_data('stars.csv')\n"
        "quiet.etl()\n"
        "quiet.import_data(__import__('pandas').DataFrame({'user': [1], 'recipe': [1], 'title': 'pho'}))\n"
        "quiet.train(model='popular')\n"
        "print('now with a log', file=sys.stderr)\n"
        "logging.basicConfig(level='INFO', stream=sys.stdout, format='%(levelname)s %(message)s')\n"
        "foodchi.connect().train(model='popular')\n"
    )
    warning, end = done.stderr.splitlines()
    assert "`db.etl()`" in warning
    assert end == "now with a log"
    assert done.stdout.count(f"WARNING {warning}") == 1
    assert "INFO Fitting popular" in done.stdout
