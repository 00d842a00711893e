"""The page that is kept when a site's layout seems to have changed."""

import tempfile
from pathlib import Path

from foodchi.db.engine import Database


def drift_sample(database: Database, site_name: str) -> Path:
    """Beside the SQLite file, or else in the working folder."""
    return (database.path.parent if database.path else Path.cwd()) / f"foodchi-drift-{site_name}.html"


def keep(database: Database, site_name: str, body: bytes) -> Path:
    sample = drift_sample(database, site_name)
    try:
        sample.write_bytes(body)
    except OSError:  # A service may have no folder to write in.
        sample = Path(tempfile.mkdtemp(prefix="foodchi-")) / sample.name
        sample.write_bytes(body)
    return sample
