"""What surrounds each call from a Python program: checked arguments, and messages in Python's words."""

import inspect
import logging
import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import ParamSpec, TypeVar

import sqlalchemy as sa

from foodchi import progress
from foodchi.api.arguments import checked
from foodchi.api.phrasing import Phrasing
from foodchi.credentials import masked
from foodchi.db.engine import explain
from foodchi.errors import FoodchiError
from foodchi.logs import inert

P = ParamSpec("P")
T = TypeVar("T")

_phrasing: ContextVar[Phrasing | None] = ContextVar("phrasing", default=None)
_COMMANDS: dict[str, Callable[..., object]] = {}


def call(command: str | None = None) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Marks a public function, which messages then name in place of its command.

    Give the command only if its name is not the function's.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)
        _COMMANDS[command or function.__name__.replace("_", "-")] = function

        @wraps(function)
        def wrapped(*arguments: P.args, **keywords: P.kwargs) -> T:
            try:
                bound = signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{function.__name__}() {error}") from None
            client = bound.arguments.get("self")
            with _from_python(_phrasing_for(function), show_progress=not client or client.progress):
                for name in bound.arguments.keys() - {"self"}:
                    kind = signature.parameters[name].annotation
                    bound.arguments[name] = checked(name, kind, bound.arguments[name])
                return function(*bound.args, **bound.kwargs)

        return wrapped

    return decorate


def phrased(message: str) -> str:
    """The message as the caller of the current call should read it."""
    phrasing = _phrasing.get()
    return masked(phrasing(message) if phrasing else message)


@contextmanager
def _from_python(phrasing: Phrasing, show_progress: bool) -> Iterator[None]:
    outer = _phrasing.set(phrasing), progress.audience.set("program" if show_progress else "nobody")
    has_start_method = multiprocessing.get_start_method(allow_none=True)
    try:
        yield
    except FoodchiError as error:
        error.args = (phrased(str(error)),)
        raise
    except sa.exc.DBAPIError as error:
        raise FoodchiError(f"Database error: {masked(explain(error))}") from None
    finally:
        _phrasing.reset(outer[0])
        progress.audience.reset(outer[1])
        if not has_start_method:
            # tqdm, which `implicit` uses, settles on a method, and the program could then not choose its own.
            multiprocessing.set_start_method(None, force=True)


@cache
def _phrasing_for(function: Callable[..., object]) -> Phrasing:
    return Phrasing(_COMMANDS, function)


class _Relay(logging.Handler):
    """Rewrites foodchi's own log records on their way to the program's handlers."""

    def emit(self, record: logging.LogRecord) -> None:
        if _phrasing.get():
            record.msg, record.args = inert(phrased(record.getMessage())), None
        # Python prints a warning that no handler takes, but it counts this handler as one that did.
        own, fallback = logging.getLogger("foodchi"), logging.lastResort
        is_unheard = own.handlers == [self] and not (own.propagate and logging.getLogger().handlers)
        if is_unheard and fallback and record.levelno >= fallback.level:
            fallback.handle(record)


logging.getLogger("foodchi").addHandler(_Relay())
