"""What a gradient costs, and what an inversion achieves. Both need the Python package, and `compass` needs SciPy.

    python3 benchmarks/inversion.py cuda cost [SIDE STEPS]
    python3 benchmarks/inversion.py cuda compass FOLDER

FOLDER holds the BG Compass section as bg_compass_vp.sgy, _epsilon.sgy, _delta.sgy and _theta_rad.sgy.
"""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import ttiwave
from numpy.typing import NDArray

Array = NDArray[np.float64]


def seconds(call: Callable[[], Any], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def cost(backend: str, side: int = 400, steps: int = 2000) -> None:
    """One shot on `side` nodes along each axis, padding included, with every property varying."""
    layer = side // 10
    far = 10 * (side - 2 * layer - 1)
    ranges = {"vp": "2000 3000", "density": "1800 2200", "epsilon": "0.1 0.2", "delta": "0 0.1", "tilt": "0 60"}
    ranges |= {"azimuth": "0 90", "f": "0.8 0.85", "damping": "0.1 1"}
    job: dict[str, Any] = {f"model.{name}": f"random {limits}" for name, limits in ranges.items()}
    job |= {"grid.shape": [side - 2 * layer] * 3, "grid.spacing": 10, "boundary.absorbing": layer, "time.steps": steps}
    job |= {"source.position": (far / 2, far / 2, 25), "source.frequency": 15, "solver.backend": backend}
    job |= {"receivers.patch": (3, 3, 25, far - 3, far - 3, 25, 50, 50), "solver.adaptive": False}
    solver = ttiwave.Solver(job)
    traces = solver.model()
    forward = seconds(solver.model, 3)
    first = seconds(lambda: solver.adjoint(0, traces), 1)
    later = seconds(lambda: solver.adjoint(0, traces), 3)
    summary = solver.summary
    print(f"{summary.padded_shape} on {summary.device_name}: forward {forward:.3g} s")
    print(f"vp gradient {later:.3g} s, {later / forward:.2f} x; the first, which allocates, {first / forward:.2f} x")
    print(f"{summary.storage}: {summary.stored_states} states, {summary.storage_bytes / 1e9:.3g} GB,", end=" ")
    print(f"{summary.forward_sweeps:.3g} sweeps")
    print(f"Born for vp {seconds(lambda: solver.born(vp=1), 1) / forward:.2f} x")


def compass(backend: str, folder: str) -> None:
    """Inverts noise-free data of the same solver for vp, in two bands. The anisotropy and the water are known."""
    from scipy.ndimage import gaussian_filter
    from scipy.optimize import minimize

    files = {"vp": "vp", "epsilon": "epsilon", "delta": "delta", "tilt": "theta_rad"}
    job: dict[str, Any] = {f"model.{name}": f"{folder}/bg_compass_{file}.sgy" for name, file in files.items()}
    job |= {"grid.spacing": 12.5, "grid.origin": (0, 0, 0), "model.angle_unit": "radians", "solver.backend": backend}
    job |= {"source.line": (100, 0, 25, 3950, 0, 25, 12), "receivers.line": (0, 0, 25, 4050, 0, 25, 163)}
    job |= {"time.duration": 2.6, "time.dt": 0.001, "boundary.absorbing": 60, "output.sample_interval": 0.008}
    job |= {"imaging.subsample": "auto"}
    solvers = [ttiwave.Solver(job, {"source.frequency": frequency}) for frequency in (4, 8)]
    truth = solvers[0].get("vp").astype(float)
    rock = truth > 1550
    start = np.where(rock, 1 / gaussian_filter(1 / truth, 12), truth)
    weights = 1000 * rock * np.linspace(0.3, 1.5, truth.shape[1])  # The data see less of what is deep.
    bounds = np.array([(limit - start) / np.maximum(weights, 1) * rock for limit in (1450, 4800)]).reshape(2, -1).T
    steps, began = np.zeros(truth.size), time.perf_counter()

    for solver in solvers:
        observed = [solver.model(shot) for shot in range(solver.summary.shots)]
        solver.update(vp=start)
        first = solver.misfit(observed, by=())[0]

        def objective(
            values: Array, solver: ttiwave.Solver = solver, observed: Any = observed, first: float = first
        ) -> tuple[float, Array]:
            solver.update(vp=start + weights * values.reshape(start.shape))
            misfit, gradients = solver.misfit(observed)
            return 100 * misfit / first, 100 * (weights * gradients["vp"]).ravel() / first

        result = minimize(objective, steps, method="L-BFGS-B", jac=True, bounds=bounds, options={"maxiter": 10})
        steps = result.x
        error = np.linalg.norm(start + weights * steps.reshape(start.shape) - truth) / np.linalg.norm(start - truth)
        print(f"after {result.nfev} gradients, at {time.perf_counter() - began:.0f} s: the misfit is", end=" ")
        print(f"{100 / result.fun:.1f} x less than the starting model's, and the model's error {error:.3f} of its")
        solver.close()


def main() -> None:
    match sys.argv[1:]:
        case [backend, "cost", *size] if len(size) in (0, 2):
            cost(backend, *map(int, size))
        case [backend, "compass", folder]:
            compass(backend, folder)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
