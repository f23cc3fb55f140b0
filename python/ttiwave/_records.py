"""Shot records in SEG-Y or SU, as shots with their geometry and sampling."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._library import RecordedShot, clamped, describe, library, pointers_to
from ._session import Job, call_with_job, closed_on_failure, open_job
from ._values import as_floats, as_text

_COMPONENTS = ("pressure", "vx", "vy", "vz")


@dataclass(frozen=True, kw_only=True, eq=False)
class Shot:
    """Positions are x, y and z in metres, with z down. Sample k of a trace is at time k * sample_interval."""

    number: int
    source: tuple[float, float, float]
    receivers: NDArray[np.float64]  # [trace, 3]
    components: tuple[str, ...]  # Of each trace.
    traces: NDArray[np.float32]  # [trace, sample]
    sample_interval: float

    @property
    def keys(self) -> dict[str, Any]:
        """With these, `Solver(job, shot.keys).model()` gives the shot's traces, if they are of one component."""
        if len(set(self.components)) > 1:
            raise InputError("the shot has several components; take the receivers of one, and model those")
        return {
            "source.position": self.source,
            "receivers.file": self.receivers,
            "receivers.moving": False,
            "receivers.component": None if self.components[0] == "pressure" else self.components[0],
            "time.duration": (self.traces.shape[1] - 1) * self.sample_interval,
            "output.sample_interval": self.sample_interval,
        }


class Records(Sequence[Shot]):
    """The shots of a file, or of a pattern such as "shot_*.sgy", grouped as `migrate` and `invert` group them.

    `job` and `keys` are as a solver's, and give what the files need, such as the [segy] keys. A shot is read when it
    is asked for.
    """

    def __init__(self, path: str | os.PathLike[str], job: Job | None = None, *, keys: Mapping[str, Any] | None = None):
        session = self._session = open_job(job or {}, keys)
        with closed_on_failure(session):
            name = as_text("the path", path)
            session.call(library.ttiw_shot_records_open, session.job, name, ctypes.byref(session.records))
            self._count: int = self._describe(0).shots
        session.close_with(self)

    def close(self) -> None:
        self._session.close_from_caller()

    def __enter__(self) -> Records:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Shot: ...

    @overload
    def __getitem__(self, index: slice) -> list[Shot]: ...

    def __getitem__(self, index: int | slice) -> Shot | list[Shot]:
        chosen = range(self._count)[index]
        return [self._read(shot) for shot in chosen] if isinstance(chosen, range) else self._read(chosen)

    def _describe(self, index: int) -> RecordedShot:
        info = RecordedShot(ctypes.sizeof(RecordedShot))
        self._session.call(library.ttiw_shot_records_describe, self._session.records, index, ctypes.byref(info))
        return info

    def _read(self, index: int) -> Shot:
        info, session = self._describe(index), self._session
        stations, traces = np.zeros((info.traces, 4)), np.zeros((info.traces, info.samples), np.float32)
        session.call(library.ttiw_shot_records_read, session.records, index, describe(stations), describe(traces))
        return Shot(
            number=info.number,
            source=tuple(info.source),
            receivers=stations[:, :3].copy(),
            components=tuple(_COMPONENTS[int(code)] for code in stations[:, 3]),
            traces=traces,
            sample_interval=info.sample_interval,
        )


def _stations(shot: Shot) -> NDArray[Any]:
    receivers = as_floats(shot.receivers, "receivers")
    if receivers.shape != (len(shot.components), 3) or not set(shot.components) <= set(_COMPONENTS):
        raise InputError(f"shot {shot.number} needs x, y, z and one of {', '.join(_COMPONENTS)} for each receiver")
    codes = [_COMPONENTS.index(component) for component in shot.components]
    return np.column_stack([receivers, codes]) if any(codes) else receivers


def write_records(
    path: str | os.PathLike[str], shots: Iterable[Shot], *, keys: Mapping[str, Any] | None = None
) -> None:
    """Writes shots with their geometry as SEG-Y or SU, by the path's ending. They must all be sampled alike."""
    infos, stations, gathers = [], [], []
    for shot in shots:
        traces = as_floats(shot.traces, "traces")
        if traces.ndim != 2 or len(shot.source) != 3:
            raise InputError(f"shot {shot.number} needs traces that are [trace, sample], and a source's x, y and z")
        facts = clamped(shot.number), tuple(shot.source), *traces.shape, shot.sample_interval
        infos.append(ctypes.pointer(RecordedShot(ctypes.sizeof(RecordedShot), 0, 0, *facts)))
        stations.append(describe(_stations(shot)))
        gathers.append(describe(traces))
    if not infos:
        raise InputError("there are no shots to write")
    arrays = map(pointers_to, (infos, stations, gathers))
    call_with_job(keys, library.ttiw_shot_records_write, as_text("the path", path), len(infos), *arrays)
