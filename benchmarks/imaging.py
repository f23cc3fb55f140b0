"""What a migration and a gradient of the standard shot cost at 2%, and what their compressed wavefield loses.

    python3 benchmarks/imaging.py build/ttiwave cuda shot
    python3 benchmarks/imaging.py build/ttiwave openmp section [KEY=VALUE...]

The gradient needs the Python package. Each one's stepping is compared with that of its forward run, and its result with
that of imaging.error = none.
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import ttiwave
from basin.basin import Basin
from jobs import Solver, difference

EXACT = "imaging.error=none"


def migration(solver: Solver, job: str, keys: list[str]) -> None:
    records, image = solver.folder / "records.sgy", solver.folder / "image.npy"
    keys = [*keys, f"migration.data={records}", f"output.reflectivity={image}", "output.traces="]
    solver.call("run", job, *keys, f"output.traces={records}")
    packed = solver.call("migrate", job, *keys)
    values = np.load(image)
    # A migration takes a finer mesh than modelling does, so its forward run is timed on that mesh.
    spacing = " ".join(map(str, packed["plan"]["spacing"]))
    forward = solver.run(job, *keys[:-3], f"solver.spacing={spacing}", f"solver.weights={packed['plan']['weights']}")
    exact = solver.call("migrate", job, *keys, EXACT)
    print(f"on {packed['device']}: forward {forward['seconds']:.3g} s")
    for run in (packed, exact):
        print(f"migration, {run['storage']}: {run['seconds'] / forward['seconds']:.2f} x,", end=" ")
        print(f"{run['storage_bytes'] / 1e9:.3g} GB")
    print(f"the reflectivities differ by {100 * difference(values, np.load(image)):.2f}%", flush=True)


def gradient(backend: str, job: str, keys: list[str]) -> None:
    results = []
    for more in ([], [EXACT]):
        with ttiwave.Solver(job, dict(key.split("=", 1) for key in [*keys, *more, f"solver.backend={backend}"])) as one:
            # What a model that is 2% too slow in the rock would leave, as in an inversion.
            vp = one.get("vp")
            observed = one.model()
            one.update(vp=np.where(vp > 1550, 0.98 * vp, vp))
            one.misfit([observed])  # Only the first allocates.
            before = one.statistics.step_seconds
            one.model()
            middle, start = one.statistics.step_seconds, time.perf_counter()
            by_vp = one.misfit([observed])[1]["vp"]
            whole, stepping, summary = time.perf_counter() - start, one.statistics.step_seconds - middle, one.summary
        results.append(by_vp.astype(float))
        print(f"vp gradient, {summary.storage}: {stepping / (middle - before):.2f} x {middle - before:.3g} s,", end=" ")
        print(f"{summary.storage_bytes / 1e9:.3g} GB; the whole call takes {whole:.3g} s", flush=True)
    print(f"the gradients differ by {100 * difference(*results):.2f}%")


def main() -> None:
    match sys.argv[1:]:
        case [command, backend, "shot" | "section" as kind, *keys]:
            with tempfile.TemporaryDirectory() as folder:
                Basin(kind == "section").write(Path(folder))
                job, keys = f"{folder}/job.ini", ["solver.accuracy=2%", *keys]
                migration(Solver(command, backend, Path(folder)), job, keys)
                gradient(backend, job, keys)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
