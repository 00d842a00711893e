"""Child processes that leave Ctrl-C to their parent.

Each is a fresh interpreter. `multiprocessing` is not used to start them: it would run the calling script
again, which then needs a main guard, and it would leave helper processes behind in the caller's program.
"""

import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from foodchi.errors import FoodchiError

T = TypeVar("T")


@dataclass(frozen=True)
class Child:
    process: "subprocess.Popen[bytes]"
    pipe: Connection

    def close(self) -> None:
        """Kill the process if it still runs, and wait until it has gone."""
        with self.process:
            self.process.kill()
        self.pipe.close()


def start(function: Callable[..., object], *arguments: Any) -> Child:
    """Call `function(pipe, *arguments)` in a new process. Its pipe closes if this process dies."""
    ours, theirs = Pipe()
    command = [sys.executable, "-P", "-c", "import foodchi.pools as p; p._enter()", str(theirs.fileno())]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    # The child inherits this mask, and so is deaf to Ctrl-C even while it loads.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        with theirs:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], env=environment
            )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    with suppress(ConnectionError):  # If the child has died already, the caller finds its pipe closed.
        ours.send((function, arguments))
    return Child(process, ours)


def _enter() -> None:
    pipe = Connection(int(sys.argv[1]))
    try:
        function, arguments = pipe.recv()
    except EOFError:
        return
    function(pipe, *arguments)


class Pool:
    """Workers that never outlive their parent. Each starts when it is first needed, and calls `prepare`.

    Leaving the `with` block ends them at once, so take the results inside it.
    """

    def __init__(self, workers: int, prepare: Callable[[], object] | None = None) -> None:
        self._workers, self._prepare = workers, prepare
        self._started: list[Child] = []
        self._idle: SimpleQueue[Child] = SimpleQueue()
        self._callers = ThreadPoolExecutor(workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._started:
            worker.process.kill()
        self._callers.shutdown(cancel_futures=True)
        for worker in self._started:
            worker.close()

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        if len(self._started) < self._workers:
            self._started.append(start(_serve, self._prepare))
            self._idle.put(self._started[-1])
        return self._callers.submit(self._call, work, arguments)

    def _call(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        worker = self._idle.get()
        result: T
        try:
            worker.pipe.send((work, arguments))
            result, error = worker.pipe.recv()
        except (EOFError, OSError):
            raise FoodchiError(
                "A worker was killed, perhaps for lack of memory. Run the job again."
            ) from None
        finally:
            self._idle.put(worker)
        if error:
            raise error
        return result


def _serve(pipe: Connection, prepare: Callable[[], object] | None) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()  # A worker is short-lived, and collecting would only rescan its libraries and caches.
    reply: tuple[object, Exception | None]
    with suppress(EOFError, ConnectionError):
        while True:
            work, arguments = pipe.recv()
            try:
                if prepare:
                    prepare()
                    prepare = None
                reply = work(*arguments), None
            except Exception as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                reply = None, error
            pipe.send(reply)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # The parent never writes, so this returns only when it has gone.
    os._exit(1)
