"""`scrapy crawl` runs `foodchi crawl`, so that it too has workers, stop conditions and a row in `runs`."""

import json
import os
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from scrapy.commands import BaseRunSpiderCommand
from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from foodchi.cli import main

_SWITCHES = ("allow_removals", "json")


class Command(BaseRunSpiderCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options] <site or https://HOST>"

    def short_desc(self) -> str:
        return "Crawl a site. Spider arguments are the flags of `foodchi crawl`, with underscores"

    def run(self, args: Sequence[str], opts: Namespace) -> None:
        if len(args) != 1:
            raise UsageError
        flags = []
        for name, value in opts.spargs.items():
            flag = f"--{name.replace('_', '-')}"
            if name not in _SWITCHES:
                flags.append(f"{flag}={value}")
            elif BaseSettings({name: value.lower()}).getbool(name):
                flags.append(flag)
        if given := self._given_settings():
            os.environ["FOODCHI_SCRAPY"] = json.dumps(given)
        self.exitcode = main(["crawl", args[0], *flags])

    def _given_settings(self) -> dict[str, Any]:
        """The settings that -s, -o and -L gave."""
        settings = self.settings
        assert settings is not None
        given = {
            str(name): value
            for name, value in settings.copy_to_dict().items()
            if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
        }
        if given.pop("LOG_ENABLED", None) is not None and not settings.getbool("LOG_ENABLED"):
            given["LOG_LEVEL"] = "CRITICAL"
        return given
