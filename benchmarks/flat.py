"""How truly a migration images four flat reflectors, from a line source's records and from a point source's.
It also gives the error that a compressed wavefield adds to the images of single shots.

    python3 benchmarks/flat.py build/ttiwave openmp

The reflectors are steps in density alone, so each has the coefficient 0.1 at every angle. It needs SciPy and the Python
package.
"""

from __future__ import annotations

import dataclasses
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import ttiwave
from jobs import Solver, difference
from scipy.signal import hilbert, resample

SPACING, SHAPE, COEFFICIENT = 12.5, (241, 181), 0.1
DEPTHS = (500, 1000, 1500, 2000)  # Of the first node below each step.
RECEIVER_SPACING = 25
JOB = f"""[grid]
spacing = {SPACING}
[model]
vp = vp.npy
density = density.npy
[time]
duration = 2.2
[boundary]
absorbing = 40
[source]
line = 500 0 8  2500 0 8  21
frequency = 12
[receivers]
line = -1000 0 10  1000 0 10  81
moving = yes
outside = drop
[imaging]
subsample = auto
[output]
traces = line.sgy
sample_interval = 0.004
reflectivity = image.npy
"""


def write_model(folder: Path, suffix: str, across: tuple[int, ...]) -> None:
    z = np.broadcast_to(np.arange(SHAPE[1]) * SPACING, (*across, SHAPE[1]))
    steps = sum(z >= depth for depth in DEPTHS)
    np.save(folder / f"vp{suffix}.npy", 1500 + z)
    np.save(folder / f"density{suffix}.npy", 1000 * ((1 + COEFFICIENT) / (1 - COEFFICIENT)) ** steps)


def write_point_records(solver: Solver, job: str) -> None:
    """The beds are flat, so one shot in 3-D gives the trace for every offset."""
    folder = solver.folder
    write_model(folder, "_3d", (97, 17))
    keys = [f"model.{name}={folder / name}_3d.npy" for name in ("vp", "density")]
    keys += ["source.position=100 100 8", "receivers.moving=no", "receivers.line=100 100 10 1100 100 10 41"]
    keys += ["solver.scheme=collocated", "boundary.layer=thin", "boundary.absorbing=24", "time.remove_dispersion=yes"]
    solver.run(job, *keys)
    by_offset, shots = solver.traces(), []
    for shot in ttiwave.Records(folder / "line.sgy"):
        offsets = np.abs(shot.receivers[:, 0] - shot.source[0])
        shots.append(dataclasses.replace(shot, traces=by_offset[np.rint(offsets / RECEIVER_SPACING).astype(int)]))
    ttiwave.write_records(folder / "point.sgy", shots)


def migrate(solver: Solver, job: str, records: str, *keys: str) -> None:
    solver.call("migrate", job, f"migration.data={solver.folder / records}.sgy", "model.density=1000", *keys)
    image = np.load(solver.folder / "image.npy").reshape(SHAPE)
    # The taper keeps what lies near the sources from ringing down the resampled trace.
    trace = image[100:141].mean(axis=0) * np.clip(np.arange(SHAPE[1]) / 20, 0, 1) ** 2
    analytic, z = hilbert(resample(trace, 10 * len(trace))), np.arange(10 * len(trace)) * SPACING / 10
    true = np.array(DEPTHS) - SPACING / 2
    peaks = [int(np.argmax(abs(analytic) * (abs(z - depth) < 200))) for depth in true]
    amplitudes, phases = abs(analytic[peaks]), np.angle(analytic[np.rint(true * 10 / SPACING).astype(int)], deg=True)
    print(f"{records} source: amplitudes {amplitudes.min():.3f} to {amplitudes.max():.3f},", end=" ")
    print(f"depths within {abs(z[peaks] - true).max():.1f} m, phases within {abs(phases).max():.1f} degrees;", end=" ")
    print(f"the top 250 m holds {abs(image[:, :20]).max() / amplitudes[0]:.3f} of a step's amplitude", flush=True)


def compress(solver: Solver, job: str, label: str, *keys: str) -> None:
    def image(shot: int, error: str) -> np.ndarray[Any, Any]:
        common = [f"migration.data={solver.folder}/line.sgy", "model.density=1000", f"source.shots={shot} {shot}"]
        solver.call("migrate", job, *common, f"imaging.error={error}", *keys)
        return np.asarray(np.load(solver.folder / "image.npy"), dtype=float)

    errors = [difference(image(shot, "1%"), image(shot, "none")) for shot in range(1, 22, 5)]
    print(f"single shots with 1% asked, {label}: from {min(errors):.2%} to {max(errors):.2%} wrong", flush=True)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        solver, job = Solver(sys.argv[1], sys.argv[2], Path(folder)), f"{folder}/job.ini"
        Path(job).write_text(JOB)
        write_model(solver.folder, "", SHAPE[:1])
        solver.call("run", job)
        migrate(solver, job, "line")
        compress(solver, job, "the reflectivity alone")
        compress(solver, job, "beside the plain image", f"output.image={folder}/plain.npy")
        write_point_records(solver, job)
        migrate(solver, job, "point", "migration.point_sources=yes", "solver.accuracy=2%", "boundary.absorbing=auto")


if __name__ == "__main__":
    main()
