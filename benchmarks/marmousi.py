"""Migrations and inversions of a streamer survey over the TTI Marmousi model. It needs SciPy and the Python package.

    python3 benchmarks/marmousi.py build/ttiwave openmp FOLDER [STUDY...]

FOLDER holds vp.npy, epsilon.npy, delta.npy and tilt.npy, as [x, z] at 12.5 m, with 20 cells of water on top and the
tilt in degrees. The studies are `waveforms`, `reflectivity`, `least-squares` and `born`, and by default all are run.
"""

from __future__ import annotations

import dataclasses
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import ttiwave
from jobs import Solver
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

Model = dict[str, NDArray[Any]]
TEN_SHOTS, ALL_SHOTS = "source.shots=2 40 4", "source.shots=1 40"
SURVEY = ["source.line=600 0 8 4550 0 8 40", "receivers.line=-100 0 10 -2575 0 10 100", "receivers.moving=yes"]
SURVEY += ["receivers.outside=drop", "time.duration=3", "output.sample_interval=0.004"]


def smoothed(true: Model) -> Model:
    """Over 50 m, but for the water near the stations."""
    model = {k: 1 / gaussian_filter(1 / v, 4) if k == "vp" else gaussian_filter(v, 4) for k, v in true.items()}
    for name, values in model.items():
        values[:, :12] = true[name][:, :12]
    return model


def starting_model(true: Model) -> Model:
    """On a 25 m grid, with vp smoothed over 200 m."""
    vp = 1 / gaussian_filter(1 / true["vp"][::2, ::2], 8)
    vp[:, :11] = 1500
    return {name: values[::2, ::2] for name, values in smoothed(true).items()} | {"vp": vp}


def write_job(folder: Path, label: str, model: Model, spacing: float) -> str:
    for name, values in model.items():
        np.save(folder / f"{label}_{name}.npy", values)
    files = "".join(f"{name} = {label}_{name}.npy\n" for name in model)
    job = folder / f"{label}.ini"
    job.write_text(
        f"[grid]\nspacing = {spacing}\n[model]\n{files}[boundary]\nfree_surface = yes\naperture = 1000\n"
        "[solver]\nscheme = collocated\n[source]\nfrequency = 12\n"
        "[migration]\ndata = records.sgy\n[inversion]\ndata = records.sgy\n"
    )
    return str(job)


def write_noisy_records(folder: Path) -> Path:
    shots, random = list(ttiwave.Records(folder / "records.sgy")), np.random.default_rng(0)
    size = 0.2 * np.concatenate([shot.traces for shot in shots]).std()
    noisy = [dataclasses.replace(shot, traces=random.normal(shot.traces, size).astype(np.float32)) for shot in shots]
    ttiwave.write_records(folder / "noisy.sgy", noisy)
    return folder / "noisy.sgy"


def waveforms(solver: Solver, true: Model) -> None:
    start, result = starting_model(true), solver.folder / "inverted.npy"
    keys = [write_job(solver.folder, "start", start, 25), f"output.model={result}", TEN_SHOTS]
    keys += ["inversion.frequencies=3 5 7", "inversion.iterations=7"]
    wavelet = ["source.frequency=10", "source.amplitude=7", "inversion.estimate_wavelet=yes"]
    noise = [f"inversion.data={write_noisy_records(solver.folder)}"]

    def error(vp: NDArray[Any]) -> float:
        return float(np.linalg.norm((vp.reshape(start["vp"].shape) - true["vp"][::2, ::2])[:, :64]))

    for label, more in (("as modelled", []), ("wrong wavelet", wavelet), ("noise", noise), ("both", wavelet + noise)):
        began = time.perf_counter()
        solver.call("invert", *keys, *more)
        print(f"{label}: the error above 1.6 km is {error(np.load(result)) / error(start['vp']):.2f}", end=" ")
        print(f"of the start's, after {time.perf_counter() - began:.0f} s", flush=True)


def judge_image(label: str, path: Path, true: Model) -> None:
    """The true reflectivity is limited to the image's band, and only the part that the survey illuminates counts."""
    image, steps = np.load(path).reshape(true["vp"].shape), np.gradient(np.log(true["vp"]), axis=1)
    expected, lit = gaussian_filter(steps, (0, 1)) - gaussian_filter(steps, (0, 3)), np.s_[60:330, 32:180]
    print(f"{label}: correlation {np.corrcoef(image[lit].ravel(), expected[lit].ravel())[0, 1]:.2f};", end=" ")
    print(f"the water has {image[:, :16].std() / image[60:330, 32:72].std():.2f} of the shallow rock's amplitude")


def images(solver: Solver, true: Model, study: str) -> None:
    job, result = write_job(solver.folder, "smooth", smoothed(true), 12.5), solver.folder / "image.npy"
    for shots in (TEN_SHOTS,) if study == "born" else (TEN_SHOTS, ALL_SHOTS):
        if study == "reflectivity":
            solver.call("migrate", job, shots, "imaging.subsample=auto", f"output.reflectivity={result}")
        else:
            keys = ["inversion.method=migration", "inversion.iterations=10", f"output.model={result}"]
            solver.call("invert", job, shots, *keys, f"inversion.born={'yes' if study == 'born' else 'no'}")
            judge_image(f"{study}, {shots}, 4 iterations", solver.folder / "image.iterations/iteration-004.npy", true)
        judge_image(f"{study}, {shots}", result, true)
        sys.stdout.flush()


def main() -> None:
    studies = ["waveforms", "reflectivity", "least-squares", "born"]
    if len(sys.argv) < 4 or not set(sys.argv[4:]) <= set(studies):
        sys.exit(__doc__)
    true = {name: np.load(Path(sys.argv[3]) / f"{name}.npy") for name in ("vp", "epsilon", "delta", "tilt")}
    with tempfile.TemporaryDirectory() as folder:
        solver = Solver(sys.argv[1], sys.argv[2], Path(folder))
        solver.call("run", write_job(solver.folder, "true", true, 12.5), *SURVEY, f"output.traces={folder}/records.sgy")
        for study in sys.argv[4:] or studies:
            if study == "waveforms":
                waveforms(solver, true)
            else:
                images(solver, true, study)


if __name__ == "__main__":
    main()
