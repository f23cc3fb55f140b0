"""A thread that makes a call for the main one.

Python handles signals only on the main thread, and only between calls to C. So the main thread hands each call to a
worker, and waits where Ctrl-C can reach it. Other threads call the library themselves.
"""

from __future__ import annotations

import _thread
import os
import sys
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

WAKE_SECONDS = 0.1  # A signal that another thread receives does not wake the main one.

_this_thread = threading.local()
# Threads are kept, since a new one would bring a new OpenMP team and a new heap, beside what the last one freed.
_idle_inboxes: list[SimpleQueue[Worker]] = []
os.register_at_fork(after_in_child=_idle_inboxes.clear)


def hears_signals() -> bool:
    return threading.current_thread() is threading.main_thread() and not sys.is_finalizing()


class Worker:
    """Makes one call for the main thread, and hands its callbacks back to it."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._failures: list[BaseException] = []
        self._callbacks: SimpleQueue[Callable[[], int] | None] = SimpleQueue()
        self._answers: SimpleQueue[int] = SimpleQueue()
        self.dismissed = False

    def try_start(self) -> bool:
        """From Python 3.12, an exit handler may be refused a thread."""
        inbox = _idle_inboxes.pop() if _idle_inboxes else None
        try:
            if inbox is None:
                inbox = SimpleQueue()
                _thread.start_new_thread(_take_calls, (inbox,))  # Ctrl-C can corrupt a lock in Thread.start.
        except RuntimeError as refusal:
            if "new thread" not in str(refusal):  # A signal handler raised it.
                raise
            return False
        inbox.put(self)
        return True

    def run(self, inbox: SimpleQueue[Worker]) -> None:
        _this_thread.worker = self
        try:
            self._work()
        except BaseException as failure:
            self._failures.append(failure)
        _this_thread.worker = None
        _idle_inboxes.append(inbox)
        self._callbacks.put(None)

    def ask(self, callback: Callable[[], int]) -> int:
        if self.dismissed:
            return 1
        self._callbacks.put(callback)
        return self._answers.get()

    def serve(self) -> None:
        while True:
            try:
                callback = self._callbacks.get(timeout=WAKE_SECONDS)
            except Empty:
                continue
            if callback is None:
                break
            self._answers.put(callback())
        if self._failures:
            raise self._failures.pop()

    def dismiss(self) -> None:
        self.dismissed = True
        self._answers.put(1)


def _take_calls(inbox: SimpleQueue[Worker]) -> None:
    while True:
        inbox.get().run(inbox)


def current_worker() -> Worker | None:
    return getattr(_this_thread, "worker", None)


def on_calling_thread(callback: Callable[[], int]) -> int:
    """Runs a callback amid its caller's thread-local state, such as np.errstate. Non-zero cancels the call."""
    worker = current_worker()
    return worker.ask(callback) if worker else callback()
