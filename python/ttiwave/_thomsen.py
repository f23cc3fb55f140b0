"""Between Thomsen's delta and the operator's eta, which is not Alkhalifah's.

Gradients are taken by eta because the traces vary as sqrt(epsilon - delta): in water and all elliptic rock, their slope
by delta is infinite. `f` is the job's model.f, which is 1 - (vs/vp)^2.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError

Array = NDArray[np.float64]
_ROUND_OFF = 2e-6


def _floats(*values: ArrayLike) -> list[Array]:
    return [np.asarray(value, dtype=np.float64) for value in values]


def operator_eta_from_delta(delta: ArrayLike, *, epsilon: ArrayLike, f: ArrayLike) -> Array:
    delta, epsilon, f = _floats(delta, epsilon, f)
    if not np.all((-f / 2 - _ROUND_OFF <= delta) & (delta <= epsilon + _ROUND_OFF)):
        raise InputError("delta must be from -f/2 to epsilon")
    return np.asarray(np.sqrt(np.clip(2 * (epsilon - delta) / (f + 2 * epsilon), 0, 1)))


def delta_from_operator_eta(operator_eta: ArrayLike, *, epsilon: ArrayLike, f: ArrayLike) -> Array:
    eta, epsilon, f = _floats(operator_eta, epsilon, f)
    return np.asarray(epsilon - eta**2 * (f + 2 * epsilon) / 2)


def thomsen_gradients(
    gradients: Mapping[str, ArrayLike], *, epsilon: ArrayLike, operator_eta: ArrayLike, f: ArrayLike
) -> dict[str, Array]:
    """From gradients by "epsilon" and "operator_eta" to those by "epsilon" and "delta", both NaN where eta is 0.

    Other gradients, such as that by "vp", pass through.
    """
    if not {"epsilon", "operator_eta"} <= gradients.keys():
        raise InputError('the gradients must include those by "epsilon" and "operator_eta"')
    others = {name: np.asarray(values, np.float64) for name, values in gradients.items() if name != "operator_eta"}
    by_epsilon, by_eta = _floats(gradients["epsilon"], gradients["operator_eta"])
    epsilon, eta, f = _floats(epsilon, operator_eta, f)
    by_delta = -by_eta / (np.where(eta > 0, eta, np.nan) * (f + 2 * epsilon))
    return others | {"epsilon": by_epsilon - (1 - eta**2) * by_delta, "delta": by_delta}
