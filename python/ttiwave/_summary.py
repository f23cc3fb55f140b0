"""What a job resolves to, and what a solver has done."""

from __future__ import annotations

import ctypes
import math
import os
from dataclasses import dataclass, fields
from typing import Any

from . import _library
from ._library import library
from ._session import Session


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The job as resolved; ttiwave.h explains each member."""

    backend: str
    device_name: str
    scheme: str
    order: int
    shape: tuple[int, int, int]
    padded_shape: tuple[int, int, int]
    spacing: tuple[float, float, float]
    origin: tuple[float, float, float]
    rotation: float
    mirrored: int
    dt: float
    dt_limit: float
    steps: int
    samples: int
    sample_interval: float
    shots: int
    traces: int
    wavelet_samples: int
    wavelet_interval: float
    cells_per_wavelength: float
    safe_frequency: float
    dispersion_error: float
    advice: tuple[str, ...]
    device_bytes: int
    output: str | None
    output_bytes: int
    storage: str | None
    storage_bytes: int
    stored_states: int
    forward_sweeps: float
    accuracy: float = 0.0
    estimated_error: float | None = None
    mesh_shape: tuple[int, int, int] = (0, 0, 0)
    mesh_spacing: tuple[float, float, float] = (0.0, 0.0, 0.0)
    deepest_spacing: float = 0.0
    weights: str = "taylor"
    layer: str = "sponge"
    layer_cells: int = 0
    averaged: bool = False
    dispersion_removed: bool = False
    host_bytes: int = 0
    device: int = 0
    memory: str | None = None  # "cuda" or "hip", if it takes arrays on its GPU.


def summarise(session: Session) -> Summary:
    def plain(name: str) -> Any:
        value = getattr(theirs, name)
        if isinstance(value, bytes):
            return tuple(os.fsdecode(value).splitlines()) if name == "advice" else os.fsdecode(value)
        if name in ("averaged", "dispersion_removed"):
            return bool(value)
        if name == "memory":
            return (None, "cuda", "hip")[value]
        if name == "estimated_error" and math.isnan(value):
            return None
        return tuple(value) if isinstance(value, ctypes.Array) else value

    theirs = _library.Summary(ctypes.sizeof(_library.Summary))
    session.call(library.ttiw_solver_summary, session.solver, ctypes.byref(theirs))
    return Summary(**{field.name: plain(field.name) for field in fields(Summary)})


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """What a solver has done since it was made; ttiwave.h explains each member."""

    shots: int
    resumed_shots: int
    node_steps: float
    setup_seconds: float
    step_seconds: float


def read_statistics(session: Session) -> Statistics:
    theirs = _library.Statistics(ctypes.sizeof(_library.Statistics))
    session.call(library.ttiw_solver_statistics, session.solver, ctypes.byref(theirs))
    return Statistics(**{field.name: getattr(theirs, field.name) for field in fields(Statistics)})
