"""Times the CUDA backend and SWEEP's compiled propagators, in isotropic and in VTI rock. It needs `sweep-solver`.

    python3 benchmarks/against_sweep.py build/ttiwave

Each fires one shot in the middle of a cube of random rock, and steps every node of it and of its absorbing layer.
"""

from __future__ import annotations

import statistics
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import torch
from jobs import RANGES, Solver
from sweep.equations.acoustic3d import Acoustic3D
from sweep.equations.acoustic_vti_1st import AcousticVTI1st3D
from sweep.propagator.torch import PropTorch
from sweep.signal import ricker

SIDE, LAYER, SPACING, STEPS, DT, FREQUENCY, REPEATS = 360, 20, 10.0, 400, 8e-4, 15.0, 3
SOURCE, RECEIVER = np.full(3, SIDE // 2), SIDE // 2 + np.array([20, 0, 0])  # In nodes.


def seconds_of_sweep(equation: type, properties: tuple[str, ...]) -> float:
    shape = (SIDE,) * 3
    propagate = PropTorch(
        equation(spatial_order=8, device="cuda"), shape=shape, dh=SPACING, dt=DT, abcn=LAYER, device="cuda", impl="c"
    )
    rock = [torch.rand(shape, device="cuda") * (high - low) + low for low, high in map(RANGES.__getitem__, properties)]
    wavelet = np.float32(ricker(DT * np.arange(STEPS) - 1.5 / FREQUENCY, f=FREQUENCY))

    def fire() -> None:
        # Reading the peak waits for the device.
        with torch.no_grad():
            peak = propagate(wavelet, SOURCE[None], RECEIVER[None, None], models=rock).abs().max().item()
        if not 0 < peak < np.inf:
            sys.exit(f"SWEEP's trace has the peak {peak}")

    fire()  # The first shot loads the kernels.
    return statistics.median(timeit.repeat(fire, number=1, repeat=REPEATS))


def seconds_of_ttiwave(solver: Solver, properties: tuple[str, ...]) -> float:
    job = solver.folder / "job.ini"
    job.write_text(f"[grid]\nshape = {SIDE} {SIDE} {SIDE}\nspacing = {SPACING}\n[solver]\nadaptive = no\n")
    keys = ["model.{}=random {} {}".format(name, *RANGES[name]) for name in properties]
    keys += [f"time.steps={STEPS}", f"time.dt={DT}", f"boundary.absorbing={LAYER}", f"source.frequency={FREQUENCY}"]
    keys += ["source.position={} {} {}".format(*SPACING * SOURCE)]
    keys += ["receivers.position={} {} {}".format(*SPACING * RECEIVER)]
    return statistics.median(float(solver.run(str(job), *keys)["seconds"]) for _ in range(REPEATS))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    gpts = 1e-9 * (SIDE + 2 * LAYER) ** 3 * STEPS
    for rock, equation, properties in (
        ("isotropic", Acoustic3D, ("vp",)),
        ("VTI", AcousticVTI1st3D, ("vp", "epsilon", "delta", "density")),
    ):
        with tempfile.TemporaryDirectory() as folder:
            own = seconds_of_ttiwave(Solver(sys.argv[1], "cuda", Path(folder)), properties)
        peer = seconds_of_sweep(equation, properties)
        print(f"{rock}: ttiwave {gpts / own:.3g} GPts/s, SWEEP {gpts / peer:.3g}: {peer / own:.2f} x", flush=True)


if __name__ == "__main__":
    main()
