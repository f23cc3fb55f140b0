"""Each key that shapes an inversion has its documented effect, and a failure to fit is reported as such."""

from pathlib import Path

import numpy as np
import pytest
import ttiwave as package
from support import error, refusal, ttiwave, write_job

pytestmark = pytest.mark.unsanitized

SHAPE, INTERVAL, SOURCE_X, OFFSETS = (31, 17), 0.004, 40, np.arange(160, 561, 40)
X, Z = np.meshgrid(*(20.0 * np.arange(n) for n in SHAPE), indexing="ij")
LENS = np.exp(-((X - 300) ** 2 + (Z - 160) ** 2) / (2 * 60**2))
JOB = {"grid.shape": "31 1 17", "grid.spacing": 20, "model.vp": 2000, "model.density": 1800, "model.epsilon": 0.15}
JOB |= {"model.delta": 0.05, "model.tilt": 20, "boundary.layer": "thin", "boundary.absorbing": 8}
JOB |= {"solver.backend": "openmp", "solver.threads": 1, "solver.scheme": "collocated", "solver.accuracy": "none"}
JOB |= {"source.position": f"{SOURCE_X} 0 160", "source.frequency": 12, "receivers.line": "200 0 160 600 0 160 11"}
JOB |= {"time.duration": 0.8, "time.dt": 0.002, "output.sample_interval": INTERVAL, "output.traces": "records.sgy"}
JOB |= {"inversion.data": "records.sgy", "inversion.frequencies": 20, "inversion.iterations": 1}
JOB |= {"output.model": "found.npy"}


def record(name="vp", size=150):
    """Of the start, plus a lens in one property."""
    np.save("true.npy", JOB[f"model.{name}"] + size * LENS)
    ttiwave("run", write_job(base=JOB), f"model.{name}=true.npy")


def samples(path="records.sgy"):
    """To be changed in place."""
    return np.memmap(path, ">f4", offset=3600).reshape(len(OFFSETS), -1)[:, 60:]


def invert(*keys, name="found.npy"):
    ttiwave("invert", "job.ini", *keys)
    return np.load(name).reshape(SHAPE).astype(float)


def first_misfit(*keys):
    """Whether or not the records can be fitted."""
    try:
        return package.invert("job.ini", dict(key.split("=") for key in keys))[0].misfit
    except package.UnfittedError as failure:
        return failure.history[0].misfit


@pytest.mark.parametrize(("every", "kept"), [(2, ["iteration-002.npy", "iteration-004.npy"]), ("none", [])])
def test_keep_every_chooses_the_models_that_are_kept(every, kept):
    record()
    invert("inversion.iterations=5", f"inversion.keep_every={every}")
    assert sorted(path.name for path in Path("found.iterations").glob("iteration-*")) == kept


def test_offset_power_weights_the_traces():
    """One trace at a time is doubled, so the misfit is in proportion to that trace's squared weight."""

    def far_over_near(*keys):
        misfits = []
        for trace in (-1, 3):
            record(size=0)
            samples()[trace] *= 2
            misfit = first_misfit(*keys)
            misfits.append(misfit / (1 - 3 * misfit))  # The records' own energy has grown by three times the residual.
        return misfits[0] / misfits[1]

    plain, ratio = far_over_near("inversion.offset_power=0"), OFFSETS[-1] / OFFSETS[3]
    assert far_over_near("inversion.offset_power=1") / plain == pytest.approx(ratio**2, rel=0.1)
    assert far_over_near() / plain == pytest.approx(ratio**0.5, rel=0.03)


def test_smoothing_is_horizontal_and_then_vertical():
    def roughness(metres):
        update = invert(f"inversion.smoothing={metres}") - 2000
        return np.array([np.linalg.norm(np.diff(update, axis=axis)) for axis in (0, 1)]) / np.linalg.norm(update)

    record()
    none, across, down, both = (roughness(metres) for metres in ("0", "150 0", "0 150", "150"))
    assert across[0] < none[0] / 2 and across[1] > none[1] / 2
    assert down[1] < none[1] / 2 and down[0] > none[0] / 2
    assert all(both < none / 2)


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        (["inversion.times=0 0.4"], 0.6 + 0 * OFFSETS),
        (["inversion.times=0 0.15", "inversion.window_speed=2000"], 0.35 + OFFSETS / 2000),
    ],
    ids=["fixed", "moving"],
)
def test_what_follows_a_window_in_time_is_ignored(keys, start):
    record()
    clean = invert(*keys) - 2000
    traces = samples()
    late = np.arange(traces.shape[1]) * INTERVAL - start[:, None]
    traces += abs(traces).max() * np.sin(2 * np.pi * 10 * late) * (late > 0)
    assert error(invert(*keys) - 2000, clean) < 1e-3
    assert first_misfit("inversion.times=0 0.8") > 0.5 > first_misfit(*keys)


def test_a_window_that_holds_nothing_or_lacks_its_times_is_refused():
    record()
    assert "nothing to fit" in ttiwave("invert", "job.ini", "inversion.times=1 2", status=2).stderr
    assert "inversion.times" in refusal("invert", "job.ini", "inversion.window_speed=2000")


def test_point_sources_makes_records_of_a_3d_earth_fit_a_2d_model():
    isotropic = {"model.epsilon": 0, "model.delta": 0}
    ttiwave("run", write_job(isotropic, JOB))
    phase = (np.pi * 12 * (np.arange(samples().shape[1]) * INTERVAL - 1.5 / 12 - OFFSETS[:, None] / 2000)) ** 2
    samples()[:] = 1800 * (1 - 2 * phase) * np.exp(-phase) / (4 * np.pi * OFFSETS[:, None])
    assert first_misfit("inversion.point_sources=yes") < 0.01 and first_misfit() > 0.5


@pytest.mark.parametrize(("speed", "held"), [(None, 2), (1900, 4), ("none", 0)])
def test_water_speed_holds_each_column_down_to_the_first_faster_node(speed, held):
    start = np.select([Z < 40, Z < 80, Z < 240], [1500.0, 1800, 2000], 1500)
    np.save("start.npy", start)
    np.save("true.npy", start + 150 * LENS)
    ttiwave("run", write_job({"model.vp": "start.npy", "inversion.water_speed": speed}, JOB), "model.vp=true.npy")
    assert list((invert() != start).any(axis=0)) == [False] * held + [True] * (SHAPE[1] - held)


@pytest.mark.parametrize(
    ("parameter", "name", "size", "bounds"),
    [
        ("density", "density", 500, (1790, 1820)),
        ("epsilon", "epsilon", 0.1, (0.149, 0.16)),
        ("anellipticity", "delta", -0.1, (0.099, 0.105)),
        ("tilt", "tilt", 25, (19.9, 21)),
    ],
)
def test_bounds_are_reached_and_not_passed(parameter, name, size, bounds):
    record(name, size)
    keys = [f"inversion.parameters={parameter}", "inversion.iterations=3"]
    found = invert(*keys, f"inversion.{parameter}_bounds={bounds[0]} {bounds[1]}", name=f"found.{name}.npy")
    found = JOB["model.epsilon"] - found if name == "delta" else found
    assert (found.min(), found.max()) == pytest.approx(bounds, rel=1e-5)
    assert "least to the greatest" in refusal(
        "invert", "job.ini", f"inversion.{parameter}_bounds={bounds[1]} {bounds[0]}"
    )


def test_records_that_cannot_be_fitted_leave_the_start_and_the_history():
    record()
    samples()[:] = 1e4 * abs(samples()).max() * np.random.default_rng(1).standard_normal(samples().shape)
    with pytest.raises(package.UnfittedError, match="found.npy has the best model") as failure:
        package.invert("job.ini")
    assert [(row.band, row.iteration) for row in failure.value.history][:1] == [(1, 0)]
    assert [row.misfit for row in failure.value.history] == pytest.approx([1] * len(failure.value.history), abs=0.01)
    assert np.all(np.load("found.npy") == 2000) and not list(Path().glob("found.npy.*"))
    assert "cannot be fitted" in ttiwave("invert", "job.ini", status=1).stderr
