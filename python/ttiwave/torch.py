"""Modelling as a differentiable PyTorch function. Tensors may be on any device; their values pass through the host."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from ._errors import InputError
from ._solver import Array, Solver


def _to_numpy(tensor: torch.Tensor) -> Array:
    return np.asarray(tensor.detach().cpu().to(torch.float64 if tensor.dtype == torch.float64 else torch.float32))


def _update(solver: Solver, names: tuple[str, ...], tensors: Iterable[torch.Tensor]) -> None:
    solver.update(**dict(zip(names, map(_to_numpy, tensors), strict=True)))


def _restore(ctx: Any) -> None:
    """Another forward pass may have updated the solver since this one."""
    changed = {name for name, revision in ctx.solver._revisions.items() if revision != ctx.revisions[name]}
    if lost := changed - set(ctx.names):
        raise InputError(f"{', '.join(sorted(lost))} changed since the forward pass, which was not given it")
    if changed:
        _update(ctx.solver, ctx.names, ctx.saved_tensors)
        ctx.revisions = dict(ctx.solver._revisions)


class _Modelling(torch.autograd.Function):  # type: ignore[misc]
    """`apply(solver, shots, names, *tensors)`; `model` is the handier form."""

    @staticmethod
    def forward(ctx: Any, solver: Solver, shots: list[int], names: tuple[str, ...], *tensors: torch.Tensor) -> Any:
        _update(solver, names, tensors)
        ctx.solver, ctx.shots, ctx.names, ctx.revisions = solver, shots, names, dict(solver._revisions)
        ctx.save_for_backward(*tensors)
        return tuple(torch.from_numpy(solver.model(shot)).to(tensors[0].device) for shot in shots)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[misc]
    def backward(ctx: Any, *residuals: torch.Tensor) -> Any:
        _restore(ctx)
        wanted = [name for name, needed in zip(ctx.names, ctx.needs_input_grad[3:], strict=True) if needed]
        tensors = dict(zip(ctx.names, ctx.saved_tensors, strict=True))
        sums = {name: torch.zeros_like(tensors[name]) for name in wanted}
        for shot, residual in zip(ctx.shots, residuals, strict=True):
            if not residual.any():
                continue
            for name, values in ctx.solver.adjoint(shot, _to_numpy(residual), wanted).items():
                part, total = torch.from_numpy(values), sums[name]
                total += (part.reshape(total.shape) if total.ndim else part.sum()).to(total)
        return None, None, None, *map(sums.get, ctx.names)


def model(solver: Solver, shots: Iterable[int] | None = None, **parameters: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Updates the solver with the parameters, and returns a gather for each shot, by default all.

    Gradients reach any of vp, density, epsilon, operator_eta and wavelet. No wavefield is kept until `backward`.
    """
    if not parameters:
        raise InputError("give at least one parameter, such as vp=tensor")
    chosen = list(range(solver.summary.shots) if shots is None else shots)
    return tuple(_Modelling.apply(solver, chosen, tuple(parameters), *parameters.values()))
