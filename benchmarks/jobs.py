"""Times real jobs against the plain benchmark on the same device, in the same run.

    python3 benchmarks/jobs.py build/ttiwave cuda [NAME...]

With no name, all but `huge` run. `section` takes its job file from TTIWAVE_SECTION, and by default the layered example.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
BENCHMARK = str(EXAMPLES / "benchmark.ini")
SHAPE = (412, 423, 476)
RANGES = {
    "vp": (2000, 3000),
    "density": (1800, 2200),
    "epsilon": (0.1, 0.2),
    "delta": (0, 0.1),
    "tilt": (0, 60),
    "azimuth": (0, 90),
    "f": (0.8, 0.85),
    "damping": (0.1, 1),
}
WATER = {"vp": 1500, "density": 1000, "f": 0.8}  # The rest are 0.
Result = dict[str, Any]


class Solver:
    def __init__(self, command: str, backend: str, folder: Path) -> None:
        self.command, self.backend, self.folder = command, backend, folder

    def call(self, *arguments: str) -> Result:
        """Adds the process's peak memory to its JSON."""
        line = [self.command, *arguments, "--json", "--quiet", "--backend", self.backend]
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            result: Result = json.load(process.stdout)
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"failed: {' '.join(line)}")
        return result | {"peak_host_bytes": usage.ru_maxrss * 1024}

    def run(self, job: str, *keys: str) -> Result:
        return self.call("run", job, f"output.traces={self.folder / 'traces.npy'}", *keys)

    def traces(self) -> np.ndarray[Any, Any]:
        return np.asarray(np.load(self.folder / "traces.npy"), dtype=float)

    def bench(self, *arguments: str) -> Result:
        return self.call("bench", "--repeats", "3", f"backend.{self.backend}.tune=yes", *arguments)


def difference(traces: np.ndarray[Any, Any], expected: np.ndarray[Any, Any]) -> float:
    return float(np.linalg.norm(traces - expected) / np.linalg.norm(expected))


def sizes(solver: Solver) -> None:
    standard = solver.bench()
    shapes = [SHAPE, (320, 320, 320), (512, 512, 512), (409, 419, 479)]
    for shape in shapes + ([(1024, 1024, 1024)] if solver.backend == "cuda" else []):
        steps = ["-tn", "20"] if shape[0] == 1024 else []
        result = standard if shape == SHAPE else solver.bench("-d", *map(str, shape), *steps)
        rate = result["gpts_per_s"]
        print(f"{shape}: {rate:.3g} GPts/s, {rate / standard['gpts_per_s']:.2f} of the standard size,", end=" ")
        print(f"{result['device_bytes'] / np.prod(shape):.1f} bytes a node")


def orders(solver: Solver) -> None:
    for order in (4, 12, 16):
        print(f"order {order}: {solver.bench('--order', str(order))['gpts_per_s']:.3g} GPts/s")


def constants(solver: Solver) -> None:
    plain = solver.bench()["gpts_per_s"]
    for name, varying in (
        ("only vp varies", ["vp"]),
        ("VTI, constant density", ["vp", "epsilon", "delta"]),
        ("all but the damping vary", list(RANGES)[:-1]),
    ):
        keys = [f"model.{key}={0 if key == 'tilt' else low}" for key, (low, _) in RANGES.items() if key not in varying]
        result = solver.bench(*keys)
        print(f"{name}: {result['gpts_per_s'] / plain:.2f} of the benchmark's rate,", end=" ")
        print(f"{result['device_bytes'] / np.prod(SHAPE):.1f} bytes a node")


def adaptive(solver: Solver) -> None:
    """A surface shot whose record lasts one crossing of the model at its top layer's speed."""
    side = 100 if solver.backend == "openmp" else 360
    width = 10 * (side - 1)
    layers = f"layers 2000 {0.3 * width} 2400 {0.6 * width} 2800"
    keys = [f"grid.shape={side} {side} {side}", f"model.vp={layers}", "model.density=2000", "time.start=rest"]
    keys += [f"time.duration={width / 2000}", "time.dt=auto", "boundary.absorbing=20", "boundary.free_surface=yes"]
    keys += [f"source.position={width / 2} {width / 2} 15", "source.frequency=15"]
    keys += [f"receivers.patch=0 0 15 {width} {width} 15 20 20"]
    full = solver.run(BENCHMARK, *keys, "solver.adaptive=no")
    expected = solver.traces()
    boxed = solver.run(BENCHMARK, *keys)
    print(f"adaptive box: {full['seconds'] / boxed['seconds']:.2f} x faster,", end=" ")
    print(f"{boxed['node_steps'] / full['node_steps']:.2f} of the nodes,", end=" ")
    print(f"differs by {difference(solver.traces(), expected):.1e}")


def section(solver: Solver) -> None:
    job = os.environ.get("TTIWAVE_SECTION", str(EXAMPLES / "layered.ini"))
    keys = ["boundary.absorbing=auto", "solver.adaptive=no", "output.snapshots=", "solver.interpolation=sinc"]
    keys += ["solver.accuracy=none"]
    for shots in (1,) if solver.backend == "openmp" else (1, 64):
        runs = [solver.run(job, *keys, f"source.line=100 0 25 2900 0 25 {shots}") for _ in range(3)]
        rate = statistics.median(run["gpts_per_s"] for run in runs)
        print(f"{shots} shot(s) on {runs[0]['padded_shape']}: {rate:.3g} GPts/s")


def recording(solver: Solver) -> None:
    plain = solver.bench()["gpts_per_s"]
    patch = "receivers.patch=3 3 27 4100 4200 27 400 250"
    snapshots = [f"output.snapshots={solver.folder / 'movie.npy'}", "output.snapshot_interval=0.25"]
    for name, keys in (
        ("100,000 receivers between nodes", [patch]),
        ("the same, resampled to 4 ms", [patch, "output.sample_interval=0.004"]),
        ("the whole grid saved every 500 steps", snapshots),
    ):
        rate = solver.run(BENCHMARK, "time.steps=1900", *keys)["gpts_per_s"]
        print(f"{name}: {rate / plain:.2f} of the benchmark's rate")


def write_model(solver: Solver, water_nodes: int = 0) -> list[str]:
    """The benchmark's random rock as files, below that much water. Returns the keys that name them."""
    random = np.random.default_rng(0)
    for key, (low, high) in RANGES.items():
        values = low + (high - low) * random.random(SHAPE, dtype=np.float32)
        values[:, :, :water_nodes] = WATER.get(key, 0)
        np.save(solver.folder / f"{key}.npy", values)
    return [f"model.{key}={solver.folder / key}.npy" for key in RANGES]


def water(solver: Solver) -> None:
    keys = write_model(solver, SHAPE[2] // 3)
    for scheme in ("staggered", "collocated"):
        plain, deep = (
            solver.run(BENCHMARK, f"solver.scheme={scheme}", "time.steps=500", *more)["gpts_per_s"]
            for more in ([], keys)
        )
        print(f"{scheme}, with the top third water: {deep:.3g} GPts/s, {deep / plain:.2f} of the benchmark's rate")


def setup(solver: Solver) -> None:
    keys = write_model(solver)
    keys += ["time.start=rest", "source.position=2000 2000 20", "source.frequency=10", "time.dt=auto", "time.steps=5"]
    runs = [solver.run(BENCHMARK, *keys) for _ in range(3)]
    print(
        f"eight .npy files read and prepared in {statistics.median(run['setup_seconds'] for run in runs):.2f} s,",
        end=" ",
    )
    print(f"with {runs[0]['peak_host_bytes'] / np.prod(SHAPE):.1f} bytes a node on the host")


def huge(solver: Solver) -> None:
    """A shot in the far corner of more than 2^31 nodes, against the reference on that corner alone."""
    keys = [f"model.{key}={high}" for key, (_, high) in RANGES.items()]
    keys += ["model.vp=layers 3000 13020 2700"]  # Stored in full, so that its index passes 2^31 too.
    keys += ["time.start=rest", "time.steps=70", "time.dt=0.001", "source.frequency=35", "solver.adaptive=no"]
    keys += ["source.position=13043 13031 13052", "receivers.line=12990 13000 12980 13090 13090 13090 12"]
    result = solver.run(BENCHMARK, *keys, "grid.shape=1310 1310 1310")
    traces = solver.traces()
    reference = Solver(solver.command, "reference", solver.folder)
    reference.run(BENCHMARK, *keys, "grid.shape=50 50 50", "grid.origin=12600 12600 12600")
    print(f"{np.prod(result['shape']):,} nodes: {result['gpts_per_s']:.3g} GPts/s,", end=" ")
    error = difference(traces, solver.traces())
    print(f"the far corner differs from the reference by {error:.1e}")
    if not error < 1e-5:
        sys.exit("that is wrong")


def main() -> None:
    jobs: list[Callable[[Solver], None]] = [sizes, orders, constants, water, adaptive, section, recording, setup, huge]
    by_name = {job.__name__: job for job in jobs}
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(by_name):
        sys.exit(f"{__doc__}\nNames: {', '.join(by_name)}")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[3:] or list(by_name)[:-1]:
            by_name[name](Solver(sys.argv[1], sys.argv[2], Path(folder)))
            sys.stdout.flush()


if __name__ == "__main__":
    main()
