"""Makes blocking network calls cancellable."""

import contextvars
import math
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from threading import Event as Flag
from typing import TypeVar

from codefix.errors import Cancelled

T = TypeVar("T")
POLL_SECONDS = 0.1


def check(cancel: Flag) -> None:
    if cancel.is_set():
        raise Cancelled("The run was stopped.")


def iterate(produce: Callable[[], Iterable[T]], cancel: Flag, patience: float = math.inf) -> Generator[T, None, None]:
    """Yields what `produce` yields on a thread of its own, and raises `Cancelled` even while that thread is blocked.

    It raises `TimeoutError` after `patience` seconds with no item, even if keep-alive bytes are arriving.
    An abandoned thread ends at its next item or timeout. It has an empty context, so LangChain finds none of the
    callbacks or settings of the graph node that called.
    """
    items: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(maxsize=64)
    abandoned = Flag()

    def offer(item: tuple[T] | BaseException | None) -> bool:
        while not abandoned.is_set():
            try:
                items.put(item, timeout=POLL_SECONDS)
                return True
            except queue.Full:
                continue
        return False

    def work() -> None:
        try:
            for value in produce():
                if not offer((value,)):
                    return
            offer(None)
        except BaseException as error:
            offer(error)

    check(cancel)
    threading.Thread(target=contextvars.Context().run, args=(work,), name="codefix-model-io", daemon=True).start()
    try:
        deadline = time.monotonic() + patience
        while True:
            check(cancel)
            try:
                item = items.get(timeout=POLL_SECONDS)
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise TimeoutError from None
                continue
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            yield item[0]
            deadline = time.monotonic() + patience
    finally:
        abandoned.set()


def call(function: Callable[[], T], cancel: Flag) -> T:
    with closing(iterate(lambda: [function()], cancel)) as values:
        return next(values)
