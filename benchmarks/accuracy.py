"""The time to a correct shot, and whether solver.accuracy delivers what it is asked for.

    python3 benchmarks/accuracy.py build/ttiwave cuda shot [OLD_COMMAND]     the standard shot, beside the baseline
    python3 benchmarks/accuracy.py build/ttiwave openmp section [OLD_COMMAND]
    python3 benchmarks/accuracy.py build/ttiwave cuda basins                 other seeds and frequencies, in 2-D
    python3 benchmarks/accuracy.py build/ttiwave cuda volumes                the same in 3-D
    python3 benchmarks/accuracy.py build/ttiwave cuda jobs JOB.ini...        jobs of your own, with one shot each

The baseline is the standard shot tuned by hand to 2% with the keys of release 1.0. OLD_COMMAND runs it, such as that
release's own ttiwave; `none` leaves it out. The other studies judge each accuracy against a run on a far finer mesh.
"""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from basin.basin import Basin, error
from jobs import Result, Solver

BASELINE = ["solver.scheme=collocated", "boundary.absorbing=60", "time.dt=0.00045"]
PIECES = ["solver.scheme=collocated", "solver.stretch=yes", "boundary.layer=thin", "time.remove_dispersion=yes"]
ACCURACIES = ("10%", "2%", "0.5%")


def timed(solver: Solver, job: str, keys: list[str], repeats: int) -> Result:
    """The last run's report, with the median times."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        runs.append(solver.run(job, *keys) | {"whole": time.perf_counter() - start})
    return runs[-1] | {name: statistics.median(run[name] for run in runs) for name in ("seconds", "whole")}


def standard_shot(solver: Solver, section: bool, old_command: str) -> None:
    Basin(section).write(solver.folder)
    job = str(solver.folder / "job.ini")
    expected = np.load(Path(__file__).parent / "basin" / f"{'section' if section else 'shot'}.expected.npy")
    rows = [("solver.accuracy=2%", solver, ["solver.accuracy=2%"], 3)]
    if old_command != "none":
        rows.append(("baseline", Solver(old_command, solver.backend, solver.folder), BASELINE, 1))
    results = []
    for label, runner, keys, repeats in rows:
        results.append(result := timed(runner, job, keys, repeats))
        print(f"{label}, on {result['device']}: {100 * error(runner.traces(), expected):.2f}% wrong,", end=" ")
        print(f"{result['node_steps'] / 1e9:.3g} G updates, stepping {result['seconds']:.3g} s,", end=" ")
        print(f"set-up {result['setup_seconds']:.3g} s, the whole command {result['whole']:.3g} s", flush=True)
    if len(results) == 2:
        for label, name in (("stepping", "seconds"), ("the whole command", "whole")):
            print(f"{label}: {results[1][name] / results[0][name]:.1f} x faster")


def deliver(solver: Solver, label: str, job: str, keys: list[str], refinement: float) -> None:
    """The judge's mesh is that much finer than the finest that any accuracy chose."""
    runs = [(solver.run(job, *keys, f"solver.accuracy={asked}"), solver.traces()) for asked in ACCURACIES]
    spacing = np.min([report["plan"]["spacing"] for report, _ in runs], axis=0) / refinement
    weights = "taylor" if refinement > 2 else "fit4.0"
    finest = [f"solver.spacing={' '.join(map(str, spacing))}", f"solver.weights={weights}", "boundary.absorbing=40"]
    solver.run(job, *keys, "solver.accuracy=none", *PIECES, *finest)
    cells = [
        f"{asked}: {100 * error(traces, solver.traces()):.2f}% (said {100 * report['estimated_error']:.2g}%)"
        f" in {report['node_steps'] / 1e9:.3g} G"
        for asked, (report, traces) in zip(ACCURACIES, runs, strict=True)
    ]
    print(f"{label}   " + "   ".join(cells), flush=True)


def basins(solver: Solver, section: bool) -> None:
    for seed, frequency in [(1, 10), (2, 6), (3, 14), (4, 8)] if section else [(1, 7), (2, 5)]:
        Basin(section, seed).write(solver.folder)
        label, job = f"seed {seed} at {frequency} Hz", str(solver.folder / "job.ini")
        deliver(solver, label, job, [f"source.frequency={frequency}"], 3 if section else 1.3)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        match sys.argv[1:]:
            case [command, backend, "shot" | "section" as kind, *old] if len(old) < 2:
                standard_shot(Solver(command, backend, Path(folder)), kind == "section", old[0] if old else command)
            case [command, backend, "basins" | "volumes" as kind]:
                basins(Solver(command, backend, Path(folder)), kind == "basins")
            case [command, backend, "jobs", *jobs] if jobs:
                for job in jobs:
                    deliver(Solver(command, backend, Path(folder)), job, job, [], 3.5)
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
