"""output.gathers: flat in the right model, curved as theory says in a wrong one, and labelled in every format."""

from pathlib import Path

import numpy as np
import pytest
import segyio
from flat_earth import SPACING, crest, migrate, pick, record
from gate import kill_after
from support import as_json, refusal, ttiwave

DEPTH = 400 - SPACING / 2
DENSE = {"source.line": "100 0 13 1100 0 13 26", "time.duration": 0.8, "gathers.line": "600 600 1"}
DENSE |= {"output.gathers": "gathers.npy"}
SMALL = {"source.line": "300 0 13 900 0 13 3", "time.duration": 0.5, "gathers.line": "455 755 4"}
SMALL |= {"output.gathers": "gathers.npy", "output.reflectivity": None}
ANGLES, OFFSETS = np.radians(np.arange(0, 41, 5)), np.arange(0, 601, 100)
BY_ANGLE = ["gathers.largest=40", "gathers.step=5"]
BY_OFFSET = ["gathers.by=offset", "gathers.largest=600", "gathers.step=100"]


def depths(*keys):
    return np.array([pick(trace, DEPTH)[0] for trace in migrate(*keys, name="gathers.npy")[0]])


@pytest.mark.thorough
@pytest.mark.unsanitized
def test_they_are_flat_in_tilted_rock():
    record(DENSE | {"model.epsilon": 0.2, "model.delta": 0.2, "model.tilt": 40}, shape=(121, 56), depths=[400])
    for keys in (BY_ANGLE, BY_OFFSET):
        assert depths(*keys) == pytest.approx(DEPTH, abs=SPACING / 2)


@pytest.mark.thorough
@pytest.mark.unsanitized
def test_they_curve_upward_as_theory_says_in_a_model_that_is_too_slow():
    record(DENSE, gradient=0, shape=(121, 56), depths=[400])
    ratio, top, slow = 0.95, 15, ["model.vp=1710", "grid.shape=121 1 56"]
    below = DEPTH - top
    by_angle = ratio * below / np.sqrt(1 + (1 - ratio**2) * np.tan(ANGLES) ** 2)
    by_offset = np.sqrt((ratio * below) ** 2 + (ratio**2 - 1) * (OFFSETS / 2) ** 2)
    assert depths(*slow, *BY_ANGLE) == pytest.approx(top + by_angle, abs=0.4 * SPACING)
    assert depths(*slow, *BY_OFFSET) == pytest.approx(top + by_offset, abs=0.4 * SPACING)


@pytest.mark.thorough
@pytest.mark.unsanitized
def test_they_are_flat_in_3d():
    job = {"source.line": None, "source.patch": "110 110 13 390 390 13 4 4", "time.duration": 0.5}
    job |= {"receivers.line": None, "receivers.patch": "10 10 17 490 490 17 21 21", "boundary.absorbing": 8}
    job |= {"source.frequency": 20, "output.gathers": "gathers.npy", "gathers.line": "250 250 250 250 1"}
    record(job, shape=(51, 51, 34), depths=[230])
    for keys in (["gathers.largest=30", "gathers.step=10"], [*BY_OFFSET, "gathers.largest=300"]):
        picks = [crest(trace, 225) for trace in migrate(*keys, name="gathers.npy")[0]]
        assert picks[1:] == pytest.approx([225] * 3, abs=SPACING / 2)


@pytest.mark.parametrize(("by", "step", "unit"), [("angle", 15, "degrees"), ("offset", 200, "m")])
def test_every_format_holds_the_same_samples_and_says_what_its_axes_are(by, step, unit):
    record(SMALL | {"gathers.by": by, "gathers.step": step, "gathers.largest": 3 * step}, shape=(121, 41))
    expected = migrate(name="gathers.npy")
    assert expected.shape == (4, 4, 41) and expected.any() and by.encode() in Path("gathers.npy").read_bytes()[:400]
    for ending in ("sgy", "rsf"):
        ttiwave("migrate", "job.ini", "model.density=1000", f"output.gathers=gathers.{ending}")
    with segyio.open("gathers.sgy", ignore_geometry=True) as file:
        assert np.array_equal(file.trace.raw[:].reshape(expected.shape), expected)
        assert list(file.attributes(segyio.TraceField.offset)[:]) == [0, step, 2 * step, 3 * step] * 4
        assert list(file.attributes(segyio.TraceField.CDP)[::4]) == [1, 2, 3, 4]
    header = Path("gathers.rsf").read_text(errors="replace").replace('"', "").split()
    assert {f"label2={by}", f"unit2={unit}", f"d2={step}", "label3=x", "o3=455", "d3=100"} <= set(header)
    for ending in ("npy", "sgy", "rsf"):
        panels = as_json("plot", f"gathers.{ending}", "-o", "gathers.png")["headings"]
        assert panels == [f"x = {x} m" for x in (455, 555, 655, 755)]


TINY = {"source.line": "200 0 13 400 0 13 2", "receivers.line": "0 0 17 600 0 17 31", "time.duration": 0.4}
TINY |= {"output.gathers": "gathers.npy", "output.reflectivity": None, "gathers.step": 10, "solver.threads": 1}


def test_a_table_gives_the_places_in_its_own_order():
    record(TINY, shape=(61, 26), depths=[150])
    expected = migrate("gathers.line=200 400 5", name="gathers.npy")[[3, 0, 1]]
    Path("places.csv").write_text("y,x\n0,350\n0,200\n0,250\n")
    assert expected.any() and np.array_equal(migrate("gathers.file=places.csv", name="gathers.npy"), expected)
    Path("places.csv").write_text("x\n350\n5000\n")
    assert "outside the model" in refusal("migrate", "job.ini", "gathers.file=places.csv")


def test_a_wider_subsurface_offset_tells_angles_apart_better():
    def leak(metres):
        gather = migrate(f"gathers.subsurface_offset={metres}", name="gathers.npy")[0, :, 10:20]
        return np.linalg.norm(gather[3]) / np.linalg.norm(gather[0])

    # One shot above the place lights it at an angle of zero only, so what is at 30 degrees has leaked there.
    record(TINY | {"source.line": "300 0 13 300 0 13 1", "gathers.line": "300 300 1"}, shape=(61, 26), depths=[150])
    narrow, middling, wide = leak(10), leak(60), leak(250)
    assert narrow > 0.9 and 0.3 > middling > 0.03 > wide


@pytest.mark.parametrize("places", ["gathers.line=200 400 3", "gathers.file=places.csv"], ids=["even", "uneven"])
def test_our_own_rsf_angle_gathers_are_read_with_no_warning(places):
    record(TINY, shape=(61, 26), depths=[150])
    Path("places.csv").write_text("x\n200\n250\n400\n")
    ttiwave("migrate", "job.ini", "model.density=1000", "output.gathers=gathers.rsf", places)
    described = as_json("info", "gathers.rsf")
    assert described["angles"] == [0, 60] and described["warnings"] == []
    assert as_json("plot", "gathers.rsf", "-o", "gathers.png")["warnings"] == []


def test_they_resume_as_the_stack_does():
    record(SMALL | {"output.reflectivity": "reflectivity.npy", "model.density": 1000}, shape=(121, 41))
    ttiwave("run", "job.ini", "model.density=density.npy")
    expected = migrate(name="gathers.npy")
    kill_after(2, "migrate", "reflectivity.npy.restart")
    assert "changed in" in ttiwave("migrate", "job.ini", "gathers.line=400 700 4", status=2).stderr
    assert as_json("migrate", "job.ini")["resumed_shots"] == 2 and np.array_equal(np.load("gathers.npy"), expected)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("gathers.line=100 5000 3", "outside the model"),
        ("gathers.line=100 500 2.5", "must be whole"),
        ("gathers.largest=1500", "gathers.by = offset"),
        ("gathers.step=0.001", "the limit is 1000"),
        ("output.gathers=gathers.png", "must end in"),
    ],
)
def test_bad_input_is_refused(key, message):
    record(SMALL | {"time.duration": 0.1}, shape=(121, 41))
    assert message in refusal("migrate", "job.ini", key)
