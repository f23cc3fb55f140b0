"""What the library knows: the keys of a job, and the backends on this machine."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._library import BackendCallback, KeyInfo, library
from ._session import call_with_job


def _text(value: bytes | None) -> str | None:
    return None if value is None else os.fsdecode(value)


@dataclass(frozen=True, kw_only=True)
class Key:
    """A key of a job. Its default is None if leaving it out is not the same as giving any value."""

    name: str
    default: str | None
    example: str | None
    meaning: str


def keys() -> dict[str, Key]:
    """Every key of a job, by its name, such as "time.duration"."""
    found: dict[str, Key] = {}
    info = KeyInfo(ctypes.sizeof(KeyInfo))
    while library.ttiw_key_describe(len(found), ctypes.byref(info)):
        name = info.name.decode()
        found[name] = Key(
            name=name, default=_text(info.default_value), example=_text(info.example), meaning=info.meaning.decode()
        )
    return found


@dataclass(frozen=True, kw_only=True)
class Backend:
    """A plugin on one device, or one that is unusable for the reason in `problem`.

    `name` and `device` are the values for "solver.backend" and "solver.device". By default a job takes the highest
    `priority`.
    """

    name: str | None
    path: str
    problem: str | None
    device: int | None
    device_name: str | None
    is_gpu: bool
    runtime: str | None
    priority: int
    free_bytes: int
    features: tuple[str, ...]


def backends(keys: Mapping[str, Any] | None = None) -> list[Backend]:
    """Each device of each plugin. `keys` may give "solver.plugin_path" and the backends' options."""
    found: list[Backend] = []

    def add(_user: int, pointer: Any) -> None:
        info = pointer.contents
        found.append(
            Backend(
                name=_text(info.name),
                path=os.fsdecode(info.path),
                problem=_text(info.problem),
                device=None if info.problem else info.device,
                device_name=_text(info.device_name),
                is_gpu=info.device_kind == 2,
                runtime=_text(info.runtime),
                priority=info.priority,
                free_bytes=info.free_bytes,
                features=tuple(info.features.decode().split(", ")) if info.features else (),
            )
        )

    call_with_job(keys, library.ttiw_job_list_backends, BackendCallback(add), None)
    return found
