"""A context and its solver or records, which threads use in turn and which nothing closes while a call runs."""

from __future__ import annotations

import atexit
import ctypes
import logging
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from operator import methodcaller
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ._errors import BY_STATUS, Error, InputError
from ._library import LogCallback, describe, library
from ._values import as_floats, as_text, takes_array
from ._worker import WAKE_SECONDS, Worker, current_worker, hears_signals, on_calling_thread

if TYPE_CHECKING:
    from ._progress import ProgressBar

Job = str | os.PathLike[str] | Mapping[str, Any]

_LEVELS = {1: logging.WARNING, 2: logging.INFO}
_EXIT_SECONDS = 5  # How long an exit waits for daemon threads to leave the library.

_open_sessions: set[Session] = set()
_exiting = threading.Event()


def _pass_on_log(_user: int, level: int, text: bytes) -> None:
    def log() -> int:
        logging.getLogger("ttiwave").log(_LEVELS.get(level, logging.DEBUG), "%s", text.decode(errors="replace"))
        return 0

    on_calling_thread(log)


_log = LogCallback(_pass_on_log)


def _end_daemon_at_exit() -> None:
    if _exiting.is_set() and threading.current_thread().daemon:
        raise SystemExit  # The one exception that ends a thread in silence.


class Session:
    """Owns the library's handles. Every use of them goes through `call`, which turns a status into an exception."""

    def __init__(self) -> None:
        self.solver, self.records, self.context, self.job = (ctypes.c_void_p() for _ in range(4))
        self._borrowed: dict[str, NDArray[Any]] = {}
        self._turn = threading.RLock()  # Held by the caller, so that it cancels no other thread's call.
        self._in_library = threading.Lock()  # Held by the thread in C, which no signal handler can unwind.
        self._context_lifetime = threading.RLock()
        self._in_call = threading.local()
        self._process = os.getpid()
        self._bar: ProgressBar | None = None
        self._owner: weakref.ref[object] | None = None
        if library.ttiw_context_create(ctypes.byref(self.context)) != 0:
            raise MemoryError
        library.ttiw_context_set_log(self.context, _log, None)
        _open_sessions.add(self)

    def show_progress(self) -> None:
        from ._progress import ProgressBar  # tqdm is slow to import.

        self._bar = ProgressBar()
        library.ttiw_context_set_progress(self.context, self._bar.callback, None)

    def load(self, file: str | os.PathLike[str] | None, keys: Iterable[tuple[str, Any]]) -> None:
        self.call(library.ttiw_job_create, self.context, ctypes.byref(self.job))
        if file is not None:
            self.call(library.ttiw_job_load, self.job, as_text("the job file", file))
        for key, value in keys:
            if not isinstance(key, str) or isinstance(value, Mapping):
                raise InputError(f'{key!r}: keys are text of the form "section.key", and their mapping is not nested')
            if takes_array(key, value):
                array = as_floats(value, key).copy()  # The library reads it again for each aperture.
                self.call(library.ttiw_job_set_array, self.job, key.encode(), describe(array))
                self._borrowed[key] = array
            else:
                self.call(library.ttiw_job_set, self.job, key.encode(), as_text(key, value))

    def call(self, function: Callable[..., int], *arguments: Any) -> None:
        self._check_caller()
        try:
            self._in_call.running = True
            with self._turn:
                with self._in_library:
                    self._set_cancelled(False)
                if hears_signals():
                    self._invoke_on_worker(function, arguments)
                else:
                    _end_daemon_at_exit()
                    self._invoke(function, arguments)
        except Error:
            _end_daemon_at_exit()
            raise
        finally:
            self._in_call.running = False
            if self._bar:
                self._bar.end()

    def _check_caller(self) -> None:
        if getattr(self._in_call, "running", False):
            raise InputError("a callback cannot use the solver that called it, nor a signal handler one that is busy")
        if os.getpid() != self._process:
            raise InputError("a solver cannot cross a fork; make one in each process")

    def _invoke(self, function: Callable[..., int], arguments: tuple[Any, ...]) -> None:
        worker = current_worker()
        with self._in_library:
            if worker and worker.dismissed:
                return
            if not self.context:
                raise InputError("the solver is closed")
            self._in_call.running = True
            if status := function(*arguments):
                message = library.ttiw_context_message(self.context).decode(errors="replace")
                raise BY_STATUS.get(status, Error)(message)

    def _invoke_on_worker(self, function: Callable[..., int], arguments: tuple[Any, ...]) -> None:
        worker = Worker(lambda: self._invoke(function, arguments))
        try:
            if worker.try_start():
                worker.serve()
            else:
                self._invoke(function, arguments)
        except BaseException:
            self._stop(worker)
            raise

    def _stop(self, worker: Worker) -> None:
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
            if self.context:
                library.ttiw_context_set_cancelled(self.context, cancelled)

    def _handles(self) -> list[tuple[ctypes.c_void_p, Callable[..., None]]]:
        return [
            (self.solver, library.ttiw_solver_destroy),
            (self.records, library.ttiw_shot_records_close),
            (self.job, library.ttiw_job_destroy),
            (self.context, library.ttiw_context_destroy),
        ]

    def close_with(self, owner: object) -> None:
        """Closes the session when its owner is collected.

        Python runs signal handlers between bytecodes, and discards what is raised inside a finalizer. So this one is
        made of built-in calls alone, and a Ctrl-C during it is raised in the code that it returns to.
        """
        steps: list[Callable[[], object]] = [partial(_open_sessions.discard, self), self._context_lifetime.acquire]
        for handle, destroy in self._handles():
            steps += [partial(destroy, handle), partial(setattr, handle, "value", None)]
        steps += [self._context_lifetime.release, self._borrowed.clear]
        take_all_steps = islice(map(methodcaller("__call__"), steps), len(steps), None)
        self._owner = weakref.ref(owner, partial(next, take_all_steps))

    def disown(self) -> None:
        self._owner = None

    def close(self) -> None:
        if os.getpid() != self._process:
            return
        with self._turn, self._in_library, self._context_lifetime:
            for handle, destroy in self._handles():
                address, handle.value = handle.value, None  # First, so that an interrupted close frees nothing twice.
                destroy(address)
            self._borrowed.clear()
            self.disown()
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
            if self._turn.acquire(timeout=WAKE_SECONDS):
                self.close()
                self._turn.release()
                return
            if time.monotonic() > deadline:
                return


@contextmanager
def closed_on_failure(session: Session) -> Iterator[None]:
    try:
        yield
    except BaseException:
        session.close()
        raise


def open_job(job: Job, keys: Mapping[str, Any] | None, progress: bool = False) -> Session:
    overrides = (keys or {}).items()
    session = Session()
    with closed_on_failure(session):
        if progress:
            session.show_progress()
        if isinstance(job, Mapping):
            session.load(None, [*job.items(), *overrides])
        else:
            session.load(job, overrides)
    return session


def open_solver(
    job: Job, keys: Mapping[str, Any] | None, progress: bool, create: Callable[..., int], *arguments: Any
) -> Session:
    session = open_job(job, keys, progress)
    with closed_on_failure(session):
        session.call(create, session.job, *arguments, ctypes.byref(session.solver))
    return session


def call_with_job(keys: Mapping[str, Any] | None, function: Callable[..., int], *arguments: Any) -> None:
    """For a function that takes a job of these keys, and leaves nothing open."""
    session = open_job({}, keys)
    try:
        session.call(function, session.job, *arguments)
    finally:
        session.close()


def _disown_sessions() -> None:
    """For when collecting a solver must free nothing: in a forked child, and at exit, when its call may still run."""
    for session in _open_sessions.copy():
        session.disown()


os.register_at_fork(after_in_child=_disown_sessions)


@atexit.register
def _close_sessions() -> None:
    """A daemon thread must not be computing while a device's runtime is unloaded."""
    _exiting.set()
    _disown_sessions()
    deadline = time.monotonic() + _EXIT_SECONDS
    for session in _open_sessions.copy():
        session.cancel_and_close(deadline)
