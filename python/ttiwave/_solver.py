"""A job on a backend, kept across iterations."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _library
from ._arrays import DeviceArray, describe_input, describe_output
from ._communicator import describe_communicator
from ._errors import CancelledError, InputError
from ._library import PARAMETERS, clamped, describe, describe_parameters, library, pointers_to
from ._session import Job, open_solver
from ._stepper import Stepper
from ._summary import Statistics, Summary, read_statistics, summarise
from ._values import as_floats, memory_of
from ._worker import on_calling_thread

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

Array = NDArray[np.floating[Any]]
Names = str | Iterable[str]
Values = ArrayLike | DeviceArray


@dataclass(frozen=True, kw_only=True, eq=False)
class Snapshot:
    """The pressure in a box of the model's grid, as [x, y, z], and the box's first node."""

    frame: int
    time: float
    corner: tuple[int, int, int]
    pressure: NDArray[np.float32]


class Solver:
    """`job` is a job file, or a mapping such as {"model.vp": array, "time.duration": 2}; `keys` override it.

    Keys apply in order, so of two rivals, such as time.duration and time.steps, the later replaces the earlier.

    The parameters are "vp", "density", "epsilon", "operator_eta" and "tilt", in SI units and degrees and shaped
    [x, y, z] or in 2-D [x, z], and "wavelet".

    Shots count from 0, and traces are [receiver, sample]. Results have the type `dtype`; the backend computes in its
    own, which is float64 only for "reference".

    Arrays may be on the solver's GPU, if `summary.memory` names its kind. A result goes there if you give `out`. They
    are used in order with the work on `stream`, which is the address of a CUDA stream, or 0 for the default one.

    With an mpi4py `communicator`, each of its processes takes a domain of every shot. They must then all make the same
    calls, `close` included, which frees the solver's copy of it. `progress` shows a bar for each call that steps.
    """

    def __init__(
        self,
        job: Job,
        keys: Mapping[str, Any] | None = None,
        *,
        dtype: DTypeLike = np.float32,
        progress: bool = False,
        stream: int = 0,
        communicator: Any = None,
    ) -> None:
        self._dtype = np.dtype(dtype)
        if self.dtype not in (np.dtype(np.float32), np.dtype(np.float64)):
            raise InputError("dtype must be float32 or float64")
        self.stream = stream
        self._latest_stepper: object = None
        # A duplicate, so that the solver's messages never meet the caller's.
        self._communicator = None if communicator is None else communicator.Dup()
        if communicator is None:
            self._session = open_solver(job, keys, progress, library.ttiw_solver_create)
        else:
            try:
                self._callbacks = ctypes.pointer(describe_communicator(self._communicator))
                self._session = open_solver(job, keys, progress, library.ttiw_solver_create_in_domains, self._callbacks)
            except BaseException:
                self._free_communicator()
                raise
        self._session.close_with(self)
        self._revisions = dict.fromkeys(PARAMETERS, 0)  # How often each has been updated.
        self._shot_revisions: dict[int, int] = {}  # The same for each shot.

    def close(self) -> None:
        """Frees the device's memory now, and not when the solver is collected."""
        self._session.close_from_caller()
        self._free_communicator()

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise InputError("a solver cannot be copied or pickled; make another from its job")

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def summary(self) -> Summary:
        """The job as resolved."""
        return summarise(self._session)

    @property
    def statistics(self) -> Statistics:
        """The shots and steps so far, and the time that they took."""
        return read_statistics(self._session)

    def get(self, name: str, *, out: Any = None) -> Any:
        """A copy of a parameter's present values."""
        arrays = self._outputs(name, None if out is None else {name: out})
        self._call(library.ttiw_solver_get_parameters, self._describe_outputs(arrays))
        return arrays[name]

    def update(
        self,
        *,
        vp: Values | None = None,
        density: Values | None = None,
        epsilon: Values | None = None,
        operator_eta: Values | None = None,
        tilt: Values | None = None,
        wavelet: Values | None = None,
        **values: Values,
    ) -> None:
        """Sets parameters, all or none. The time step and the absorbing layer stay as they were."""
        arrays = self._inputs(
            values
            | dict(vp=vp, density=density, epsilon=epsilon, operator_eta=operator_eta, tilt=tilt, wavelet=wavelet)
        )
        self._call(library.ttiw_solver_set_parameters, describe_parameters(arrays))
        for name in arrays:
            self._revisions[name] += 1

    def set_shot(
        self,
        shot: int = 0,
        *,
        sources: Values | None = None,
        receivers: Values | None = None,
        wavelets: Values | None = None,
        wavelet_interval: float | None = None,
    ) -> None:
        """Changes a shot, and leaves the model loaded. One past the last is added, and starts as a copy of the last.

        `sources` are [n, 3] in metres, or one position, and fire together. `receivers` are [n, 3], or [n, 4] with 0
        for the pressure and 1 to 3 for vx to vz. `wavelets` are [source, sample] from time zero, by default at the
        summary's wavelet_interval. What is not given stays, but new sources without wavelets fire the solver's.
        """
        tables = [
            None
            if values is None
            else describe_input(
                values if memory_of(values) else np.atleast_2d(as_floats(values, name)), name, self.stream
            )
            for name, values in (("sources", sources), ("receivers", receivers), ("wavelets", wavelets))
        ]
        interval = self.summary.wavelet_interval if wavelet_interval is None else wavelet_interval
        change = _library.Acquisition(ctypes.sizeof(_library.Acquisition), 0, *tables, interval)
        self._call(library.ttiw_solver_set_shot, clamped(shot), ctypes.byref(change))
        self._shot_revisions[shot] = self._shot_revisions.get(shot, 0) + 1

    def model(self, shot: int = 0, *, out: Any = None, on_snapshot: Callable[[Snapshot], object] | None = None) -> Any:
        """A shot's traces. `on_snapshot` is called as the keys output.snapshot_interval and snapshot_box say."""
        traces = self._traces(shot) if out is None else out
        arguments = clamped(shot), describe_output(traces, "out", self.stream)
        if on_snapshot is None:
            self._call(library.ttiw_solver_model_shot, *arguments)
            return traces
        with _calling_back(lambda _user, pointer: on_snapshot(_copy_snapshot(pointer.contents))) as callback:
            self._call(library.ttiw_solver_model_snapshots, *arguments, _library.SnapshotCallback(callback), None)
        return traces

    def model_and_keep(self, shots: Iterable[int], by: Names = "vp", *, out: Sequence[Any] | None = None) -> list[Any]:
        """Each shot's traces. It keeps the wavefields of as many of the last as fit, for gradients `by` these.

        `adjoint` then takes no forward run for them, until the solver changes or computes another, so go backward.
        """
        chosen = [clamped(shot) for shot in shots]
        gathers = [self._traces(shot) for shot in chosen] if out is None else list(out)
        if not chosen or len(gathers) != len(chosen):
            raise InputError("give at least one shot, and in `out` an array for each")
        wanted = sum(1 << PARAMETERS.index(name) for name in self._shapes(by))
        arrays = pointers_to([describe_output(gather, "out", self.stream) for gather in gathers])
        self._call(
            library.ttiw_solver_model_and_keep, len(chosen), (ctypes.c_int64 * len(chosen))(*chosen), arrays, wanted
        )
        return gathers

    def begin(self, shot: int = 0, *, saved_states: int = 0, backward: Values | None = None) -> Stepper:
        """Puts a shot at rest, to be stepped by hand, with room on the device to save some states.

        With traces in `backward`, the receivers send those back from the last step on, which is the adjoint wavefield.
        """
        traces = None if backward is None else describe_input(backward, "backward", self.stream)
        how = _library.Stepping(ctypes.sizeof(_library.Stepping), clamped(saved_states, 32), traces)
        self._call(library.ttiw_solver_begin_shot, clamped(shot), ctypes.byref(how))
        return Stepper(self, shot)

    def born(
        self,
        shot: int = 0,
        *,
        vp: Values | None = None,
        density: Values | None = None,
        epsilon: Values | None = None,
        operator_eta: Values | None = None,
        tilt: Values | None = None,
        wavelet: Values | None = None,
        out: Any = None,
        **changes: Values,
    ) -> Any:
        """The change in the traces, to first order, for these changes in parameters."""
        arrays = describe_parameters(
            self._inputs(
                changes
                | dict(vp=vp, density=density, epsilon=epsilon, operator_eta=operator_eta, tilt=tilt, wavelet=wavelet)
            )
        )
        traces = self._traces(shot) if out is None else out
        self._call(library.ttiw_solver_born_shot, clamped(shot), arrays, describe_output(traces, "out", self.stream))
        return traces

    def adjoint(
        self, shot: int, traces: Values, by: Names = "vp", *, out: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """The transpose of `born`: the gradient of sum(traces * model(shot)). By "wavelet", it is adjoint modelling.

        `out` maps parameters to arrays that their gradients are added to, and stands in place of `by`.
        """
        array, gradients = describe_input(traces, "traces", self.stream), self._outputs(by, out)
        self._call(library.ttiw_solver_adjoint_shot, clamped(shot), array, self._describe_outputs(gradients))
        return gradients

    def gradient(
        self,
        residual: Callable[[int, Array], ArrayLike],
        by: Names = "vp",
        shots: Iterable[int] | None = None,
        *,
        out: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        """The gradient of any misfit, summed over shots. `residual(shot, traces)` is its derivative by the traces."""
        gradients = self._outputs(by, out)
        for shot in range(self.summary.shots) if shots is None else shots:
            self._add_gradient(shot, residual, gradients)
        return gradients

    def misfit(
        self,
        observed: Mapping[int, ArrayLike] | Iterable[ArrayLike],
        by: Names = "vp",
        *,
        out: Mapping[str, Any] | None = None,
    ) -> tuple[float, dict[str, Any]]:
        """Half the sum of squared differences, and its gradient. Give a gather for every shot, or some by index."""
        gathers = observed if isinstance(observed, Mapping) else dict(enumerate(observed))
        if not isinstance(observed, Mapping) and len(gathers) != self.summary.shots:
            raise InputError(f"there are {len(gathers)} gathers for {self.summary.shots} shot(s)")
        halves = []

        def difference(shot: int, traces: Array) -> Array:
            values: Array = traces - _shaped_like(traces, gathers[shot], f"the gather of shot {shot}")
            halves.append(float(np.square(values, dtype=np.float64).sum()) / 2)
            return values

        gradients = self.gradient(difference, by, gathers, out=out)
        return sum(halves), gradients

    def illumination(self, shots: Iterable[int] | None = None) -> Array:
        """The energy of the sources' wavefields at each node, summed over time and shots, to precondition with."""
        energy = np.zeros(self._shape("vp"), self.dtype)
        for shot in range(self.summary.shots) if shots is None else shots:
            self._call(library.ttiw_solver_illuminate_shot, clamped(shot), describe(energy))
        return energy

    def born_operator(self, by: Names = "vp", shots: Iterable[int] | None = None) -> LinearOperator:
        """`born` and `adjoint` as an operator for SciPy's solvers, and for `pylops.aslinearoperator`.

        It maps changes in the parameters to changes in the shots' traces, each flattened and joined in the order given.
        """
        from scipy.sparse.linalg import LinearOperator  # Nothing else needs SciPy.

        shapes = self._shapes(by)
        chosen = list(range(self.summary.shots) if shots is None else shots)
        gathers = [self._gather_shape(shot) for shot in chosen]

        def forward(vector: Array) -> Array:
            changes = dict(zip(shapes, _split(vector, shapes.values()), strict=True))
            return np.concatenate([self.born(shot, **changes).ravel() for shot in chosen])

        def backward(vector: Array) -> Array:
            total = np.zeros(columns, self.dtype)
            for shot, traces in zip(chosen, _split(vector, gathers), strict=True):
                total += np.concatenate([part.ravel() for part in self.adjoint(shot, traces, shapes).values()])
            return total

        rows, columns = sum(map(math.prod, gathers)), sum(map(math.prod, shapes.values()))
        return LinearOperator((rows, columns), matvec=forward, rmatvec=backward, dtype=self.dtype)

    def run(self) -> None:
        """As `ttiwave run`: models every shot into `output.traces`."""
        self._call(library.ttiw_solver_run)

    def _free_communicator(self) -> None:
        own, self._communicator = self._communicator, None
        if own is not None:
            own.Free()

    def _add_gradient(self, shot: int, residual: Callable[[int, Array], ArrayLike], sums: dict[str, Any]) -> None:
        traces = self._traces(shot)

        def replace(*_: Any) -> None:
            traces[:] = _shaped_like(traces, residual(shot, traces.copy()), "the residual")

        with _calling_back(replace) as callback:
            arguments = describe(traces), _library.ResidualCallback(callback), None, self._describe_outputs(sums)
            self._call(library.ttiw_solver_gradient_shot, shot, *arguments)

    def _call(self, function: Callable[..., int], *arguments: Any) -> None:
        self._session.call(function, self._session.solver, *arguments)

    def _gather_shape(self, shot: int) -> tuple[int, int]:
        count = ctypes.c_int64()
        self._call(library.ttiw_solver_receiver_count, clamped(shot), ctypes.byref(count))
        return count.value, self.summary.samples

    def _traces(self, shot: int) -> Array:
        return np.zeros(self._gather_shape(shot), self.dtype)

    def _shape(self, name: str) -> tuple[int, ...]:
        if name not in PARAMETERS:
            hint = "; ttiwave.operator_eta_from_delta converts Thomsen's" if name in ("delta", "eta") else ""
            raise InputError(f"there is no parameter {name!r}; they are {', '.join(PARAMETERS)}{hint}")
        summary = self.summary
        return (summary.wavelet_samples,) if name == "wavelet" else summary.shape[:: 2 if summary.shape[1] == 1 else 1]

    def _shapes(self, names: Names) -> dict[str, tuple[int, ...]]:
        return {name: self._shape(name) for name in ([names] if isinstance(names, str) else names)}

    def _outputs(self, names: Names, out: Mapping[str, Any] | None) -> dict[str, Any]:
        shapes = self._shapes(names if out is None else out)
        return {name: np.zeros(shape, self.dtype) if out is None else out[name] for name, shape in shapes.items()}

    def _describe_outputs(self, arrays: Mapping[str, Any]) -> Any:
        return describe_parameters({name: describe_output(array, name, self.stream) for name, array in arrays.items()})

    def _inputs(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Descriptors of those that are given. A number stands for that value everywhere."""
        arrays = {}
        for name, shape in self._shapes(name for name, value in values.items() if value is not None).items():
            value = values[name] if memory_of(values[name]) else as_floats(values[name], name)
            if isinstance(value, np.ndarray) and value.ndim == 0:
                value = np.full(shape, value)
            arrays[name] = describe_input(value, name, self.stream)
        return arrays


@contextmanager
def _calling_back(function: Callable[..., object]) -> Iterator[Callable[..., int]]:
    """Gives a callback for the library. What the function raises stops the call, and is raised again here."""
    failures: list[BaseException] = []

    def attempt(arguments: tuple[Any, ...]) -> int:
        try:
            function(*arguments)
        except BaseException as failure:  # ctypes would print it, and go on.
            failures.append(failure)
        return len(failures)

    try:
        yield lambda *arguments: on_calling_thread(lambda: attempt(arguments))
    except CancelledError:
        if failures:
            raise failures[0] from None
        raise


def _copy_snapshot(theirs: _library.Snapshot) -> Snapshot:
    array = theirs.pressure.contents
    pressure = np.ctypeslib.as_array(ctypes.cast(array.data, ctypes.POINTER(ctypes.c_float)), tuple(array.shape))
    return Snapshot(frame=theirs.frame, time=theirs.time, corner=tuple(theirs.corner), pressure=pressure.copy())


def _split(vector: Array, shapes: Collection[tuple[int, ...]]) -> list[Array]:
    parts = np.split(np.ravel(vector), np.cumsum([math.prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _shaped_like(traces: Array, values: ArrayLike, name: str) -> Array:
    array = as_floats(values, name)
    if array.shape != traces.shape:
        raise InputError(f"{name} has the shape {array.shape}, and the traces have {traces.shape}")
    return array
