"""Shot records as they come from the field: the clean file's image, or a message that names the cause."""

import functools
import struct
from pathlib import Path

import numpy as np
import pytest
from gate import kill_after
from support import as_json, error, model, refusal, ricker, ttiwave, write_job, write_segy

pytestmark = pytest.mark.always_sanitized

JOB = {"grid.shape": "25 1 17", "grid.spacing": 12.5, "model.vp": 1800, "boundary.absorbing": 4}
JOB |= {"source.frequency": 18, "solver.backend": "openmp", "backend.openmp.threads": 1}
JOB |= {"migration.data": "records.sgy", "output.image": "image.npy"}

SHOT, CHANNEL, KIND, OFFSET, DELAY = (9, "i"), (13, "i"), (29, "h"), (37, "i"), (109, "h")
ELEVATION, SOURCE_DEPTH, SOURCE_X, RECEIVER_X = (41, "i"), (49, "i"), (73, "i"), (81, "i")

# Three shots into a spread of six that moves with them. Lengths in the headers are in millimetres.
SHOTS, CHANNELS = np.divmod(np.arange(18), 6)
SOURCES = 60 + 45 * SHOTS
RECEIVERS = SOURCES + 20 * CHANNELS - 30
FIELDS = {SHOT: 7 + 2 * SHOTS, CHANNEL: 1 + CHANNELS, SOURCE_X: 1000 * SOURCES, RECEIVER_X: 1000 * RECEIVERS}
FIELDS |= {SOURCE_DEPTH: 15000, ELEVATION: -25000, (69, "h"): -1000, (71, "h"): -1000}
TRACES = ricker(np.arange(64) * 0.005 - np.hypot(RECEIVERS - SOURCES, 230)[:, None] / 1800, 18)


def write(path="records.sgy", changes=None, taken=..., traces=TRACES, **options):
    fields = {key: np.broadcast_to(value, 18)[taken] for key, value in (FIELDS | (changes or {})).items()}
    write_segy(path, traces[taken], fields, **{"interval": 5000} | options)
    return path


def contents(*arguments, **options):
    """The file header, and each trace with its own."""
    data = Path(write("scratch.sgy", *arguments, **options)).read_bytes()
    size = 240 + 4 * options.get("traces", TRACES).shape[1]
    return data[:3600], [data[at : at + size] for at in range(3600, len(data), size)]


def image(*keys):
    ttiwave("migrate", write_job(base=JOB), *keys)
    return np.load("image.npy").astype(float)


def understood(*keys):
    return as_json("check", write_job(base=JOB), *keys)


def refused(*keys):
    return refusal("migrate", write_job(base=JOB), *keys)


@functools.cache
def clean():
    return image(f"migration.data={write('clean.sgy')}")


@pytest.mark.parametrize(
    ("name", "taken", "options"),
    [
        ("records.sgy", np.argsort(abs(RECEIVERS - SOURCES), kind="stable"), {"code": 6}),
        ("records.sgy", np.argsort(RECEIVERS + SOURCES), {"code": 1, "order": "<"}),
        ("records.su", np.random.default_rng(3).permutation(18), {}),
    ],
    ids=["by offset", "by midpoint", "shuffled"],
)
def test_traces_in_any_order(name, taken, options):
    write(name, taken=taken, **options)
    assert error(image(f"migration.data={name}"), clean()) < 1e-5
    assert as_json("info", name, "--as", "gather")["shots"] == 3
    assert understood(f"migration.data={name}")["survey"] == understood(f"migration.data={write()}")["survey"]


def test_a_pattern_names_files_in_any_format_that_share_shots():
    Path("line [1]").mkdir()
    for channel, options in enumerate([{}, {"order": "<"}, {"code": 6}] * 2):
        write(f"line [1]/node{5 * channel}.sgy", taken=channel == CHANNELS, **options)
    key = "migration.data=line [1]/node*.sgy"
    assert error(image(key), clean()) < 1e-5
    assert as_json("plot", "line [1]/node*.sgy", "--map", "-o", "map.png")["traces"] == 18
    assert "is also an input" in refused(key, "output.image=line [1]/node_image.sgy")
    assert "no file has such a name" in refused("migration.data=absent_?.sgy")
    write("line [1]/node99.sgy", taken=[0], interval=2000)
    assert "node99.sgy: trace 1 has a sample interval of 0.002 s" in refused(key)


@pytest.mark.unsanitized
def test_a_migration_of_many_files_resumes():
    for shot in range(3):
        write(f"shot{shot}.su", taken=shot == SHOTS, order="<")
    expected = clean()
    write_job({"migration.data": "shot?.su"}, JOB)
    kill_after(1, "migrate", "image.npy.restart")
    assert as_json("migrate", "job.ini")["resumed_shots"] == 1 and error(np.load("image.npy"), expected) < 1e-6


def test_records_in_any_order_give_a_modelling_job_its_geometry():
    write(taken=np.argsort(CHANNELS, kind="stable"))
    job = JOB | {"migration.data": None, "time.duration": 0.1, "output.traces": "out.npy"}
    line = {"source.line": "60 15 150 15 3", "receivers.line": "-30 25 70 25 6", "receivers.moving": "yes"}
    assert np.array_equal(model({"source.file": "records.sgy"}, job), model(line, job))


@pytest.mark.parametrize("numbers", [7 + 2 * SHOTS, 0], ids=["numbered", "unnumbered"])
def test_a_source_that_jitters_is_one_shot_at_its_mean(numbers):
    jitter = np.array([30, -30, 10, -10, 45, -45])[CHANNELS] * (1 if np.isscalar(numbers) else 10)
    write(changes={SHOT: numbers, SOURCE_X: 1000 * SOURCES + jitter, SOURCE_DEPTH: 15000 - jitter})
    assert error(image(), clean()) < 1e-5


def test_shots_that_are_close_together_or_share_a_number_stay_apart():
    write(changes={SHOT: 0, SOURCE_X: 60000 + 500 * SHOTS})
    assert understood()["shots"] == 3
    write(changes={SHOT: 1})
    assert understood()["shots"] == 3


def test_gathers_numbered_by_receiver_are_grouped_by_source():
    write(changes={SHOT: 500 + CHANNELS}, taken=np.argsort(CHANNELS, kind="stable"))
    assert error(image(), clean()) < 1e-5
    assert "grouped by source position" in understood()["warnings"][0]


def test_only_hydrophones_are_migrated_and_check_says_so():
    head, hydrophones = contents({KIND: 11})
    others = [contents({KIND: code}, traces=-TRACES)[1] for code in (12, 14)]
    timing = contents({KIND: 7, SHOT: 0, SOURCE_X: 0, RECEIVER_X: 0, SOURCE_DEPTH: 0, ELEVATION: 0})[1][:2]
    Path("records.sgy").write_bytes(b"".join([head, *timing, *others[0], *hydrophones, *others[1]]))
    assert np.array_equal(image(), clean())
    assert understood()["survey"] == {
        "files": 1,
        "time_range": [0, 0.315],
        "components": [
            {"name": "pressure", "traces": 18, "used": True},
            {"name": "vertical", "traces": 18, "used": False},
            {"name": "inline", "traces": 18, "used": False},
            {"name": "dead or auxiliary", "traces": 2, "used": False},
        ],
        "shot_numbers": [7, 11],
        "traces_per_shot": [6, 6],
        "offsets": [10, 70],
        "source_depths": [15, 15],
        "receiver_depths": [25, 25],
        "greatest_fold": 2,
        "bin_size": [10, None],
    }
    text = ttiwave("check", "job.ini").stdout
    assert "18 pressure, 18 vertical (not used)" in text and "offsets     10 to 70 m" in text
    Path("records.sgy").write_bytes(b"".join([head, *others[0], *others[1]]))
    assert "none as pressure" in refused()


def test_a_later_trace_that_starts_late_is_kept_to_its_end():
    start = 4 * CHANNELS
    windows = np.take_along_axis(TRACES, start[:, None] + np.arange(44), axis=1)
    write(traces=TRACES * (start[:, None] <= np.arange(64)) * (np.arange(64) < start[:, None] + 44))
    expected = image()
    write(changes={DELAY: 50 * start, (215, "h"): -10}, traces=windows)
    assert error(image(), expected) < 1e-6


@pytest.mark.parametrize(("name", "order"), [("records.sgy", "<"), ("records.su", ">")])
def test_traces_of_varying_length_and_a_padded_end(name, order):
    lengths = 64 - 9 * (SHOTS == 0) - 3 * CHANNELS
    write(traces=TRACES * (np.arange(64) < lengths[:, None]))
    expected = image()
    head, traces = contents({(115, "H"): lengths}, order=order)
    cut = b"".join(trace[: 240 + 4 * length] for trace, length in zip(traces, lengths, strict=True))
    Path(name).write_bytes(head * name.endswith(".sgy") + cut + bytes(3000))
    assert np.array_equal(image(f"migration.data={name}"), expected)
    Path(name).write_bytes(head * name.endswith(".sgy") + cut[:-10])
    assert "cut short" in refused(f"migration.data={name}")


@pytest.mark.parametrize("count", [1, -1, -7, 30000])
def test_junk_in_the_unassigned_bytes_of_revision_0(count):
    write(binary={(3505, "h"): count, (3507, "i"): 99, (3521, "q"): 4096, (3529, "i"): 1}, order="<")
    summary = understood()
    assert (summary["shots"], summary["traces"], summary["survey"]["offsets"]) == (3, 18, [10, 70])


def test_sample_intervals_that_disagree_are_settled_by_a_key():
    write(binary={(3217, "H"): 1000}, order="<")
    assert "1000 in the binary header" in refused()
    assert np.array_equal(image("segy.sample_interval=traces"), clean())
    assert understood("segy.sample_interval=binary")["sample_interval"] == 0.001


@pytest.mark.parametrize(("stored", "label", "right"), [(5, 1, "ieee"), (1, 5, "ibm")])
def test_mislabelled_floats(stored, label, right):
    write(code=stored, binary={(3225, "h"): label})
    assert f"segy.sample_format = {right}" in refused()
    assert error(image(f"segy.sample_format={right}"), clean()) < 1e-5


@pytest.mark.parametrize("scale", [1e-9, 3, 7e4])
def test_the_format_of_noise_is_recognised_at_any_scale(scale):
    noise = scale * np.random.default_rng(1).normal(size=(18, 500))
    for stored, label in [(1, 1), (5, 5), (1, 5), (5, 1)]:
        write(traces=noise, code=stored, binary={(3225, "h"): label})
        assert ("look like" in ttiwave("info", "records.sgy").stderr) == (stored != label)


def as_float_bits(value):
    return struct.unpack("i", struct.pack("f", value))[0]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({RECEIVER_X: 1000 * SOURCES, OFFSET: RECEIVERS - SOURCES}, "the offsets of shot 7 run from -30 to 70"),
        ({RECEIVER_X: 0, SOURCE_X: 0, OFFSET: RECEIVERS - SOURCES}, "offsets alone"),
        ({(89, "h"): 3}, "latitudes"),
        ({RECEIVER_X: [as_float_bits(x) for x in RECEIVERS], (71, "h"): 1}, "look like floats"),
        ({KIND: 2}, "all its traces as dead"),
    ],
)
def test_headers_that_place_nothing_are_refused(changes, words):
    write(changes=changes)
    assert words in refused()


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({ELEVATION: 0, (65, "i"): 25000}, "receivers.depth_from = water_depth"),
        ({ELEVATION: 0, (53, "i"): -25000}, "receivers.depth_from = datum"),
        ({SOURCE_DEPTH: 0, (61, "i"): 15000}, "source.depth_from = water_depth"),
    ],
)
def test_depths_in_another_field(changes, key):
    write(changes=changes)
    assert key in understood()["warnings"][0]
    summary = understood(key.replace(" ", ""))
    assert (summary["survey"]["source_depths"], summary["survey"]["receiver_depths"]) == ([15, 15], [25, 25])
    assert not any("depth_from" in warning for warning in summary["warnings"])


def test_records_of_a_point_source_image_as_a_line_sources_do():
    """A reflector at 245 m is stood in for by the source's mirror image."""
    job = JOB | {"grid.shape": "61 1 50", "grid.spacing": 10, "boundary.absorbing": 20, "time.duration": 0.5}
    job |= {"source.position": "300 0 470", "receivers.line": "150 0 30 450 0 30 16", "output.sample_interval": 0.002}
    job |= {"source.frequency": 20, "migration.mute_speed": "none", "output.traces": "out.npy"}
    line = model({"model.density": 900, "time.remove_dispersion": "yes"}, job)
    receivers = np.linspace(150, 450, 16)
    distance = np.hypot(receivers - 300, 470 - 30)[:, None]
    point = 900 * ricker(np.arange(251) * 0.002 - distance / 1800, 20) / (4 * np.pi * distance)

    def raw_image(traces, *keys):
        fields = {SOURCE_X: 300, SOURCE_DEPTH: 20, RECEIVER_X: receivers, ELEVATION: -30}
        write_segy("records.sgy", traces, fields, interval=2000)
        ttiwave("migrate", "job.ini", *keys)
        return np.load("image.raw.npy").astype(float)

    expected, plain = raw_image(line), raw_image(point)
    assert error(raw_image(point, "migration.point_sources=yes"), expected) < 0.05
    assert error(plain * np.linalg.norm(expected) / np.linalg.norm(plain), expected) > 0.6


def test_su_is_written_in_either_byte_order_with_its_depth_axis():
    write()
    expected = clean()
    for word, order in (("little", "<"), ("big", ">")):
        ttiwave("migrate", write_job(base=JOB), "output.image=image.su", f"segy.su_byte_order={word}")
        data = Path("image.su").read_bytes()
        assert struct.unpack_from(order + "h", data, 28) == (130,)
        assert struct.unpack_from(order + "4f", data, 180) == (12.5, 0, 12.5, 0)
        assert np.array_equal(np.frombuffer(data, order + "f4").reshape(25, -1)[:, 60:], expected)
    assert "above 32767" in ttiwave("check", "job.ini", "output.image=image.sgy", "grid.spacing=40").stderr
