"""The command class of the four jobs: import, crawl, etl and train."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from typer.core import TyperCommand

from foodchi.cli.options import load_config
from foodchi.errors import FoodchiError


class JobCommand(TyperCommand):
    """Records an import or a crawl that is refused before it starts, and sends alerts when a job ends.

    The command's parameters must include `db`, `config` and `site`.
    """

    def invoke(self, ctx: Any) -> Any:
        if ctx.params.get("dry_run"):
            return super().invoke(ctx)
        from foodchi.db import runs

        refusal, cancelled = None, False
        with runs.collected() as started:
            try:
                return super().invoke(ctx)
            except FoodchiError as error:
                refusal = None if started or self.name not in ("import", "crawl") else error
                raise
            except KeyboardInterrupt as interrupt:
                cancelled = interrupt.args != ("SIGTERM",)
                raise
            finally:
                if not cancelled:
                    _report(str(self.name), ctx.params, refusal)


def _report(job: str, params: dict[str, Any], refusal: FoodchiError | None) -> None:
    from foodchi.ops.monitoring.reporting import report

    try:
        config = load_config(params["config"] and Path(params["config"]), params["db"], params["site"])
        site = config.site or "local"
        # A site that is crawled by its URL is stored under its host.
        site = urlsplit(site).hostname or site
    except (FoodchiError, ValueError):
        return  # The command has said what is wrong with the config.
    report(config, (job, site, refusal) if refusal else None)
