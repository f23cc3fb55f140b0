"""Shots that are stepped by hand, changed on a loaded model, or kept for their gradients."""

import logging
import runpy

import numpy as np
import pytest
import ttiwave
from node_steps import count_runs
from support import BACKENDS, ROOT, ROUGH, SMALL_JOB, error, model, require, ricker, write_job
from support import ttiwave as command

pytestmark = pytest.mark.always_sanitized

JOB = SMALL_JOB | ROUGH | {"output.traces": None, "time.steps": 150}
# Its receivers hear from only a corner of the model, so the adaptive box leaves out much that waves reach.
WIDE = JOB | {"grid.shape": "140 1 90", "time.steps": 260, "receivers.line": "100 0 50 300 0 50 3"}
CASES = {
    "plain": JOB,
    "wide": WIDE,
    "accuracy": JOB
    | {"model.vp": "layers 1800 150 2400", "time.steps": None, "time.duration": 0.2, "solver.accuracy": "10%"},
    "geophones": JOB
    | {"receivers.component": "pressure vz", "boundary.free_surface": True, "output.sample_interval": 0.004},
    "3-D": JOB
    | {
        "grid.shape": "21 9 15",
        "source.position": "100 40 60",
        "receivers.line": "0 0 50 200 80 50 4",
        "time.steps": 70,
    },
}


@pytest.mark.parametrize(
    ("case", "backend"), [(case, "openmp") for case in CASES] + [("3-D", b) for b in BACKENDS if b != "openmp"]
)
def test_stepping_by_hand_gives_the_bits_of_a_whole_shot(case, backend):
    require(backend)
    solver = ttiwave.Solver(CASES[case], {"solver.backend": backend})
    expected, stepper = solver.model(), solver.begin()
    for steps in (0, 1, 63, 3, None):
        stepper.advance(steps)
    assert stepper.steps_taken == stepper.steps == solver.summary.steps
    assert expected.any() and np.array_equal(stepper.traces(), expected)


def test_a_wavefield_is_right_where_no_receiver_would_hear_it():
    fields = []
    for adaptive in (True, False):
        stepper = ttiwave.Solver(WIDE, {"solver.adaptive": adaptive}).begin()
        stepper.advance(250)
        fields.append(stepper.read("p", *stepper.box))
        stepper.advance(None)
        fields.append(stepper.traces())
    assert error(fields[0], fields[2]) < 1e-5 and error(fields[1], fields[3]) < 1e-5


@pytest.mark.parametrize("case", ["plain", "geophones"])
def test_saved_states_lead_back_and_forward_to_the_same_traces(case):
    solver = ttiwave.Solver(CASES[case], {"solver.adaptive": False})
    expected, stepper = solver.model(), solver.begin(saved_states=2)
    stepper.advance(70)
    stepper.save(0)
    stepper.advance(20)
    stepper.save(1)
    later = stepper.read("previous_m")
    stepper.restore(0)
    stepper.advance(5)
    assert stepper.steps_taken == 75 and not np.array_equal(stepper.traces(), expected)
    stepper.restore(1)
    assert np.array_equal(stepper.read("previous_m"), later)
    stepper.advance(None)
    assert np.array_equal(stepper.traces(), expected)


def test_a_wavefield_that_is_written_into_a_silent_shot_goes_on_as_it_would_have():
    stepper = ttiwave.Solver(WIDE, {"source.position": "900 0 500"}).begin()
    stepper.advance(200)  # The wavelet has ended.
    corner, shape = stepper.box
    fields = {name: stepper.read(name, corner, shape) for name in ("p", "m", "previous_p", "previous_m")}
    stepper.advance(30)
    solver = ttiwave.Solver(WIDE)
    solver.update(wavelet=0)
    other = solver.begin()
    for name, values in fields.items():
        other.write(name, values, corner)
    other.advance(30)
    assert error(other.read(), stepper.read()) < 1e-5


@pytest.mark.parametrize(
    "keys", [{}, {"solver.scheme": "collocated", "boundary.layer": "thin", "boundary.absorbing": 8}]
)
def test_a_source_term_at_a_node_is_a_point_source(keys):
    solver = ttiwave.Solver(JOB, keys | {"solver.qp_weighting": False, "solver.interpolation": "linear"})
    expected, wavelet = solver.model(), solver.get("wavelet")
    solver.update(wavelet=0)
    stepper = solver.begin()
    assert stepper.position((20, 10)) == (200, 0, 100)
    for sample in wavelet:
        stepper.advance_with_source(p=[[sample / 10**2]], corner=(20, 10))
    assert error(stepper.traces(), expected) < 1e-5


@pytest.mark.parametrize("case", ["plain", "geophones"])
def test_a_backward_shot_is_the_transpose_of_a_source_term(case):
    solver = ttiwave.Solver(CASES[case], {"solver.backend": "reference", "solver.adaptive": False}, dtype=float)
    solver.update(wavelet=0)
    random = np.random.default_rng(0)
    terms, stepper = random.normal(size=(solver.summary.steps, 4, 3)), solver.begin()
    for term in terms:
        stepper.advance_with_source(m=term, corner=(5, 7))
    traces = stepper.traces()
    weights = random.normal(size=traces.shape)
    stepper, total = solver.begin(backward=weights), 0
    for term in terms[::-1]:
        total += np.vdot(stepper.read("m", (5, 7), (4, 3)), term)
        stepper.advance()
    assert total == pytest.approx(np.vdot(traces, weights), rel=1e-10)


def test_the_example_migration_gives_the_raw_image():
    keys = {
        "model.vp": "layers 2000 200 2600",
        "model.density": "layers 1000 120 1500",
        "model.epsilon": 0.2,
        "model.tilt": 20,
    }
    keys |= {"source.position": None, "source.line": "100 0 20 300 0 20 2", "output.sample_interval": 0.004}
    job = write_job(keys | {"output.traces": "records.sgy", "time.steps": None, "time.duration": 0.3})
    command("run", job)
    command("migrate", job, "migration.data=records.sgy", "migration.mute_speed=none", "output.image=image.npy")
    runpy.run_path(ROOT / "examples/rtm.py")["main"](job, "records.sgy", "own.npy")
    assert error(np.load("own.npy"), np.load("image.raw.npy")) < 1e-4
    assert len((ROOT / "examples/rtm.py").read_text().splitlines()) < 100


MISUSES = {
    "outside": lambda s: s.read("p", (-7, 0), (2, 2)),
    "is outside": lambda s: s.write("m", np.ones((3, 3)), (45, 0)),
    "outside the": lambda s: s.advance_with_source(np.ones((2, 2)), corner=(2**70, 0)),
    "no field": lambda s: s.read("vz"),
    "not finite": lambda s: s.write("p", [[np.nan]]),
    "has 140 left": lambda s: s.advance(141),
    "cannot take -1": lambda s: s.advance(-1),
    "no slot 1": lambda s: s.save(1),
    "no state has been saved": lambda s: s.restore(0),
    "must be .x": lambda s: s.write("p", np.ones(4)),
    "must have the shape": lambda s: s.traces(out=np.zeros((2, 2))),
    "to write to": lambda s: s.read(out=np.zeros((4, 4), int)),
}


@pytest.mark.parametrize("words", MISUSES)
def test_misuse_is_refused_and_the_shot_goes_on(words):
    solver = ttiwave.Solver(JOB)
    expected, stepper = solver.model(), solver.begin(saved_states=1)
    stepper.advance(10)
    with pytest.raises(ttiwave.InputError, match=words):
        MISUSES[words](stepper)
    stepper.advance(None)
    assert np.array_equal(stepper.traces(), expected)


@pytest.mark.parametrize(
    "call",
    [lambda s: s.model(), lambda s: s.update(vp=1500), lambda s: s.set_shot(sources=(9, 0, 9)), lambda s: s.begin()],
)
def test_a_stepped_shot_ends_with_any_other_use(call):
    solver = ttiwave.Solver(JOB)
    stepper = solver.begin()
    call(solver)
    with pytest.raises(ttiwave.InputError, match="no shot is being stepped|has ended"):
        stepper.advance()
    assert solver.model().any()


@pytest.mark.parametrize("keys", [{}, {"boundary.aperture": 40}, {"time.remove_dispersion": True}])
def test_a_changed_shot_is_that_of_a_new_solver(keys):
    job, receivers = JOB | keys, [[333, 0, 71], [20, 0, 280]]
    solver = ttiwave.Solver(job, {"source.position": "40 0 40", "receivers.line": "0 0 50 60 0 50 2"})
    first = solver.model()
    solver.adjoint(0, first)
    solver.set_shot(1, sources=(123, 0, 45), receivers=receivers)
    fresh = ttiwave.Solver(job, {"source.position": "123 0 45", "receivers.file": receivers})
    traces = fresh.model()
    assert (
        solver.summary.shots == 2 and np.array_equal(solver.model(1), traces) and np.array_equal(solver.model(0), first)
    )
    assert np.array_equal(solver.adjoint(1, traces)["vp"], fresh.adjoint(0, traces)["vp"])
    with pytest.raises(ttiwave.InputError, match="into memory only"):
        solver.run()


@pytest.mark.parametrize("warped", [False, True])
def test_each_source_fires_its_own_wavelet(warped):
    job = JOB | {"time.remove_dispersion": warped, "imaging.subsample": "auto", "time.dt": 0.001, "source.frequency": 8}
    sources, wavelets = [[100, 0, 50], [300, 0, 200]], [ricker(np.arange(200) * 0.002, hertz) for hertz in (15, 30)]
    solver = ttiwave.Solver(job)
    solver.adjoint(0, solver.model())
    solver.set_shot(sources=sources, wavelets=wavelets, wavelet_interval=0.002)
    alone = [
        ttiwave.Solver(
            job,
            {"source.position": at, "source.wavelet": wave, "source.sample_interval": 0.002, "imaging.subsample": 1},
        )
        for at, wave in zip(sources, wavelets, strict=True)
    ]
    traces = solver.model()
    assert error(traces, sum(one.model() for one in alone)) < 1e-4
    # The frames must now be close enough for the new wavelets.
    assert error(solver.adjoint(0, traces)["vp"], sum(one.adjoint(0, traces)["vp"] for one in alone)) < 0.02
    solver.set_shot(receivers=[[0, 0, 50]])
    assert error(solver.model()[0], traces[0]) < 1e-5
    with pytest.raises(ttiwave.InputError, match="have their own"):
        solver.born(wavelet=1)


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("a source is outside", {"sources": (401, 0, 0)}),
        ("a receiver is outside", {"receivers": [[0, 0, np.nan]]}),
        ("component 4", {"receivers": [[0, 0, 0, 4]]}),
        ("2 wavelets for 1", {"wavelets": np.ones((2, 9))}),
        ("sample 2 is inf", {"wavelets": [0, np.inf]}),
        ("in seconds", {"wavelets": [0, 1], "wavelet_interval": 0}),
        ("must have the shape", {"sources": [1, 2]}),
        ("no shot 2", {"shot": 2}),
    ],
)
def test_a_bad_change_leaves_the_shot(words, change):
    solver = ttiwave.Solver(JOB)
    expected = solver.model()
    with pytest.raises(ttiwave.InputError, match=words):
        solver.set_shot(**change)
    assert np.array_equal(solver.model(), expected)


@pytest.mark.parametrize("keys", [{}, {"solver.scheme": "collocated", "solver.spacing": 13}])
def test_snapshots_come_through_a_callback_as_they_would_into_a_file(keys, caplog):
    model(
        keys
        | {"output.snapshots": "movie.npy", "output.snapshot_interval": 0.05, "output.snapshot_box": "50 30 200 250"}
    )
    solver, frames = ttiwave.Solver("job.ini"), []
    assert np.array_equal(solver.model(on_snapshot=frames.append), np.load("out.npy"))
    assert np.array_equal([frame.pressure for frame in frames], np.load("movie.npy"))
    assert (frames[2].frame, frames[2].time, frames[2].corner) == (2, 0.1, (5, 0, 3))
    with pytest.raises(ZeroDivisionError):
        solver.model(on_snapshot=lambda _: 1 / 0)
    with caplog.at_level(logging.WARNING):
        solver.model()
    assert "writes no output.snapshots" in caplog.text
    with pytest.raises(ttiwave.InputError, match="snapshot_interval"):
        ttiwave.Solver(JOB).model(on_snapshot=print)


@pytest.mark.parametrize(
    ("keys", "runs"),
    [
        ({}, 3),
        ({"imaging.subsample": 4}, 3),
        ({"imaging.error": "1%"}, 3),
        ({"imaging.memory": 0.02}, 4),
        ({"boundary.aperture": 900}, 5),
    ],
)
def test_kept_wavefields_give_the_same_gradients_without_another_forward_run(keys, runs):
    solver = ttiwave.Solver(JOB, keys | {"source.line": "50 0 30 350 0 90 3", "solver.adaptive": False})
    by = ["vp", "epsilon", "wavelet"]
    gathers = [solver.model(shot) for shot in range(3)]
    expected = [solver.adjoint(shot, gathers[shot], by) for shot in (2, 1, 0)]
    assert np.array_equal(solver.model_and_keep(range(3), by), gathers)
    gradients, taken = count_runs(solver, lambda: [solver.adjoint(shot, gathers[shot], by) for shot in (2, 1, 0)])
    assert taken == pytest.approx(runs, abs=0.1)
    assert all(
        np.array_equal(ours[name], theirs[name])
        for ours, theirs in zip(gradients, expected, strict=True)
        for name in by
    )

    solver.model_and_keep([0], by)
    solver.update(vp=2000)
    changed = solver.adjoint(0, gathers[0])["vp"]
    assert np.array_equal(changed, solver.adjoint(0, gathers[0])["vp"]) and error(changed, expected[2]["vp"]) > 0.1


def test_a_solver_without_a_source_takes_a_wavelet() -> None:
    job = {"grid.shape": (21, 21), "grid.spacing": 10, "model.vp": 2000, "time.steps": 50, "time.start": "random"}
    solver = ttiwave.Solver(job | {"boundary.absorbing": 0}, dtype=np.float64)
    solver.update(wavelet=np.hanning(50))
    assert np.array_equal(solver.get("wavelet"), np.hanning(50))


def test_the_advice_after_an_update_is_of_the_source_where_it_now_is() -> None:
    solver = ttiwave.Solver(SMALL_JOB, {"model.epsilon": "layers 0 150 0.2", "model.delta": 0})
    for depth, radiates in ((250, True), (50, False)):
        solver.set_shot(sources=(200, 0, depth))
        solver.update(vp=2000)
        assert any("unphysical wave" in line for line in solver.summary.advice) == radiates
