"""Seismic modelling, migration and inversion in tilted transversely isotropic media. `ttiwave.torch` adds autograd."""

from ._errors import (
    CancelledError,
    DeviceError,
    Error,
    FileError,
    InputError,
    OutOfMemoryError,
    UnstableError,
    UnsupportedError,
)
from ._library import library as _c_library
from ._solver import Solver, Summary, migrate
from ._thomsen import delta_from_operator_eta, operator_eta_from_delta, thomsen_gradients

__version__: str = _c_library.ttiw_version().decode()
__all__ = [
    "CancelledError",
    "DeviceError",
    "Error",
    "FileError",
    "InputError",
    "OutOfMemoryError",
    "Solver",
    "Summary",
    "UnstableError",
    "UnsupportedError",
    "delta_from_operator_eta",
    "operator_eta_from_delta",
    "migrate",
    "thomsen_gradients",
]
