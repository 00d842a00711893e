"""Delivers alerts and heartbeats. Their URLs are secrets, so no message or log line repeats one."""

import logging
from dataclasses import dataclass
from typing import Any

import requests
from pydantic import SecretStr

from foodchi.credentials import masked
from foodchi.errors import BadInputError
from foodchi.logs import inert
from foodchi.ops.monitoring.problems import Problem
from foodchi.ops.settings import AlertSettings

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    kind: str
    """One of failure, success and info. Services colour a message by it."""


def alert(problem: Problem) -> Message:
    body = f"{problem.title}.\n{problem.detail}\n\nSince: {problem.when}\nWhat to do: {problem.fix}"
    return Message(problem.title, body, "failure")


def recovery(title: str) -> Message:
    return Message(f"Resolved: {title}", f"Resolved: {title}.\nThere is nothing to do.", "success")


def lapse(title: str) -> Message:
    body = f"{title}, and no run has put that right in a week. The job is not in the config, so it is"
    return Message(f"No longer watched: {title}", f"{body} taken to be retired until it runs again.", "info")


@dataclass(frozen=True)
class Channel:
    name: str
    """Its place in the list and its scheme, like "URL 2 (mailtos)"."""
    _service: Any

    def send(self, message: Message) -> bool:
        sent = self._service.notify(
            title=inert(masked(f"foodchi: {message.title}")),
            body=inert(masked(message.body)),
            notify_type=message.kind,
            body_format="text",
            timeout=2 * _TIMEOUT_SECONDS,
        )
        if not sent:
            log.warning("Could not send an alert to %s. Try it with `foodchi alert`.", self.name)
        return bool(sent)


def from_settings(settings: AlertSettings) -> list[Channel]:
    """Refuses a URL that Apprise cannot use."""
    # Their warnings quote URLs, and a webhook's secret is its path.
    for library in ("apprise", "urllib3"):
        logging.getLogger(library).propagate = False
    return [_channel(number, url) for number, url in enumerate(settings.urls or (), 1)]


def _channel(number: int, url: SecretStr) -> Channel:
    import apprise

    service = apprise.Apprise(asset=apprise.AppriseAsset(app_id="foodchi", app_desc="foodchi"))
    if not service.add(url.get_secret_value()):
        raise BadInputError(
            f"alerts.urls: cannot use URL {number}. Write mailtos://user:password@example.com for email, "
            "jsons://host/path for a webhook, or another Apprise URL."
        )
    return Channel(f"URL {number} ({url.get_secret_value().partition('://')[0]})", service)


def ping(url: SecretStr) -> bool:
    try:
        with requests.get(url.get_secret_value(), timeout=_TIMEOUT_SECONDS, stream=True) as response:
            trouble = None if response.ok else f"status {response.status_code}"
    except (requests.RequestException, ValueError) as error:
        trouble = type(error).__name__
    if trouble:
        log.warning("Could not ping alerts.heartbeat_url: %s", trouble)
    return not trouble
