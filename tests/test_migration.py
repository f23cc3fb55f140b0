"""`migrate`: where it puts reflectors, what it makes of real records, and stopping it."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import segyio
from gate import after_every_kill, kill_after, kill_at
from support import FLOAT32_BACKENDS, ROOT, as_json, error, finished_shots, refusal, require, ttiwave, write_job

# Only the density changes at the reflector, so the migration's model has the right speeds and no reflector of its own.
DIP, DEPTH = 10, 450
TILTED = {"grid.shape": "181 1 91", "model.epsilon": 0.25, "model.delta": 0.25, "model.tilt": 50, "time.dt": "auto"}
TILTED |= {"model.density": f"layers 1000 {DEPTH} 1500", "model.layer_dip": DIP, "boundary.absorbing": 30}
TILTED |= {"time.steps": None, "time.duration": 0.95, "source.position": None, "source.line": "500 0 20 1500 0 20 5"}
TILTED |= {"source.frequency": 18, "receivers.line": "0 0 20 1800 0 20 91", "output.traces": "shots.sgy"}
TILTED |= {"migration.data": "shots.sgy", "output.image": "image.npy"}

SMALL = {"model.density": "layers 1000 200 1500", "source.position": None, "source.line": "50 0 20 350 0 20 3"}
SMALL |= {"source.frequency": 30, "receivers.line": "0 0 20 400 0 20 21", "output.traces": "shots.sgy"}
SMALL |= {"migration.data": "shots.sgy", "output.image": "image.npy", "output.sample_interval": 0.002}
NAMES = ["image.npy", "image.raw.npy", "image.illumination.npy"]


def record(changes):
    ttiwave("run", write_job(changes))


def migrate(*keys, name="image.npy"):
    ttiwave("migrate", "job.ini", "model.density=1000", *keys)
    return np.load(name).astype(float)


def cells_off(image):
    columns = np.arange(70, 111)
    return np.abs(20 + image[columns, 20:].argmax(axis=1) - (DEPTH / 10 + columns * np.tan(np.radians(DIP))))


@pytest.mark.unsanitized
def test_a_dipping_reflector_under_tilted_rock_lands_in_its_place():
    record(TILTED)
    right, untilted = migrate(), migrate("model.tilt=0")
    assert cells_off(right).max() <= 2 < cells_off(untilted).min()
    assert right[70:111, 20:].max() > -1.3 * right[70:111, 20:].min()  # A peak, since the impedance rises.


@pytest.mark.parametrize("backend", FLOAT32_BACKENDS)
def test_every_backend_gives_the_references_image(backend):
    require(backend)
    record(SMALL | {"source.line": "150 0 20 250 0 20 2"})
    migrate("solver.backend=reference")
    expected = [np.load(name) for name in NAMES]
    migrate(f"solver.backend={backend}")
    assert all(error(np.load(name), values) < 1e-4 for name, values in zip(NAMES, expected, strict=True))


def test_the_stack_is_the_sum_of_its_shots_and_the_image_is_its_filtered_form():
    record(SMALL)
    parts = [migrate(f"source.shots={shot}", name="image.raw.npy") for shot in (1, 2, 3)]
    image = migrate()
    raw, light = (np.load(name).astype(float) for name in NAMES[1:])
    assert error(raw, sum(parts)) < 1e-7
    laplacian = (np.diff(raw, 2, axis=0)[:, 1:-1] + np.diff(raw, 2, axis=1)[1:-1]) / 10**2
    assert error(image[1:-1, 1:-1], -laplacian / (light + 1e-3 * light.mean())[1:-1, 1:-1]) < 1e-5
    assert np.unravel_index(light.argmax(), light.shape) in [(5, 2), (20, 2), (35, 2)]
    assert np.array_equal(migrate("imaging.storage=checkpoints"), image)


def test_the_direct_arrival_is_muted():
    record(SMALL | {"model.density": 1000, "boundary.absorbing": 30})
    kept = migrate("migration.mute_speed=none", name="image.raw.npy")
    assert np.abs(migrate(name="image.raw.npy")).max() < 0.01 * np.abs(kept).max()
    assert np.abs(migrate("migration.mute_delay=-0.05", name="image.raw.npy")).max() > 0.5 * np.abs(kept).max()


def test_an_aperture_images_its_own_box_as_the_whole_model_does():
    job = SMALL | {"grid.shape": "201 1 31", "source.line": "1000 0 20 1000 0 20 1", "boundary.absorbing": 25}
    record(job | {"receivers.line": "850 0 20 1150 0 20 31"})
    whole, part = migrate(name="image.raw.npy"), migrate("boundary.aperture=200", name="image.raw.npy")
    assert error(part[80:121], whole[80:121]) < 0.01
    assert not part[:66].any() and not part[135:].any() and part[66].any()


def test_the_volumes_overlay_a_turned_3d_model():
    job = SMALL | {"grid.shape": "12 9 14", "grid.origin": "500000 6200000 100", "grid.rotation": 30}
    job |= {"source.line": "500030 6200060 120 500030 6200060 120 1", "time.steps": 100, "model.density": 1000}
    record(job | {"receivers.line": "500010 6200030 110 500050 6200070 110 4", "migration.mute_speed": "none"})
    expected = migrate()
    for ending in ("sgy", "rsf"):
        ttiwave("migrate", "job.ini", f"output.image=image.{ending}")
        for name in ("image", "image.raw", "image.illumination"):
            grid = as_json("info", f"{name}.{ending}", "--as", "model")
            assert grid["shape"] == [12, 9, 14] and grid["spacing"] == pytest.approx([10] * 3, abs=0.01)
            assert grid["origin"] == pytest.approx([500000, 6200000, 100], abs=0.02)
            assert grid["rotation"] == pytest.approx(30, abs=0.01)
    assert np.array_equal(segyio.tools.cube("image.sgy"), expected) and expected.any()


def test_delays_and_dead_traces_are_honoured():
    record(SMALL)
    with segyio.open("shots.sgy", "r+", ignore_geometry=True) as file:
        file.trace[7] = np.zeros_like(file.trace[7])
        for trace in range(file.tracecount):
            file.trace[trace] = file.trace[trace] * (np.arange(len(file.samples)) >= 10)
    expected = migrate()
    with segyio.open("shots.sgy", "r+", ignore_geometry=True) as file:
        for trace in range(1, file.tracecount, 2):
            file.trace[trace] = np.roll(file.trace[trace], -10)
            file.header[trace] = {segyio.TraceField.DelayRecordingTime: 20}
        file.trace[7] = np.full_like(file.trace[7], np.nan)
    for name in NAMES:
        os.remove(name)
    assert "sample 1 of trace 8 is nan" in refusal("migrate", "job.ini")
    with segyio.open("shots.sgy", "r+", ignore_geometry=True) as file:
        file.header[7] = {segyio.TraceField.TraceIdentificationCode: 2}
    assert np.array_equal(migrate(), expected)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("migration.data=", "migration.data is missing"),
        ("output.image=", "output.reflectivity is missing"),
        ("migration.data=job.ini", "must end in .sgy"),
        ("migration.data=absent.sgy", "cannot be opened"),
        ("output.image=shots.sgy", "is also an input (migration.data)"),
        ("output.illumination=image.npy", "output.image names the same file"),
        ("output.image=image.png", "must end in"),
        ("grid.origin=1000 0 0", "outside the model"),
        ("imaging.memory=1e-9", "even one checkpoint"),
        ("source.simultaneous=yes", "blended"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(key, message):
    record(SMALL)
    assert message in refusal("migrate", "job.ini", key)
    assert not Path("image.npy.stack").exists()


def test_check_shows_the_step_that_comes_next():
    assert as_json("check", write_job(SMALL))["output"] == "shots.sgy"
    record(SMALL)
    summary = as_json("check", "job.ini", "imaging.memory=0.001")
    assert (summary["output"], summary["storage"]) == ("image.npy", "checkpoints")
    assert summary["storage_bytes"] <= 1e6 and summary["forward_sweeps"] > 2


# The stack is rewritten after every fourth shot.
SURVEY = SMALL | {"source.line": "10 0 20 390 0 20 12", "time.steps": 30, "source.delay": 0.01}
SURVEY |= {"migration.mute_speed": "none"}
RESTART_FILE = "image.npy.restart"


def outputs():
    return {path.name: path.is_file() and path.read_bytes() for path in Path().glob("image*")}


def migrate_unbroken(changes):
    record(SURVEY | changes)
    ttiwave("migrate", "job.ini")
    expected = outputs()
    assert set(expected) == set(NAMES)
    for name in NAMES:
        os.remove(name)
    return expected


@pytest.fixture
def unbroken():
    return migrate_unbroken({})


@pytest.mark.thorough
@pytest.mark.unsanitized
def test_killed_at_any_moment_it_stacks_each_shot_once():
    unbroken, resumed = migrate_unbroken({"source.line": "10 0 20 390 0 20 5", "time.steps": 12}), set()
    for call in after_every_kill("migrate"):
        done, left = finished_shots(RESTART_FILE), outputs()
        assert all(left[name] == unbroken[name] for name in left.keys() & unbroken.keys()), call
        assert as_json("migrate", "job.ini")["resumed_shots"] == done and outputs() == unbroken, call
        resumed.add(done)
    assert resumed == set(range(6))


def test_killed_again_and_again_it_stacks_each_shot_once(unbroken):
    for done, call, subject in [
        (1, "write", "image.npy.stack/shot-1.partial"),
        (2, "write", RESTART_FILE),
        (4, "write", "image.npy.stack/stack.partial"),
        (5, "rename", "image.npy.stack/stack.partial"),
        (6, "remove", "image.npy.stack/shot-2"),
        (8, "rename", "image.npy.stack/stack.partial"),
        (12, "rename", "image.npy.partial"),
    ]:
        kill_at("migrate", call, subject, when=lambda done=done: finished_shots(RESTART_FILE) >= done)
        assert finished_shots(RESTART_FILE) == done
    assert as_json("migrate", "job.ini")["resumed_shots"] == 12
    assert outputs() == unbroken


@pytest.mark.parametrize("damage", ["stack", "shot", "stale shot", "directory", "old stack"])
def test_damaged_restart_files_only_cost_work(unbroken, damage):
    folder = Path("image.npy.stack")
    kill_after(6, "migrate", RESTART_FILE)
    old = {path: path.read_bytes() for path in folder.iterdir()}
    kill_after(10, "migrate", RESTART_FILE)
    assert {path.name for path in old} == {"stack", "shot-4", "shot-5"}
    assert {path.name for path in folder.iterdir()} == {"stack", "shot-8", "shot-9"}
    if damage in ("stack", "shot"):
        for path in folder.glob(f"{damage}*"):
            path.write_bytes(path.read_bytes()[:-9] + b"corrupted")
    elif damage == "directory":
        shutil.rmtree(folder)
    for path, contents in old.items():
        if damage == ("old stack" if path.name == "stack" else "stale shot"):
            path.write_bytes(contents)
    ttiwave("migrate", "job.ini")
    assert outputs() == unbroken


def test_changed_records_are_not_mixed_with_the_old(unbroken):
    kill_after(6, "migrate", RESTART_FILE)
    assert "changed in: the mute" in ttiwave("migrate", "job.ini", "migration.mute_speed=900", status=2).stderr
    original = Path("shots.sgy").read_bytes()
    Path("shots.sgy").write_bytes(original[:-1] + bytes([original[-1] ^ 1]))
    assert "changed in: migration.data" in ttiwave("migrate", "job.ini", status=2).stderr
    Path("shots.sgy").write_bytes(original)
    assert as_json("migrate", "job.ini", "output.resume=no")["resumed_shots"] == 0
    assert outputs() == unbroken


@pytest.mark.thorough
@pytest.mark.unsanitized
def test_the_example_images_its_deepest_layer():
    shutil.copy(ROOT / "examples/migration.ini", ".")
    ttiwave("run", "migration.ini", "source.shots=6 7")
    ttiwave("migrate", "migration.ini")
    with segyio.open("migration.image.out.sgy", ignore_geometry=True) as file:
        assert 85 + file.trace[150][85:].argmax() == pytest.approx(85 + 150 * np.tan(np.radians(6)), abs=2)


@pytest.mark.parametrize("depth", [pytest.param(20, marks=pytest.mark.thorough), 150], ids=["streamer", "seabed"])
def test_a_run_that_release_1_0_began_keeps_its_mute(depth):
    record(SMALL | {"receivers.line": f"0 0 {depth} 400 0 {depth} 21"})
    write_job(SMALL | {"model.density": 1000})
    muted, fresh = migrate("migration.mute_speed=2000"), migrate()  # That release muted all at the source's vp.
    matters = depth > 20
    assert np.array_equal(fresh, muted) != matters

    # That release wrote no hash of the header. The shot that has today's mute is lost, and so is done again.
    restart_file = Path("image.npy.restart")
    kill_after(1, "migrate", restart_file)
    assert not any("mute" in warning for warning in as_json("migrate", "job.ini")["warnings"])
    assert np.array_equal(np.load("image.npy"), fresh)
    for keys, resumed, expected in (([], 2, muted), (["output.resume=no"], 0, fresh)):
        kill_after(1, "migrate", restart_file)
        lines = restart_file.read_text().splitlines(keepends=True)
        restart_file.write_text("".join(line for line in lines if not line.startswith("header")))
        shutil.rmtree("image.npy.stack")
        for shots in (1, 2):
            kill_after(shots, "migrate", restart_file)
        report = as_json("migrate", "job.ini", *keys)
        assert report["resumed_shots"] == resumed and np.array_equal(np.load("image.npy"), expected)
        told = [warning for warning in report["warnings"] if "mute" in warning and "output.resume = no" in warning]
        assert len(told) == (matters and resumed > 0)


def test_a_run_that_release_1_0_began_keeps_its_shots_and_axes():
    shutil.copytree(ROOT / "tests/cases/stopped_by_1.0", ".", dirs_exist_ok=True)
    report = as_json("migrate", "job.ini")
    assert (report["shots"], report["resumed_shots"]) == (6, 3)
    assert error(np.load("image.npy"), np.load("unbroken.npy")) < 1e-6
    assert as_json("migrate", "job.ini")["shots"] == 3
