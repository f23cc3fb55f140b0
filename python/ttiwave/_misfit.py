"""The misfits of `ttiwave invert`, for a loop of one's own."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._library import describe, library
from ._session import Session
from ._values import as_floats

_KINDS = ("least_squares", "normalised", "adaptive")
_ESTIMATE_WAVELET = 256


def misfit(
    modelled: ArrayLike, observed: ArrayLike, kind: str = "least_squares", *, estimate_wavelet: bool = False
) -> tuple[float, NDArray[Any]]:
    """The misfit of two gathers, [trace, sample], and its derivative by the modelled one, for `Solver.gradient`.

    The kinds are those of `inversion.misfit`. With `estimate_wavelet`, the modelled gather first takes the filter that
    fits it best to the observed one.
    """
    if kind not in _KINDS:
        raise InputError(f"there is no misfit {kind!r}; they are {', '.join(_KINDS)}")
    code = _KINDS.index(kind) + (_ESTIMATE_WAVELET if estimate_wavelet else 0)
    gathers = as_floats(modelled, "the modelled traces"), as_floats(observed, "the observed traces")
    value, derivative = ctypes.c_double(), np.zeros_like(gathers[0])
    session = Session()
    try:
        arguments = *map(describe, gathers), ctypes.byref(value), describe(derivative)
        session.call(library.ttiw_misfit, session.context, code, *arguments)
    finally:
        session.close()
    return value.value, derivative
