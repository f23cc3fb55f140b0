"""ttiwave.h, for ctypes."""

from __future__ import annotations

import ctypes
import operator
import os
from collections.abc import Mapping, Sequence
from ctypes import c_char_p, c_double, c_int32, c_int64, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

PARAMETERS = ("vp", "density", "epsilon", "operator_eta", "wavelet", "tilt")


def _members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Array(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_uint32),
        ("type", c_int32),
        ("data", c_void_p),
        ("rank", c_int64),
        *_members(c_int64 * 3, "shape strides"),
        ("memory", c_int64),
        ("stream", c_void_p),
    ]


ArrayPointer = ctypes.POINTER(Array)


class Parameters(ctypes.Structure):
    _fields_ = [*_members(c_uint32, "struct_size reserved"), *_members(ArrayPointer, " ".join(PARAMETERS))]


class Summary(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_uint32),
        ("order", c_int32),
        *_members(c_int64 * 3, "shape padded_shape"),
        *_members(c_double * 3, "spacing origin"),
        ("rotation", c_double),
        ("mirrored", c_int64),
        *_members(c_double, "dt dt_limit"),
        *_members(c_int64, "steps samples"),
        ("sample_interval", c_double),
        *_members(c_int64, "shots traces"),
        *_members(c_double, "cells_per_wavelength safe_frequency dispersion_error"),
        *_members(c_int64, "device_bytes output_bytes"),
        *_members(c_char_p, "backend device_name scheme output advice"),
        ("wavelet_samples", c_int64),
        ("wavelet_interval", c_double),
        ("storage", c_char_p),
        *_members(c_int64, "storage_bytes stored_states"),
        *_members(c_double, "forward_sweeps accuracy estimated_error"),
        ("mesh_shape", c_int64 * 3),
        ("mesh_spacing", c_double * 3),
        ("deepest_spacing", c_double),
        *_members(c_char_p, "weights layer"),
        ("layer_cells", c_int64),
        *_members(c_int32, "averaged dispersion_removed"),
        ("host_bytes", c_int64),
        *_members(c_int32, "device memory"),
    ]


class Statistics(ctypes.Structure):
    _fields_ = [
        *_members(c_uint32, "struct_size reserved"),
        *_members(c_int64, "shots resumed_shots"),
        *_members(c_double, "node_steps setup_seconds step_seconds"),
    ]


class Iteration(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_uint32),
        ("band", c_int32),
        ("frequency", c_double),
        ("iteration", c_int64),
        ("misfit", c_double),
        ("evaluations", c_int64),
        ("seconds", c_double),
    ]


class RecordedShot(ctypes.Structure):
    _fields_ = [
        *_members(c_uint32, "struct_size reserved"),
        *_members(c_int64, "shots number"),
        ("source", c_double * 3),
        *_members(c_int64, "traces samples"),
        ("sample_interval", c_double),
    ]


class Progress(ctypes.Structure):
    _fields_ = [
        *_members(c_uint32, "struct_size reserved"),
        *_members(c_int64, "shots_done shots steps_done steps shots_in_hand"),
    ]


class KeyInfo(ctypes.Structure):
    _fields_ = [*_members(c_uint32, "struct_size reserved"), *_members(c_char_p, "name default_value example meaning")]


class BackendInfo(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_uint32),
        ("device", c_int32),
        *_members(c_char_p, "name path description problem device_name runtime"),
        *_members(c_int32, "device_kind priority"),
        ("free_bytes", c_int64),
        ("features", c_char_p),
    ]


class Acquisition(ctypes.Structure):
    _fields_ = [
        *_members(c_uint32, "struct_size reserved"),
        *_members(ArrayPointer, "sources receivers wavelets"),
        ("wavelet_interval", c_double),
    ]


class Snapshot(ctypes.Structure):
    _fields_ = [
        *_members(c_uint32, "struct_size reserved"),
        ("frame", c_int64),
        ("time", c_double),
        ("corner", c_int64 * 3),
        ("pressure", ArrayPointer),
    ]


class Stepping(ctypes.Structure):
    _fields_ = [("struct_size", c_uint32), ("saved_states", c_int32), ("backward_traces", ArrayPointer)]


class SteppedShot(ctypes.Structure):
    _fields_ = [
        *_members(c_uint32, "struct_size reserved"),
        *_members(c_int64, "steps_taken steps"),
        ("time", c_double),
        *_members(c_int64 * 3, "corner shape"),
    ]


class HaloMessages(ctypes.Structure):
    _fields_ = [*_members(c_void_p, "out in"), *_members(c_int64, "out_bytes in_bytes")]


class Communicator(ctypes.Structure):
    _fields_ = [
        *_members(c_uint32, "struct_size device_messages"),
        *_members(c_int32, "rank size host_rank host_size"),
        ("user", c_void_p),
        ("all_gather", ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_int64, c_void_p)),
        ("all_reduce", ctypes.CFUNCTYPE(c_int32, c_void_p, c_int32, c_void_p, c_int64)),
        ("start_exchange", ctypes.CFUNCTYPE(c_int32, c_void_p, ctypes.POINTER(HaloMessages))),
        ("finish_exchange", ctypes.CFUNCTYPE(c_int32, c_void_p)),
    ]


class VolumeGrid(ctypes.Structure):
    _fields_ = [
        *_members(c_uint32, "struct_size reserved"),
        ("shape", c_int64 * 3),
        *_members(c_double * 3, "spacing origin"),
        ("rotation", c_double),
        ("mirrored", c_int64),
    ]


ProgressCallback = ctypes.CFUNCTYPE(c_int32, c_void_p, ctypes.POINTER(Progress))
BackendCallback = ctypes.CFUNCTYPE(None, c_void_p, ctypes.POINTER(BackendInfo))
SnapshotCallback = ctypes.CFUNCTYPE(c_int32, c_void_p, ctypes.POINTER(Snapshot))
LogCallback = ctypes.CFUNCTYPE(None, c_void_p, c_int32, c_char_p)
ResidualCallback = ctypes.CFUNCTYPE(c_int32, c_void_p, c_int64, c_void_p)


def describe(values: NDArray[Any]) -> Any:
    """A pointer to a descriptor of a contiguous array of floats, which it keeps alive."""
    descriptor = Array(ctypes.sizeof(Array), values.itemsize, values.ctypes.data, values.ndim, values.shape[:3])
    descriptor.owner = values
    return ctypes.pointer(descriptor)


def describe_parameters(arrays: Mapping[str, Any]) -> Any:
    """From a pointer to each one's descriptor."""
    return ctypes.pointer(Parameters(ctypes.sizeof(Parameters), **arrays))


def pointers_to(things: Sequence[Any]) -> Any:
    """A C array of these pointers, which keeps them alive."""
    return (type(things[0]) * len(things))(*things)


def clamped(number: int, bits: int = 64) -> int:
    """The nearest integer that fits, for the library to refuse. ctypes would silently keep only the low bits."""
    return max(-(1 << bits - 1), min(operator.index(number), (1 << bits - 1) - 1))


def _load() -> ctypes.CDLL:
    """TTIWAVE_LIBRARY names another libttiwave.so, such as a build tree's."""
    loaded = ctypes.CDLL(os.environ.get("TTIWAVE_LIBRARY") or str(Path(__file__).with_name("libttiwave.so")))
    pointer, text, status = c_void_p, c_char_p, c_int32
    # The result and then the arguments, in the order of the header.
    signatures: dict[str, list[Any]] = {
        "version": [text],
        "context_create": [status, pointer],
        "context_destroy": [None, pointer],
        "context_message": [text, pointer],
        "context_set_log": [None, pointer, LogCallback, pointer],
        "context_set_progress": [None, pointer, ProgressCallback, pointer],
        "context_set_cancelled": [None, pointer, c_int32],
        "job_create": [status, pointer, pointer],
        "job_destroy": [None, pointer],
        "job_load": [status, pointer, text],
        "job_set": [status, pointer, text, text],
        "job_set_array": [status, pointer, text, pointer],
        "key_describe": [c_int32, c_int64, pointer],
        "job_list_backends": [status, pointer, BackendCallback, pointer],
        "solver_create": [status, pointer, pointer],
        "solver_create_migration": [status, pointer, pointer],
        "solver_create_inversion": [status, pointer, pointer],
        "solver_destroy": [None, pointer],
        "solver_summary": [status, pointer, pointer],
        "solver_receiver_count": [status, pointer, c_int64, pointer],
        "solver_model_shot": [status, pointer, c_int64, pointer],
        "solver_run": [status, pointer],
        "solver_set_shot": [status, pointer, c_int64, pointer],
        "solver_model_snapshots": [status, pointer, c_int64, pointer, SnapshotCallback, pointer],
        "solver_begin_shot": [status, pointer, c_int64, pointer],
        "solver_describe_stepped_shot": [status, pointer, pointer],
        "solver_node_position": [status, pointer, pointer, pointer],
        "solver_advance": [status, pointer, c_int64],
        "solver_advance_with_source": [status, pointer, pointer, pointer, pointer],
        "solver_read_wavefield": [status, pointer, c_int32, pointer, pointer],
        "solver_write_wavefield": [status, pointer, c_int32, pointer, pointer],
        "solver_save_state": [status, pointer, c_int32],
        "solver_restore_state": [status, pointer, c_int32],
        "solver_read_traces": [status, pointer, pointer],
        "solver_create_in_domains": [status, pointer, pointer, pointer],
        "solver_get_parameters": [status, pointer, pointer],
        "solver_set_parameters": [status, pointer, pointer],
        "solver_born_shot": [status, pointer, c_int64, pointer, pointer],
        "solver_adjoint_shot": [status, pointer, c_int64, pointer, pointer],
        "solver_model_and_keep": [status, pointer, c_int64, pointer, pointer, c_uint32],
        "solver_gradient_shot": [status, pointer, c_int64, pointer, ResidualCallback, pointer, pointer],
        "solver_illuminate_shot": [status, pointer, c_int64, pointer],
        "misfit": [status, pointer, c_int32, pointer, pointer, pointer, pointer],
        "solver_describe_iteration": [c_int32, pointer, c_int64, pointer],
        "solver_statistics": [status, pointer, pointer],
        "shot_records_open": [status, pointer, text, pointer],
        "shot_records_close": [None, pointer],
        "shot_records_describe": [status, pointer, c_int64, pointer],
        "shot_records_read": [status, pointer, c_int64, pointer, pointer],
        "shot_records_write": [status, pointer, text, c_int64, pointer, pointer, pointer],
        "read_volume": [status, pointer, text, pointer, pointer],
        "write_volume": [status, pointer, text, pointer, pointer],
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(loaded, f"ttiw_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()
