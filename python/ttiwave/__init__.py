"""Seismic modelling, migration and inversion in tilted transversely isotropic media. `ttiwave.torch` adds autograd."""

from ._library import library
from .errors import (
    CancelledError,
    DeviceError,
    Error,
    FileError,
    InputError,
    OutOfMemoryError,
    UnstableError,
    UnsupportedError,
)
from .solver import Solver, Summary, migrate
from .thomsen import delta_from_eta, eta_from_delta, thomsen_gradients

__version__: str = library.ttiw_version().decode()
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
    "delta_from_eta",
    "eta_from_delta",
    "migrate",
    "thomsen_gradients",
]
