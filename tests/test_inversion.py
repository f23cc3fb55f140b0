"""`ttiwave invert`, and the pieces that Python offers for a loop of one's own."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import ttiwave as package
from gate import kill_at
from ranks import on_ranks
from scipy.sparse.linalg import lsqr
from support import as_json, error, refusal, ricker, ttiwave, unsanitized, write_job

SHAPE = (41, 27)
X, Z = np.meshgrid(*(20.0 * np.arange(n) for n in SHAPE), indexing="ij")
LENS = np.exp(-((X - 400) ** 2 + (Z - 260) ** 2) / (2 * 70**2)) * (Z > 50)
START = {"vp": np.where(Z > 50, 2000.0, 1500.0), "density": 1800 + 0 * Z, "epsilon": 0.15 + 0 * Z, "tilt": 20 + 0 * Z}
START |= {"delta": np.where(Z > 50, 0.05, 0.15)}

# Receivers lie above and below the lens, so that few shots see it well.
JOB = {"grid.spacing": 20, "solver.backend": "openmp", "solver.scheme": "collocated", "solver.accuracy": "none"}
JOB |= {f"model.{name}": f"{name}.npy" for name in START} | {"boundary.layer": "thin", "boundary.absorbing": 8}
JOB |= {"source.line": "60 0 20 740 0 20 4", "source.frequency": 10, "receivers.file": "receivers.csv"}
JOB |= {"time.duration": 0.8, "time.dt": 0.002, "output.sample_interval": 0.004, "output.traces": "records.sgy"}
JOB |= {"inversion.data": "records.sgy", "inversion.frequencies": "8 14", "inversion.iterations": 4}
JOB |= {"output.model": "found.npy"}


def record(changes=None, *keys, **anomalies):
    """Leaves the start's files, and the records of the start plus the anomalies."""
    np.savetxt("receivers.csv", [(x, 0, z) for z in (30, 490) for x in range(0, 801, 40)], delimiter=",")
    for name, values in START.items():
        np.save(f"{name}.npy", values + anomalies.get(name, 0))
    ttiwave("run", write_job(changes, JOB), *keys)
    for name, values in START.items():
        np.save(f"{name}.npy", values)


def found(path="found.npy"):
    return np.load(path).reshape(SHAPE).astype(float)


def history():
    with open("found.iterations/misfit.csv") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "keys",
    [
        {},
        unsanitized({"inversion.misfit": "normalised"}),
        unsanitized({"inversion.misfit": "adaptive least_squares"}),
        unsanitized({"inversion.shots_per_iteration": 3}),
        unsanitized({"receivers.component": "vz"}),
        unsanitized({"solver.accuracy": None, "time.dt": None, "boundary.absorbing": None}),
    ],
    ids=str,
)
def test_a_lens_is_recovered_and_the_water_is_held(keys):
    record(keys, vp=200 * LENS)
    result = as_json("invert", "job.ini")
    assert error(found() - START["vp"], 200 * LENS) < 0.6
    assert np.array_equal(found()[:, :3], START["vp"][:, :3])
    assert [row["iteration"] for row in result["history"]] == [0, 1, 2, 3, 4] * 2 and len(history()) == 10
    assert np.array_equal(found("found.iterations/iteration-008.npy"), found())
    assert not list(Path().glob("found.npy.*"))


@pytest.mark.thorough
@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("parameter", "name", "size"),
    [
        ("density", "density", 400),
        ("epsilon", "epsilon", 0.08),
        ("anellipticity", "delta", -0.08),
        ("tilt", "tilt", 20),
    ],
)
def test_each_other_parameter_moves_toward_the_truth(parameter, name, size):
    record({"inversion.parameters": parameter}, **{name: size * LENS})
    rows = as_json("invert", "job.ini")["history"]
    assert rows[4]["misfit"] < 0.5 * rows[0]["misfit"]
    assert np.corrcoef((found(f"found.{name}.npy") - START[name]).ravel(), size * LENS.ravel())[0, 1] > 0.4
    assert np.array_equal(found(), START["vp"])


@pytest.mark.thorough
@pytest.mark.unsanitized
def test_an_unknown_wavelet_is_estimated_and_without_that_the_advice_is_to_do_so():
    record({}, "source.amplitude=-30", "source.delay=0.19", "source.frequency=9", vp=200 * LENS)
    assert "inversion.estimate_wavelet" in ttiwave("invert", "job.ini", status=1).stderr
    assert np.array_equal(found(), START["vp"])
    ttiwave("invert", "job.ini", "inversion.estimate_wavelet=yes")
    assert error(found() - START["vp"], 200 * LENS) < 0.75
    times, values = np.loadtxt("found.iterations/wavelet.csv", delimiter=",", skiprows=1).T
    assert times[values.argmin()] == pytest.approx(0.19, abs=0.015)


@pytest.mark.thorough
@pytest.mark.unsanitized
def test_bounds_and_a_mask_hold():
    record(vp=200 * LENS)
    np.save("mask.npy", 1.0 * (X < 410))
    ttiwave("invert", "job.ini", "inversion.mask=mask.npy", "inversion.vp_bounds=1400 2060")
    assert found().max() == 2060 and np.array_equal(found()[21:], START["vp"][21:])


@pytest.mark.unsanitized
@pytest.mark.parametrize("born", ["no", "yes"])
def test_a_least_squares_migration_finds_the_top_and_base_of_a_bed(born):
    keys = {"inversion.method": "migration", "inversion.frequencies": None, "inversion.iterations": 6}
    keys |= {"inversion.born": born}
    record(keys | {"receivers.file": None, "receivers.line": "0 0 30 800 0 30 41"}, vp=100.0 * (abs(Z - 300) < 30))
    rows = as_json("invert", "job.ini")["history"]
    assert all(np.diff([row["misfit"] for row in rows]) < 0) and rows[-1]["misfit"] < 0.2
    trace = found()[15:26].mean(axis=0)
    assert trace.argmax() in (13, 14) and trace.argmin() in (16, 17)
    assert trace.max() == pytest.approx(0.0125, rel=0.4)  # The coefficient is shared by the nodes on each side.


@pytest.mark.unsanitized
def test_a_subset_of_only_dead_shots_does_not_end_the_band():
    keys = {"inversion.shots_per_iteration": 1, "inversion.frequencies": 8, "source.line": "60 0 20 740 0 20 2"}
    record(keys, vp=200 * LENS)
    records = np.memmap("records.sgy", np.uint8, offset=3600).reshape(2, 42, -1)
    records[1, :, 240:] = 0
    records.flush()
    rows = as_json("invert", "job.ini")["history"]
    assert len(rows) == 5 and rows[-1]["misfit"] < 0.5 * rows[0]["misfit"]


def test_born_modelling_is_only_for_a_migration():
    record({"inversion.born": "yes"})
    assert "inversion.method = migration" in refusal("invert", "job.ini")


def test_a_killed_inversion_goes_on_to_the_same_bytes():
    record({"inversion.iterations": 2, "inversion.shots_per_iteration": 3}, vp=200 * LENS)
    ttiwave("invert", "job.ini")
    expected, misfits = Path("found.npy").read_bytes(), [row["misfit"] for row in history()]
    for last in ("001", "003"):
        shutil.rmtree("found.iterations")
        Path("found.npy").unlink()
        kill_at("invert", when=Path(f"found.iterations/iteration-{last}.npy").exists)
        assert "inversion.iterations" in ttiwave("invert", "job.ini", "inversion.iterations=3", status=2).stderr
        assert "the wavelet" in ttiwave("invert", "job.ini", "source.amplitude=2", status=2).stderr
        assert "resuming" in ttiwave("invert", "job.ini").stderr
        assert Path("found.npy").read_bytes() == expected and [row["misfit"] for row in history()] == misfits


@pytest.mark.thorough
@pytest.mark.unsanitized
def test_ranks_give_the_same_bytes():
    record({"inversion.iterations": 2}, vp=200 * LENS)
    ttiwave("invert", "job.ini")
    expected = found()
    on_ranks(3, "invert", "job.ini")
    assert np.array_equal(found(), expected)
    on_ranks(2, "invert", "job.ini", "parallel.domains=2")
    assert error(found() - START["vp"], expected - START["vp"]) < 1e-3


@pytest.mark.unsanitized
@pytest.mark.parametrize("parameters", ["vp", "vp density"])
def test_a_compressed_wavefield_gives_nearly_the_exact_update(parameters):
    keys = {"inversion.iterations": 1, "inversion.frequencies": 8, "inversion.parameters": parameters}
    record(keys, vp=200 * LENS)
    ttiwave("invert", "job.ini", "imaging.error=none")
    exact = found() - START["vp"]
    assert "compressed" in ttiwave("invert", "job.ini", "imaging.error=1%").stderr
    assert error(found() - START["vp"], exact) < 0.01


@pytest.mark.unsanitized
def test_the_outputs_of_a_migration_in_the_same_job_do_not_change_an_inversion():
    record({"inversion.iterations": 1, "inversion.frequencies": 8, "imaging.error": "1%"}, vp=200 * LENS)
    ttiwave("invert", "job.ini")
    alone = found()
    for key in ("output.image=image.npy", "output.reflectivity=reflectivity.npy"):
        ttiwave("invert", "job.ini", key)
        assert np.array_equal(found(), alone), key


def test_bad_keys_are_refused_by_name():
    record({"source.line": "60 0 20 740 0 20 2"}, vp=200 * LENS)
    for key in (
        "inversion.data=",
        "output.model=",
        "output.model=vp.npy",
        "inversion.frequencies=8 4",
        "inversion.frequencies=0.01",
        "inversion.iterations=1 2 3",
        "inversion.parameters=vs",
        "inversion.vp_bounds=1.5 4.5",
        "inversion.lowest_frequency=9",
        "inversion.offsets=5000 6000",
        "inversion.mask=2",
    ):
        assert key.split("=")[0] in refusal("invert", "job.ini", key), key


@pytest.mark.parametrize("estimate_wavelet", [False, True])
@pytest.mark.parametrize("kind", ["least_squares", "normalised", "adaptive"])
def test_every_misfit_passes_a_taylor_test(kind, estimate_wavelet):
    random, times = np.random.default_rng(3), np.arange(120) * 0.004
    observed, modelled, change = (
        ricker(times - random.uniform(0, 0.2, (6, 1)), 15) + 0.05 * random.standard_normal((6, 120)) for _ in range(3)
    )

    def measure(step):
        return package.misfit(modelled + step * change, observed, kind, estimate_wavelet=estimate_wavelet)

    value, derivative = measure(0)
    remainders = [abs(measure(step)[0] - value - step * np.vdot(derivative, change)) for step in (1e-3, 1e-4, 1e-5)]
    assert -np.diff(np.log10(remainders)) == pytest.approx([2, 2], abs=0.1)


def test_what_each_misfit_ignores_or_resists():
    times = np.arange(300) * 0.004
    observed = ricker(times - np.array([[0.3], [0.4]]), 10)
    assert package.misfit(observed * [[3], [0.2]], observed, "normalised")[0] < 1e-3
    late = [ricker(times - np.array([[0.3], [0.4]]) - lag, 10) for lag in np.arange(0, 0.2, 0.02)]
    assert all(np.diff([package.misfit(traces, observed, "adaptive")[0] for traces in late]) > 0)
    assert any(np.diff([package.misfit(traces, observed)[0] for traces in late]) < 0)
    assert (
        package.misfit(-2 * late[3], observed, estimate_wavelet=True)[0]
        < 0.01 * package.misfit(0 * observed, observed)[0]
    )
    with pytest.raises(package.InputError, match="shape"):
        package.misfit(observed[:1], observed)


def test_records_give_the_keys_that_model_them_again():
    record()
    with package.Records("records.sgy") as records:
        assert len(records) == 4 and [shot.number for shot in records] == [1, 2, 3, 4]
        shot = records[-1]
    assert shot.source == (740, 0, 20) and shot.receivers.shape == (42, 3) and shot.sample_interval == 0.004
    assert error(package.Solver("job.ini", shot.keys).model(), shot.traces) < 1e-6
    with pytest.raises(package.InputError, match="missing.sgy"):
        package.Records("missing.sgy")


def test_python_inverts_with_arrays_for_files():
    record({"inversion.frequencies": 10, "inversion.iterations": 1}, vp=200 * LENS)
    rows = package.invert("job.ini", {"inversion.mask": 1.0 * (X < 410), "inversion.parameters": ["vp", "density"]})
    assert rows[1].misfit < rows[0].misfit and rows[1].frequency == 10
    assert found("found.density.npy")[:21].std() > 0 == found("found.density.npy")[21:].std()


def test_illumination_falls_with_distance_as_a_cylindrical_wave_does():
    job = {"grid.shape": (61, 61), "grid.spacing": 10, "model.vp": 2000, "time.duration": 0.35, "source.frequency": 20}
    energy = package.Solver(job | {"source.position": (300, 300), "receivers.position": (0, 0)}).illumination()
    assert energy[30, 42] / energy[30, 54] == pytest.approx(2, rel=0.05)


@pytest.mark.unsanitized
def test_born_is_an_operator_that_scipy_can_invert():
    record()
    operator = package.Solver("job.ini", dtype=np.float64).born_operator(["vp", "density"], shots=[0, 2])
    change = np.concatenate([50 * LENS.ravel(), 0 * LENS.ravel()])
    data = operator @ change
    assert np.vdot(operator.H @ data, change) == pytest.approx(np.vdot(data, data), rel=1e-4)
    assert error(operator @ lsqr(operator, data, iter_lim=5)[0], data) < 0.5
