"""A shot that the caller steps."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import DeviceArray, describe_input, describe_output
from ._errors import InputError
from ._library import SteppedShot, clamped, library

if TYPE_CHECKING:
    from ._solver import Solver

_FIELDS = ("p", "m", "previous_p", "previous_m")


def _field(name: str) -> int:
    if name not in _FIELDS:
        raise InputError(f"there is no field {name!r}; they are {', '.join(_FIELDS)}")
    return _FIELDS.index(name)


class Stepper:
    """From `Solver.begin`. It lasts until the solver computes another shot, or is changed.

    The fields are "p", the pressure, and "m", the auxiliary field, and "previous_p" and "previous_m" from before the
    latest step. Nodes are the mesh's, which is the model's grid unless the job asks for an accuracy or a spacing. They
    count from the model's first, so those of the absorbing layer may be negative. Corners, shapes and arrays are
    (x, y, z), or (x, z) in 2-D, and a corner is (0, 0, 0) by default.
    """

    def __init__(self, solver: Solver, shot: int) -> None:
        self._solver, self._shot = solver, shot
        self._mesh_shape = solver.summary.mesh_shape
        self._axes = slice(None, None, 2 if self._mesh_shape[1] == 1 else 1)
        self._token = solver._latest_stepper = object()

    @property
    def steps(self) -> int:
        """In the whole shot."""
        return int(self._describe().steps)

    @property
    def steps_taken(self) -> int:
        return int(self._describe().steps_taken)

    @property
    def time(self) -> float:
        """Of "p" and "m", in seconds. A shot may start before time zero."""
        return float(self._describe().time)

    @property
    def box(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The corner and the shape of all the shot's nodes, with the absorbing layer."""
        info = self._describe()
        return tuple(info.corner[self._axes]), tuple(info.shape[self._axes])

    def position(self, node: Sequence[int]) -> tuple[float, ...]:
        """A node's x, y and z, in metres."""
        position = (ctypes.c_double * 3)()
        self._call(library.ttiw_solver_node_position, self._node(node), position)
        return tuple(position)

    def advance(self, steps: int | None = 1) -> None:
        """Takes some steps, or with None all that are left."""
        self._call(library.ttiw_solver_advance, self.steps - self.steps_taken if steps is None else clamped(steps))

    def advance_with_source(
        self,
        p: ArrayLike | DeviceArray | None = None,
        m: ArrayLike | DeviceArray | None = None,
        corner: Sequence[int] | None = None,
    ) -> None:
        """Takes one step, with terms added in a box to the equations for p and m, as a wavelet over a volume."""
        terms = [
            None if term is None else describe_input(term, "a source term", self._solver.stream) for term in (p, m)
        ]
        self._call(library.ttiw_solver_advance_with_source, self._node(corner), *terms)

    def read(
        self,
        field: str = "p",
        corner: Sequence[int] | None = None,
        shape: Sequence[int] | None = None,
        *,
        out: Any = None,
    ) -> Any:
        """A box of a field. It has the shape of `out`, which may be on the GPU, and by default ends with the mesh."""
        start = self._node(corner)
        if out is None:
            rest = [max(1, end - first) for first, end in zip(start, self._mesh_shape, strict=True)][self._axes]
            out = np.zeros(rest if shape is None else shape, self._solver.dtype)
        self._call(
            library.ttiw_solver_read_wavefield, _field(field), start, describe_output(out, "out", self._solver.stream)
        )
        return out

    def write(self, field: str, values: ArrayLike | DeviceArray, corner: Sequence[int] | None = None) -> None:
        """Replaces a box of a field. A free surface stays at zero."""
        array = describe_input(values, "values", self._solver.stream)
        self._call(library.ttiw_solver_write_wavefield, _field(field), self._node(corner), array)

    def save(self, slot: int = 0) -> None:
        """Keeps the wavefield and the number of steps taken on the device, in one of `saved_states` slots."""
        self._call(library.ttiw_solver_save_state, clamped(slot, 32))

    def restore(self, slot: int = 0) -> None:
        """Goes back, or forward, to a saved state."""
        self._call(library.ttiw_solver_restore_state, clamped(slot, 32))

    def traces(self, *, out: Any = None) -> Any:
        """What the receivers have recorded, as [receiver, sample], with the steps that are left as silent."""
        out = self._solver._traces(self._shot) if out is None else out
        self._call(library.ttiw_solver_read_traces, describe_output(out, "out", self._solver.stream))
        return out

    def _node(self, node: Sequence[int] | None) -> Any:
        indices = [0, 0, 0] if node is None else [clamped(index) for index in node]
        if len(indices) == 2 and self._mesh_shape[1] == 1:
            indices.insert(1, 0)
        if len(indices) != 3:
            raise InputError("a node is (x, y, z), or (x, z) in 2-D")
        return (ctypes.c_int64 * 3)(*indices)

    def _describe(self) -> SteppedShot:
        info = SteppedShot(ctypes.sizeof(SteppedShot))
        self._call(library.ttiw_solver_describe_stepped_shot, ctypes.byref(info))
        return info

    def _call(self, function: Callable[..., int], *arguments: Any) -> None:
        if self._solver._latest_stepper is not self._token:
            raise InputError("this shot has ended, since the solver has begun another")
        self._solver._call(function, *arguments)
