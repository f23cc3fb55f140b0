"""Python's values as the library takes them: text for a key, or an array of floats."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

_LISTS_OF_WORDS = ("inversion.misfit", "inversion.parameters", "receivers.component")


def memory_of(values: Any) -> str | None:
    """The kind of GPU that holds an array, by DLPack's numbers; None for the host."""
    locate = getattr(values, "__dlpack_device__", None)
    return {2: "cuda", 13: "cuda", 10: "hip"}.get(int(locate()[0])) if locate else None


def as_floats(values: Any, name: str) -> NDArray[Any]:
    if memory_of(values):
        raise InputError(f"{name} must be on the host. To keep a model on the GPU, give it to `update`")
    try:
        array = np.asarray(values)
    except ValueError as failure:  # Its rows differ in length.
        raise InputError(f"{name} is not an array: {failure}") from None
    if array.dtype.kind not in "fiu" or (isinstance(values, np.ma.MaskedArray) and np.any(values.mask)):
        raise InputError(f"{name} must hold real numbers, none of them masked")
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])


def _as_words(key: str, value: Any) -> list[str]:
    """Each number in the fewest digits that its own type needs, so that float32's 0.004 is 0.004."""
    if isinstance(value, str) and key.lower() in _LISTS_OF_WORDS:
        return [value]
    if isinstance(value, (list, tuple)):
        return [word for member in value for word in _as_words(key, member)]
    as_floats(value, key)  # Refuses all but numbers.
    return [
        repr(float(np.format_float_scientific(number))) if number.dtype.kind == "f" else str(number)
        for number in np.asarray(value).ravel()
    ]


def as_text(key: str, value: Any) -> bytes | None:
    if value is None or isinstance(value, (str, os.PathLike)):
        text = None if value is None else os.fsencode(value)
    elif isinstance(value, (bool, np.bool_)):
        text = b"yes" if value else b"no"
    else:
        text = " ".join(_as_words(key, value)).encode()
    if b"\0" in key.encode() + (text or b""):
        raise InputError(f"{key!r} or its value holds a null character")
    return text


def takes_array(key: str, value: Any) -> bool:
    name = key.lower()
    has_axes = isinstance(value, (list, tuple)) or np.ndim(value) > 0
    return has_axes and (name.startswith("model.") or name.endswith((".file", ".wavelet", ".mask")))
