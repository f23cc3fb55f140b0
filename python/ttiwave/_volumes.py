"""Models and images in SEG-Y, SU, RSF, .npy or raw files."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._library import VolumeGrid, describe, library
from ._session import call_with_job
from ._values import as_floats, as_text


@dataclass(frozen=True, kw_only=True, eq=False)
class Volume:
    """`values` are [x, y, z], or [x, z] in 2-D. A spacing is 0 if the file does not give it."""

    values: NDArray[np.float32]
    spacing: tuple[float, float, float]
    origin: tuple[float, float, float]
    rotation: float  # Degrees from the positions' x axis, toward their y axis, to the grid's x axis.
    mirrored: bool  # Whether the grid's y axis is 90 degrees before its x axis.


def read_volume(path: str | os.PathLike[str], *, keys: Mapping[str, Any] | None = None) -> Volume:
    """Reads a model or an image. `keys` say how it is stored: "grid.shape", "model.axes" and those of [segy]."""
    name, grid = as_text("the path", path), VolumeGrid(ctypes.sizeof(VolumeGrid))
    call_with_job(keys, library.ttiw_read_volume, name, ctypes.byref(grid), None)
    values = np.zeros(grid.shape[:: 2 if grid.shape[1] == 1 else 1], np.float32)
    call_with_job(keys, library.ttiw_read_volume, name, ctypes.byref(grid), describe(values))
    return Volume(
        values=values,
        spacing=tuple(grid.spacing),
        origin=tuple(grid.origin),
        rotation=grid.rotation,
        mirrored=bool(grid.mirrored),
    )


def _triple(values: ArrayLike, name: str, y_in_2d: float | None) -> tuple[float, ...]:
    numbers = as_floats(values, name).ravel().tolist()
    if not 1 <= len(numbers) <= 3:
        raise InputError(f"{name} must be one number, x and z, or x, y and z")
    middle = numbers[0] if y_in_2d is None else y_in_2d
    return (numbers[0], middle, numbers[1]) if len(numbers) == 2 else tuple(numbers * (3 // len(numbers)))


def write_volume(
    path: str | os.PathLike[str],
    values: ArrayLike,
    spacing: ArrayLike = 0,
    origin: ArrayLike = 0,
    *,
    rotation: float = 0,
    mirrored: bool = False,
    keys: Mapping[str, Any] | None = None,
) -> None:
    """Writes [x, y, z] or [x, z] as float32, in the format that the path's ending names. The rest is as in `Volume`."""
    array = as_floats(values, "values")
    if array.ndim not in (2, 3):
        raise InputError("values must be [x, y, z] or [x, z]")
    shape = array.shape if array.ndim == 3 else (array.shape[0], 1, array.shape[1])
    place = _triple(spacing, "spacing", None), _triple(origin, "origin", 0), rotation, mirrored
    grid = VolumeGrid(ctypes.sizeof(VolumeGrid), 0, shape, *place)
    call_with_job(keys, library.ttiw_write_volume, as_text("the path", path), ctypes.byref(grid), describe(array))
