"""What the four jobs share, however they are started: import, crawl, etl and train."""

from collections.abc import Iterator
from contextlib import contextmanager

from foodchi.config import Config
from foodchi.db import runs
from foodchi.ops.monitoring.reporting import report


@contextmanager
def reported(config: Config, job: str, site: str | None = None) -> Iterator[None]:
    """Send the alerts that are due when the block ends, unless the user cancelled it with Ctrl-C.

    With `site`, a job that fails before it has started is recorded as a failed run of that site.
    """
    refusal, cancelled = None, False
    with runs.collected() as started:
        try:
            yield
        except Exception as error:
            refusal = (job, site, error) if site and not started else None
            raise
        except KeyboardInterrupt as interrupt:
            cancelled = interrupt.args != ("SIGTERM",)
            raise
        finally:
            if not cancelled:
                report(config, refusal)
