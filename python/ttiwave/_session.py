"""A context and its solver.

Python handles signals only on the main thread, and only between calls to C. So the main thread lends each call to a
worker, and waits where Ctrl-C can reach it. Other threads call the library themselves.
"""

from __future__ import annotations

import _thread
import atexit
import ctypes
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BY_STATUS, Error, InputError
from ._library import LogCallback, describe, library

_LEVELS = {1: logging.WARNING, 2: logging.INFO}
_WAKE_SECONDS = 0.1  # A signal that another thread receives does not wake the main one.
_EXIT_SECONDS = 5  # How long an exit waits for daemon threads to leave the library.

_open_sessions: set[Session] = set()
_exiting = threading.Event()
_this_thread = threading.local()


def _pass_on_log(_user: int, level: int, text: bytes) -> None:
    logging.getLogger("ttiwave").log(_LEVELS.get(level, logging.DEBUG), "%s", text.decode(errors="replace"))


_log = LogCallback(_pass_on_log)


def as_floats(values: Any, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu" or (isinstance(values, np.ma.MaskedArray) and np.any(values.mask)):
        raise InputError(f"{name} must hold real numbers, none of them masked")
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])


def _as_words(key: str, value: Any) -> list[str]:
    """Each number in the fewest digits that its own type needs, so that float32's 0.004 is 0.004."""
    if isinstance(value, (list, tuple)):
        return [word for member in value for word in _as_words(key, member)]
    as_floats(value, key)  # Refuses all but numbers.
    return [
        repr(float(np.format_float_scientific(number))).removesuffix(".0") if number.dtype.kind == "f" else str(number)
        for number in np.asarray(value).ravel()
    ]


def _as_text(key: str, value: Any) -> bytes | None:
    if value is None or isinstance(value, (str, os.PathLike)):
        text = None if value is None else os.fsencode(value)
    elif isinstance(value, (bool, np.bool_)):
        text = b"yes" if value else b"no"
    else:
        text = " ".join(_as_words(key, value)).encode()
    if b"\0" in key.encode() + (text or b""):
        raise InputError(f"{key!r} or its value holds a null character")
    return text


def _takes_array(key: str, value: Any) -> bool:
    return np.ndim(value) > 0 and (key.lower().startswith("model.") or key.lower().endswith((".file", ".wavelet")))


def _hears_signals() -> bool:
    return threading.current_thread() is threading.main_thread() and not sys.is_finalizing()


def _end_daemon_at_exit() -> None:
    if _exiting.is_set() and threading.current_thread().daemon:
        raise SystemExit  # The one exception that ends a thread in silence.


class _Worker:
    """Makes one call for the main thread, and hands its callbacks back to it."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._failures: list[BaseException] = []
        self._callbacks: SimpleQueue[Callable[[], int] | None] = SimpleQueue()
        self._answers: SimpleQueue[int] = SimpleQueue()
        self.dismissed = False

    def try_start(self) -> bool:
        """From Python 3.12, an exit handler may be refused a thread."""
        try:
            _thread.start_new_thread(self._run, ())  # Ctrl-C can corrupt a lock in Thread.start.
        except RuntimeError as refusal:
            if "new thread" not in str(refusal):  # A signal handler raised it.
                raise
            return False
        return True

    def _run(self) -> None:
        _this_thread.worker = self
        try:
            self._work()
        except BaseException as failure:
            self._failures.append(failure)
        self._callbacks.put(None)

    def ask(self, callback: Callable[[], int]) -> int:
        self._callbacks.put(callback)
        return self._answers.get()

    def serve(self) -> None:
        while True:
            try:
                callback = self._callbacks.get(timeout=_WAKE_SECONDS)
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


def _current_worker() -> _Worker | None:
    return getattr(_this_thread, "worker", None)


def on_calling_thread(callback: Callable[[], int]) -> int:
    """Runs a callback amid its caller's thread-local state, such as np.errstate. Non-zero cancels the call."""
    worker = _current_worker()
    return worker.ask(callback) if worker else callback()


class Session:
    def __init__(self) -> None:
        self.solver, self._context, self._job = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        self._borrowed: dict[str, NDArray[Any]] = {}
        self._turn = threading.RLock()  # Held by the caller, so that it cancels no other thread's call.
        self._in_library = threading.Lock()  # Held by the thread in C, which no signal handler can unwind.
        self._context_lifetime = threading.RLock()
        self._in_call = threading.local()
        self._process = os.getpid()
        if library.ttiw_context_create(ctypes.byref(self._context)) != 0:
            raise MemoryError
        library.ttiw_context_set_log(self._context, _log, None)
        _open_sessions.add(self)

    def open(
        self, file: str | os.PathLike[str] | None, keys: Iterable[tuple[str, Any]], create: Callable[..., int]
    ) -> None:
        self.call(library.ttiw_job_create, self._context, ctypes.byref(self._job))
        if file is not None:
            self.call(library.ttiw_job_load, self._job, _as_text("the job file", file))
        for key, value in keys:
            if not isinstance(key, str) or isinstance(value, Mapping):
                raise InputError(f'{key!r}: keys are text of the form "section.key", and their mapping is not nested')
            if _takes_array(key, value):
                array = as_floats(value, key).copy()  # The library reads it again for each aperture.
                self.call(library.ttiw_job_set_array, self._job, key.encode(), describe(array))
                self._borrowed[key] = array
            else:
                self.call(library.ttiw_job_set, self._job, key.encode(), _as_text(key, value))
        self.call(create, self._job, ctypes.byref(self.solver))

    def call(self, function: Callable[..., int], *arguments: Any) -> None:
        self._check_caller()
        try:
            self._in_call.running = True
            with self._turn:
                with self._in_library:
                    self._set_cancelled(False)
                if _hears_signals():
                    self._invoke_on_worker(function, arguments)
                else:
                    _end_daemon_at_exit()
                    self._invoke(function, arguments)
        except Error:
            _end_daemon_at_exit()
            raise
        finally:
            self._in_call.running = False

    def _check_caller(self) -> None:
        if getattr(self._in_call, "running", False):
            raise InputError("a callback cannot use the solver that called it, nor a signal handler one that is busy")
        if os.getpid() != self._process:
            raise InputError("a solver cannot cross a fork; make one in each process")

    def _invoke(self, function: Callable[..., int], arguments: tuple[Any, ...]) -> None:
        worker = _current_worker()
        with self._in_library:
            if worker and worker.dismissed:
                return
            if not self._context:
                raise InputError("the solver is closed")
            self._in_call.running = True
            if status := function(*arguments):
                message = library.ttiw_context_message(self._context).decode(errors="replace")
                raise BY_STATUS.get(status, Error)(message)

    def _invoke_on_worker(self, function: Callable[..., int], arguments: tuple[Any, ...]) -> None:
        worker = _Worker(lambda: self._invoke(function, arguments))
        try:
            if worker.try_start():
                worker.serve()
            else:
                self._invoke(function, arguments)
        except BaseException:
            self._stop(worker)
            raise

    def _stop(self, worker: _Worker) -> None:
        """Waits for the worker to leave the library, whatever signal handlers raise. Then raises the last of that."""
        interruption = None
        while True:
            try:
                worker.dismiss()
                self._set_cancelled(True)
                with self._in_library:
                    break
            except BaseException as raised:
                interruption = raised
        if interruption is not None:
            raise interruption

    def _set_cancelled(self, cancelled: bool) -> None:
        with self._context_lifetime:
            if self._context:
                library.ttiw_context_set_cancelled(self._context, cancelled)

    def close(self) -> None:
        if os.getpid() != self._process:
            return
        with self._turn, self._in_library, self._context_lifetime:
            for handle, destroy in (
                (self.solver, library.ttiw_solver_destroy),
                (self._job, library.ttiw_job_destroy),
                (self._context, library.ttiw_context_destroy),
            ):
                address, handle.value = handle.value, None  # First, so that an interrupted close frees nothing twice.
                destroy(address)
            self._borrowed.clear()
            _open_sessions.discard(self)

    def close_from_caller(self) -> None:
        self._check_caller()
        try:
            self._in_call.running = True
            self.close()
        finally:
            self._in_call.running = False

    def cancel_and_close(self, deadline: float) -> None:
        """Leaves the session open if another thread is still using it at the deadline."""
        while os.getpid() == self._process:
            self._set_cancelled(True)
            if self._turn.acquire(timeout=_WAKE_SECONDS):
                self.close()
                self._turn.release()
                return
            if time.monotonic() > deadline:
                return


@atexit.register
def _close_sessions() -> None:
    """A daemon thread must not be computing while a device's runtime is unloaded."""
    _exiting.set()
    deadline = time.monotonic() + _EXIT_SECONDS
    for session in _open_sessions.copy():
        session.cancel_and_close(deadline)
