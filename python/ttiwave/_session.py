"""A context and its solver, used from a thread of their own.

The library then runs without the GIL from start to end, while the caller's thread waits where Ctrl-C can reach it.
"""

from __future__ import annotations

import ctypes
import logging
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BY_STATUS, Error, InputError
from ._library import LogCallback, describe, library

_LEVELS = {1: logging.WARNING, 2: logging.INFO}
_WAKE_SECONDS = 0.1  # A signal that another thread receives does not wake the main one.


def _pass_on_log(_user: int, level: int, text: bytes) -> None:
    logging.getLogger("ttiwave").log(_LEVELS.get(level, logging.DEBUG), "%s", text.decode(errors="replace"))


_log = LogCallback(_pass_on_log)


def as_floats(values: Any, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu" or (isinstance(values, np.ma.MaskedArray) and np.any(values.mask)):
        raise InputError(f"{name} must hold real numbers, none of them masked")
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])


def _as_text(key: str, value: Any) -> bytes | None:
    if value is None or isinstance(value, (str, os.PathLike)):
        text = None if value is None else os.fsencode(value)
    elif isinstance(value, (bool, np.bool_)):
        text = b"yes" if value else b"no"
    else:
        text = " ".join(f"{float(number)!r}".removesuffix(".0") for number in as_floats(value, key).ravel()).encode()
    if b"\0" in key.encode() + (text or b""):
        raise InputError(f"{key!r} or its value holds a null character")
    return text


def _takes_array(key: str, value: Any) -> bool:
    return np.ndim(value) > 0 and (key.lower().startswith("model.") or key.lower().endswith((".file", ".wavelet")))


class Session:
    def __init__(self) -> None:
        self.solver, self._context, self._job = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        self._borrowed: list[NDArray[Any]] = []
        self._lock, self._in_call = threading.RLock(), threading.local()
        self._process = os.getpid()
        self._worker = ThreadPoolExecutor(1, "ttiwave")
        if library.ttiw_context_create(ctypes.byref(self._context)) != 0:
            raise MemoryError
        library.ttiw_context_set_log(self._context, _log, None)

    def open(self, file: str | os.PathLike[str] | None, keys: Mapping[str, Any], create: Callable[..., int]) -> None:
        self.call(library.ttiw_job_create, self._context, ctypes.byref(self._job))
        if file is not None:
            self.call(library.ttiw_job_load, self._job, _as_text("the job file", file))
        for key, value in keys.items():
            if _takes_array(key, value):
                self._borrowed.append(as_floats(value, key).copy())  # The library reads it again for each aperture.
                self.call(library.ttiw_job_set_array, self._job, key.encode(), describe(self._borrowed[-1]))
            else:
                self.call(library.ttiw_job_set, self._job, key.encode(), _as_text(key, value))
        self.call(create, self._job, ctypes.byref(self.solver))

    def _invoke(self, function: Callable[..., int], arguments: tuple[Any, ...]) -> None:
        self._in_call.running = True
        if status := function(*arguments):
            raise BY_STATUS.get(status, Error)(library.ttiw_context_message(self._context).decode(errors="replace"))

    def _check_caller(self) -> None:
        if getattr(self._in_call, "running", False):
            raise InputError("a callback cannot use the solver that called it")
        if os.getpid() != self._process:
            raise InputError("a solver cannot cross a fork; make one in each process")

    def call(self, function: Callable[..., int], *arguments: Any) -> None:
        self._check_caller()
        with self._lock:
            if not self._context:
                raise InputError("the solver is closed")
            library.ttiw_context_set_cancelled(self._context, 0)
            try:
                future = self._worker.submit(self._invoke, function, arguments)
                while not wait([future], _WAKE_SECONDS).done:
                    continue
            except BaseException:
                self._stop()
                raise
        future.result()

    def _stop(self) -> None:
        """Returns only once the library has let go of the caller's arrays, however often Ctrl-C is pressed."""
        library.ttiw_context_set_cancelled(self._context, 1)
        while True:
            try:
                return self._worker.submit(lambda: None).result()
            except KeyboardInterrupt:
                continue

    def close(self) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            library.ttiw_solver_destroy(self.solver)
            library.ttiw_job_destroy(self._job)
            library.ttiw_context_destroy(self._context)
            self.solver.value = self._job.value = self._context.value = None
            self._borrowed.clear()
            self._worker.shutdown(wait=False)

    def close_from_caller(self) -> None:
        self._check_caller()
        self.close()
