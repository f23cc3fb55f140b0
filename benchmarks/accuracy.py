"""Error against run time for both schemes, over a range of grids and time steps.

    python3 benchmarks/accuracy.py build/ttiwave cuda uniform > uniform.json
    python3 benchmarks/accuracy.py build/ttiwave cuda compass FOLDER > compass.json
    python3 benchmarks/accuracy.py plot accuracy.png uniform.json compass.json

FOLDER holds the BG Compass section as bg_compass_vp.sgy, _epsilon.sgy, _delta.sgy and _theta_rad.sgy.
"""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from exact import Array, UniformRock
from jobs import Result, Solver, difference

SCHEMES = ("staggered", "collocated")
SHOTS = 16  # Enough to fill a GPU with 2-D grids.
INTERVAL = 0.004
COMMON = ["solver.adaptive=no", f"solver.batch={SHOTS}", f"output.sample_interval={INTERVAL}"]


class Study:
    def __init__(self, solver: Solver, keys: list[str], grid: Callable[[float], list[str]]) -> None:
        """`grid` gives the keys for a spacing."""
        self.solver, self.keys, self.grid, self.job = solver, COMMON + keys, grid, str(solver.folder / "empty.ini")
        Path(self.job).write_text("[grid]\n")

    def run(self, scheme: str, spacing: float, share: float) -> Result:
        """With this share of the stable limit as the time step."""
        keys = [*self.keys, f"solver.scheme={scheme}", *self.grid(spacing)]
        dt = share * self.solver.call("check", self.job, *keys)["dt_limit"]
        seconds = self.solver.run(self.job, *keys, f"time.dt={dt}")["seconds"]
        return {"scheme": scheme, "spacing": spacing, "dt": dt, "seconds": seconds / SHOTS}

    def sweep(self, spacings: Iterable[float], shares: Iterable[float], expected: Array) -> list[Result]:
        return [
            self.run(*choice) | {"error": difference(self.solver.traces(), expected)}
            for choice in itertools.product(SCHEMES, spacings, shares)
        ]


def uniform(solver: Solver) -> Result:
    rock, angles = UniformRock(), np.radians(np.arange(0, 180, 15))
    offsets: Array = 1000.0 * np.array([np.cos(angles), np.sin(angles)]).T
    np.savetxt(solver.folder / "ring.csv", offsets + [0, 1500], delimiter=",")
    keys = [f"model.{name}={value}" for name, value in vars(rock).items()]
    keys += ["grid.shape=2 1 2", "grid.spacing=3000", "boundary.absorbing=0", "time.duration=0.76"]
    keys += [f"source.line=1450 0 1500 1550 0 1500 {SHOTS}", "source.frequency=20", "receivers.moving=yes"]
    study = Study(
        solver, [*keys, f"receivers.file={solver.folder / 'ring.csv'}"], lambda spacing: [f"grid.resample={spacing}"]
    )
    expected = np.array([rock.traces(offsets, np.arange(191.0) * INTERVAL, 20)] * SHOTS)
    return {
        "title": "Uniform, tilted 45°",
        "runs": study.sweep((20, 15, 12, 10, 7.5, 5, 3), (0.9, 0.45, 0.2, 0.1), expected),
    }


def refine(values: Array, factor: float) -> Array:
    """The band-limited function through a grid's values: the one earth that every grid at least as fine can hold."""
    for _ in range(2):
        cells = len(values) - 1
        spectrum = np.fft.rfft(np.concatenate([values, values[-2:0:-1]]), axis=0)
        spectrum[-1] /= 2 if factor > 1 else 1
        finer = round(cells * factor)
        values = factor * np.fft.irfft(spectrum, 2 * finer, axis=0)[: finer + 1].T
    return values


def compass(solver: Solver, folder: str) -> Result:
    def load(name: str) -> Array:
        copy = solver.folder / "copy.npy"
        subprocess.run([solver.command, "convert", "-q", f"{folder}/bg_compass_{name}.sgy", copy], check=True)
        return np.asarray(np.load(copy), dtype=float)

    vp, epsilon, delta, tilt = map(load, ("vp", "epsilon", "delta", "theta_rad"))

    def grid(spacing: float) -> list[str]:
        """Refines what the equations are linear in, or nearly."""
        factor = 12.5 / spacing
        slowness2, stretch, root, angle = (
            refine(v, factor) for v in (vp**-2, epsilon, abs(epsilon - delta) ** 0.5, tilt)
        )
        model = {"vp": slowness2**-0.5, "epsilon": stretch, "delta": stretch - root**2, "tilt": np.degrees(angle)}
        for name, values in model.items():
            np.save(solver.folder / name, values)
        keys = [f"grid.spacing={spacing}", f"boundary.absorbing={round(80 * factor)}"]
        return keys + [f"model.{name}={solver.folder / name}.npy" for name in model]

    keys = [f"source.line=500 0 25 3500 0 25 {SHOTS}", "source.frequency=12", "receivers.line=0 0 300 4050 0 300 82"]
    study = Study(solver, [*keys, "boundary.free_surface=yes", "time.duration=2"], grid)
    study.run("collocated", 12.5 / 3, 0.2)
    coarser = solver.traces()
    study.run("collocated", 12.5 / 4, 0.2)
    expected = solver.traces()
    runs = study.sweep((12.5, 12.5 / 1.5, 12.5 / 2), (0.9, 0.45, 0.2), expected)
    return {"title": "BG Compass section", "doubt": difference(coarser, expected), "runs": runs}


def frontier(runs: list[Result]) -> list[Result]:
    """The runs that no other beats in both time and error."""
    best: list[Result] = []
    for run in sorted(runs, key=lambda run: run["seconds"]):
        if not best or run["error"] < best[-1]["error"]:
            best.append(run)
    return best


def plot(path: str, studies: list[Result]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5 * len(studies), 3.6), layout="constrained")
    for index, study in enumerate(studies):
        axes = figure.add_subplot(1, len(studies), index + 1)
        for scheme, colour, marker in zip(SCHEMES, ("C0", "C1"), "os", strict=True):
            runs = [run for run in study["runs"] if run["scheme"] == scheme]
            every, best = ([(1000 * r["seconds"], 100 * r["error"]) for r in some] for some in (runs, frontier(runs)))
            axes.loglog(*zip(*every, strict=True), marker, color=colour, alpha=0.25, markersize=4)
            axes.loglog(*zip(*best, strict=True), marker + "-", color=colour, markersize=4, label=scheme)
        axes.set(title=study["title"], xlabel="milliseconds a shot", ylabel="error in the traces (%)")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        match sys.argv[1:]:
            case ["plot", path, *files] if files:
                plot(path, [json.loads(Path(file).read_text()) for file in files])
            case [command, backend, "uniform"]:
                print(json.dumps(uniform(Solver(command, backend, Path(folder)))))
            case [command, backend, "compass", data]:
                print(json.dumps(compass(Solver(command, backend, Path(folder)), data)))
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
