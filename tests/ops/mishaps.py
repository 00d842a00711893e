"""Makes something happen to a job just after it has recorded its start.

As a script it is `foodchi` with a mishap: `python mishaps.py kill etl --site app`.
"""

import signal
import sys
import threading
import time
from contextlib import contextmanager

import sqlalchemy as sa

from foodchi.cli import main


def _bug():
    raise ZeroDivisionError


# Each may return SQL to run in place of the job's.
MISHAPS = {
    "kill": lambda: signal.raise_signal(signal.SIGKILL),
    "sigterm": lambda: signal.raise_signal(signal.SIGTERM),
    "ctrl-c": lambda: signal.raise_signal(signal.SIGINT),
    "hang": lambda: time.sleep(600),
    "bug": _bug,
    "database": lambda: "SELECT no_such_function()",
}


@contextmanager
def befalling(job, mishap):
    started = False

    def before_statement(_connection, _cursor, statement, parameters, *_):
        nonlocal started
        if threading.current_thread() is threading.main_thread():
            was_started, started = started, statement.startswith("INSERT INTO fc_runs") and job in parameters
            if was_started:
                return MISHAPS[mishap](), ()
        return statement, parameters

    sa.event.listen(sa.Engine, "before_cursor_execute", before_statement, retval=True)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", before_statement)


if __name__ == "__main__":
    with befalling(sys.argv[2], sys.argv[1]):
        sys.exit(main(sys.argv[2:]))
