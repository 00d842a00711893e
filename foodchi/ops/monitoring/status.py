"""The old name of `health`, until the web pages have switched."""

from foodchi.ops.monitoring.health import Health as Status
from foodchi.ops.monitoring.health import read

__all__ = ["Status", "read"]
