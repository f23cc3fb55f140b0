"""One exception for each of the library's statuses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._workflows import Iteration


class Error(Exception):
    """The base of them all."""


class InputError(Error, ValueError):
    """An argument, a key or an input file is wrong. Nothing was changed."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little memory."""


class UnsupportedError(Error):
    """The backend cannot do this, or has no device here."""


class DeviceError(Error):
    """The backend failed. The solver can now only be closed."""


class FileError(Error, OSError):
    """Reading or writing a file failed part way."""


class UnstableError(Error, ArithmeticError):
    """The wavefield stopped being finite."""


class CancelledError(Error):
    """The call was asked to stop."""


class UnfittedError(Error):
    """An inversion could not fit its records. It wrote the best model that it had."""

    history: "Sequence[Iteration]" = ()
    """What `invert` would have returned."""


BY_STATUS: dict[int, type[Error]] = {
    1: InputError,
    2: OutOfMemoryError,
    3: UnsupportedError,
    4: DeviceError,
    5: FileError,
    6: UnstableError,
    7: CancelledError,
    8: UnfittedError,
}
