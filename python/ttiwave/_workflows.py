"""The workflows that go from files to files."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from . import _library
from ._errors import UnfittedError
from ._library import library
from ._session import Job, Session, open_solver
from ._summary import Summary, summarise


def migrate(job: Job, keys: Mapping[str, Any] | None = None, *, progress: bool = False) -> Summary:
    """As `ttiwave migrate`: from `migration.data` to `output.reflectivity`, `output.gathers` or `output.image`."""
    session = open_solver(job, keys, progress, library.ttiw_solver_create_migration)
    try:
        session.call(library.ttiw_solver_run, session.solver)
        return summarise(session)
    finally:
        session.close()


@dataclass(frozen=True, kw_only=True)
class Iteration:
    """A row of an inversion's history; ttiwave.h explains each member."""

    band: int
    frequency: float
    iteration: int
    misfit: float
    evaluations: int
    seconds: float


def invert(job: Job, keys: Mapping[str, Any] | None = None, *, progress: bool = False) -> list[Iteration]:
    """As `ttiwave invert`: from `inversion.data` to `output.model`. Returns the history of the misfit."""
    session = open_solver(job, keys, progress, library.ttiw_solver_create_inversion)
    try:
        session.call(library.ttiw_solver_run, session.solver)
        return _read_history(session)
    except UnfittedError as failure:
        failure.history = _read_history(session)
        raise
    finally:
        session.close()


def _read_history(session: Session) -> list[Iteration]:
    history: list[Iteration] = []
    row = _library.Iteration(ctypes.sizeof(_library.Iteration))
    while library.ttiw_solver_describe_iteration(session.solver, len(history), ctypes.byref(row)):
        history.append(Iteration(**{field.name: getattr(row, field.name) for field in fields(Iteration)}))
    return history
