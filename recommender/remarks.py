"""Passes the warnings of models on to the log, once each and without Python's file names."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


@contextmanager
def logged_remarks() -> Iterator[list[str]]:
    """The list is filled when the block ends."""
    remarks: list[str] = []
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", UserWarning)
        yield remarks
    remarks += dict.fromkeys(str(warning.message) for warning in heard)
    for remark in remarks:
        log.warning("%s", remark)
