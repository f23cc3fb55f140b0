"""An mpi4py communicator, as the library's callbacks."""

from __future__ import annotations

import ctypes
import logging
from collections.abc import Callable
from typing import Any

from ._library import Communicator
from ._worker import on_calling_thread


def _bytes_at(address: int, count: int) -> Any:
    return (ctypes.c_char * count).from_address(address)


def _reporting(call: Callable[..., None]) -> Callable[..., int]:
    """MPI may allow calls from only the thread that started it, and ctypes would hide an exception."""

    def attempt(arguments: tuple[Any, ...]) -> int:
        try:
            call(*arguments)
        except Exception:
            logging.getLogger("ttiwave").exception("MPI failed")
            return 1
        return 0

    return lambda _user, *arguments: on_calling_thread(lambda: attempt(arguments))


def describe_communicator(own: Any) -> Communicator:
    """All its processes call this together. No one else may send messages on it."""
    from mpi4py import MPI

    requests = []
    reductions = [(MPI.FLOAT, MPI.SUM), (MPI.DOUBLE, MPI.SUM), (MPI.UINT32_T, MPI.MAX)]

    def all_gather(mine: int, count: int, everyones: int) -> None:
        own.Allgather([_bytes_at(mine, count), MPI.BYTE], [_bytes_at(everyones, count * own.size), MPI.BYTE])

    def all_reduce(how: int, values: int, count: int) -> None:
        kind, operation = reductions[how]
        own.Allreduce(MPI.IN_PLACE, [_bytes_at(values, count * kind.size), kind], operation)

    def start_exchange(sides: Any) -> None:
        for side, neighbour in zip(sides[:2], (own.rank - 1, own.rank + 1), strict=True):
            for start, address, count in (
                (own.Irecv, getattr(side, "in"), side.in_bytes),
                (own.Isend, side.out, side.out_bytes),
            ):
                if count:
                    requests.append(start([_bytes_at(address, count), MPI.UINT64_T], neighbour))

    def finish_exchange() -> None:
        MPI.Request.Waitall(requests)
        requests.clear()

    host = own.Split_type(MPI.COMM_TYPE_SHARED)
    made = Communicator(ctypes.sizeof(Communicator), 0, own.rank, own.size, host.rank, host.size)
    host.Free()
    for call in (all_gather, all_reduce, start_exchange, finish_exchange):
        setattr(made, call.__name__, type(getattr(made, call.__name__))(_reporting(call)))
    return made
