"""Between Thomsen's delta and the operator's eta, which is not Alkhalifah's.

Gradients are taken by eta because the traces vary as sqrt(epsilon - delta): in water and all elliptic rock, their slope
by delta is infinite.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Array = NDArray[np.float64]
USUAL_F = 0.85
_ROUND_OFF = 2e-6


def _floats(*values: ArrayLike) -> list[Array]:
    return [np.asarray(value, dtype=np.float64) for value in values]


def eta_from_delta(delta: ArrayLike, epsilon: ArrayLike, f: ArrayLike = USUAL_F) -> Array:
    delta, epsilon, f = _floats(delta, epsilon, f)
    if not np.all((-f / 2 - _ROUND_OFF <= delta) & (delta <= epsilon + _ROUND_OFF)):
        raise InputError("delta must be from -f/2 to epsilon")
    return np.asarray(np.sqrt(np.clip(2 * (epsilon - delta) / (f + 2 * epsilon), 0, 1)))


def delta_from_eta(eta: ArrayLike, epsilon: ArrayLike, f: ArrayLike = USUAL_F) -> Array:
    eta, epsilon, f = _floats(eta, epsilon, f)
    return np.asarray(epsilon - eta**2 * (f + 2 * epsilon) / 2)


def thomsen_gradients(
    by_epsilon: ArrayLike, by_eta: ArrayLike, epsilon: ArrayLike, eta: ArrayLike, f: ArrayLike = USUAL_F
) -> tuple[Array, Array]:
    """The gradients by epsilon at fixed delta, and by delta. Both are NaN where eta is 0."""
    by_epsilon, by_eta, epsilon, eta, f = _floats(by_epsilon, by_eta, epsilon, eta, f)
    by_delta = -by_eta / (np.where(eta > 0, eta, np.nan) * (f + 2 * epsilon))
    return by_epsilon - (1 - eta**2) * by_delta, by_delta
