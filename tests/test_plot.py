"""`plot`, judged by its pixels: an event must be drawn where the axes say that it is, and as strong as it is."""

import ctypes
import json
import struct
from pathlib import Path

import numpy as np
import pytest
from support import as_json, refusal, ttiwave, unsanitized, write_job, write_segy

LEFT = 100  # The first column inside a picture's frame.
TIMES = 0.004 * np.arange(101)
SHOT, OFFSET, ELEVATION, SOURCE_X, SOURCE_Y, RECEIVER_X, RECEIVER_Y = (
    (byte, "i") for byte in (9, 37, 41, 73, 77, 81, 85)
)


def read_png(path):
    """As [row, column, RGB]. Cairo is there wherever `plot` is."""
    cairo = ctypes.CDLL("libcairo.so.2")
    cairo.cairo_image_surface_create_from_png.restype = cairo.cairo_image_surface_get_data.restype = ctypes.c_void_p
    surface = ctypes.c_void_p(cairo.cairo_image_surface_create_from_png(path.encode()))
    shape = cairo.cairo_image_surface_get_height(surface), cairo.cairo_image_surface_get_width(surface)
    data = ctypes.string_at(cairo.cairo_image_surface_get_data(surface), 4 * shape[0] * shape[1])
    cairo.cairo_surface_destroy(surface)
    return np.frombuffer(data, np.uint8).reshape(*shape, 4)[..., 2::-1]


def runs(flags):
    """The start and the end of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


class Picture(dict):
    """What `plot` reports, with the pixels inside each frame of the top row."""

    def __init__(self, *arguments):
        super().__init__(as_json("plot", *arguments, "-o", "picture.png"))
        page = read_png("picture.png")
        top, bottom = next(run for run in runs(page[:, LEFT - 1, 1] < 40) if run[1] - run[0] > 100)
        sides = [run for run in runs(page[top, :, 1] < 40) if run[1] - run[0] > 40]
        self.frames = [page[top + 1 : bottom - 1, max(left + 1, LEFT) : right - 1] for left, right in sides]

    def index(self, axis, coordinate):
        first, last = self[("down_range", "across_range")[axis]]
        return int(self.frames[0].shape[axis] * (coordinate - first) / (last - first))

    def colour(self, across, down, panel=0):
        return self.frames[panel][self.index(0, down), self.index(1, across)].astype(int)

    def value(self, across, down, panel=0):
        """Of a grey pixel."""
        red, green, blue = self.colour(across, down, panel)
        assert red == green == blue
        return np.interp(red, [0, 255], self["value_range"][::-1])


def pulse(axis, centres, width):
    """A Ricker wavelet of height 1 in each trace."""
    phase = ((axis - np.asarray(centres, float)[..., None]) / width) ** 2
    return (1 - 2 * phase) * np.exp(-phase)


def near(value, tolerance=0.03):
    return pytest.approx(value, abs=tolerance)


def refused(*arguments):
    return refusal("plot", *arguments, "-o", "refused.png")


def write_narrow_job():
    return write_job({"grid.shape": "4 1 31", "source.position": "0 0 0", "receivers.line": "0 0 0 30 0 0 2"})


def write_gather(path, traces, receivers=(100, 200, 300)):
    write_segy(path, np.asarray(traces), {SHOT: 1, SOURCE_X: 50, RECEIVER_X: np.array(receivers)})
    return path


def write_image(path, values, spacing, origin=(0, 0)):
    """As [x, z]."""
    np.save("bare.npy", values)
    keys = [f"grid.spacing={spacing}", f"grid.origin={origin[0]} 0 {origin[1]}"]
    ttiwave("convert", "bare.npy", path, "--as", "model", *keys)
    return path


def test_a_gather_is_grey_with_black_peaks_at_their_offsets_and_times():
    """The receivers are listed backwards, one is missing, and the traces of two shots alternate."""
    receivers = np.repeat([700, 600, 400, 300], 2)
    times = np.abs(receivers - 450) / 1000
    headers = {SHOT: np.tile([7, 8], 4), SOURCE_X: 450, RECEIVER_X: receivers}
    write_segy("shots.sgy", pulse(TIMES, times, 0.02) * np.tile([1, -1], 4)[:, None], headers)
    for flags, sign in [([], 1), (["--shot", 8], -1)]:
        shown = Picture("shots.sgy", "--clip", 100, *flags)
        assert (shown["across"], shown["across_range"], shown["colours"]) == ("offset (m)", [-200, 300], "grey")
        for offset in (-150, -50, 150, 250):
            assert shown.value(offset, abs(offset) / 1000) == near(sign)
            assert shown.value(offset, 0.36) == near(0)
        assert list(shown.colour(50, 0.36)) == [255, 255, 255]


@pytest.mark.unsanitized
def test_a_well_is_drawn_by_depth_unless_another_axis_is_asked_for():
    depths = np.array([300, 400, 500])
    headers = {SHOT: 1, SOURCE_X: 10, RECEIVER_X: np.array([130, 120, 110]), ELEVATION: -depths}
    write_segy("well.sgy", pulse(TIMES, depths / 2000, 0.02), headers)
    for flags, label, deepest in [([], "receiver depth (m)", 500), (["--across", "x"], "receiver x (m)", 110)]:
        shown = Picture("well.sgy", "--clip", 100, *flags)
        assert shown["across"] == label and shown.value(deepest, 0.25) == near(1)


@pytest.mark.unsanitized
def test_the_clip_is_a_percentile_of_the_magnitudes():
    traces = np.random.default_rng(1).normal(size=(3, 101))
    shown = Picture(write_gather("a.sgy", traces), "--as", "gather", "--clip", 80, "--colours", "seismic")
    assert np.mean(np.abs(traces) <= shown["value_range"][1] * (1 + 1e-6)) == near(0.8, 0.005)
    for sample, strongest_channel in [(traces[0].argmax(), 0), (traces[0].argmin(), 2)]:
        assert shown.colour(50, TIMES[sample]).argmax() == strongest_channel


@pytest.mark.parametrize("gain", [unsanitized("2"), "agc=0.12"])
def test_gain_balances_events_that_fade_as_the_square_of_time(gain):
    trace = pulse(TIMES, 0.1, 0.012) + pulse(TIMES, 0.3, 0.012) / 9
    shown = Picture(write_gather("a.sgy", [trace] * 3), "--gain", gain, "--clip", 100)
    early, late = shown.value(150, 0.1), shown.value(150, 0.3)
    assert late / early == near(1) and late / shown["value_range"][1] == near(1)
    if gain == "2":
        assert early == pytest.approx(0.1**2, rel=0.03)


def test_wiggles_fill_peaks_to_the_right_and_leave_troughs_empty():
    traces = pulse(TIMES, [0.1, 0.2, 0.3], 0.03) * np.array([[0.5], [-0.5], [1]])
    shown = Picture(write_gather("a.sgy", traces), "--wiggle", "--clip", 100)
    for time, start, end in [(0.1, 50, 100), (0.2, None, None), (0.3, 250, 350)]:
        filled = [run for run in runs(shown.frames[0][shown.index(0, time), :, 0] < 128) if run[1] - run[0] > 4]
        expected = [[shown.index(1, start), shown.index(1, end)]] if start else []
        assert len(filled) == len(expected) and np.allclose(filled, expected, atol=2)


def test_a_trace_that_is_not_finite_is_marked_and_spoils_no_other():
    traces = pulse(TIMES, np.full(40, 0.2), 0.02)
    traces[20] = np.inf
    image = Picture(write_image("a.rsf", traces, 10), "--gain", "agc", "--clip", 100)
    assert list(image.colour(200, 500)) == [255, 0, 255] and "not finite" in image["remarks"]
    assert image.value(190, 500) == image.value(210, 500) == near(image["value_range"][1], 0.1)


def test_more_samples_than_pixels_do_not_alias():
    samples = np.arange(7001)
    np.save("long.npy", np.tile(pulse(samples, 5000, 200) + 0.5 * (-1.0) ** samples, (2, 1)))
    shown = Picture("long.npy", "--as", "gather", "--clip", 100)
    assert shown.value(1, 5000) == near(1)
    assert max(abs(shown.value(1, sample)) for sample in range(100, 4000, 13)) < 0.03


def test_a_small_difference_is_measured_and_magnified():
    first, change = pulse(TIMES, [0.1] * 3, 0.02), pulse(TIMES, [0.3] * 3, 0.02) * np.array([[0], [0], [0.005]])
    write_gather("a.sgy", first, (300, 200, 100))
    np.save("b.npy", first - change)
    shown = Picture("a.sgy", "--minus", "b.npy", "--clip", 100)
    assert shown["relative_difference"] == pytest.approx(0.005 / np.sqrt(3), rel=1e-3)
    assert shown["value_range"] == pytest.approx([-0.01, 0.01]) and "100 times" in shown["remarks"]
    assert [100 * shown.value(*at) for at in [(50, 0.3), (250, 0.3), (50, 0.1)]] == near([0.5, 0, 0])


@pytest.mark.unsanitized
def test_a_difference_of_models_has_its_own_scale():
    model = np.full((4, 31), 2000.0)
    model[2:] += 50
    job = write_narrow_job()
    shown = Picture(write_image("new.rsf", model, 10), "--minus", job)
    assert (shown["value_range"], shown["colours"]) == ([-50, 50], "seismic")
    assert shown.colour(0, 150).min() > 240 and shown.colour(30, 150)[2] < 50


@pytest.mark.parametrize(
    "model", [["vp.rsf"], unsanitized(["bare.npy", "grid.spacing=20", "grid.origin=900 0 0"]), unsanitized(["job.ini"])]
)
def test_an_image_lies_over_a_model_of_another_grid(model):
    write_image("image.sgy", pulse(100 + 5 * np.arange(81), [200] * 5, 20), 5, (1000, 100))
    write_image("vp.rsf", np.tile(np.where(20 * np.arange(31) < 390, 1500.0, 3000), (11, 1)), 20, (900, 0))
    stations = {"source.position": "1000 0 0", "receivers.line": "900 0 0 1000 0 0 2"}
    write_job({"grid.shape": None, "grid.spacing": None, "model.vp": "vp.rsf"} | stations)
    shown = Picture("image.sgy", "--over", *model)
    assert (shown["across_range"], shown["down_range"]) == ([997.5, 1022.5], [97.5, 502.5])
    assert shown.colour(1010, 200).max() < 10
    purple, yellow = shown.colour(1010, 387), shown.colour(1010, 393)
    assert purple[2] > purple[1] + 30 and yellow[1] > yellow[2] + 30


def write_image_gathers(path, values, by, step):
    """Places lie every 250 m from x = 500 m, and depths every 12.5 m from 100 m."""
    places, bins, depths = values.shape
    unit, samples = "degrees" if by == "angle" else "m", values.astype("<f4").tobytes()
    if path.endswith(".npy"):
        header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {values.shape}, }}"
        header += f" # axes: x 500 250 m; {by} 0 {step} {unit}; z 100 12.5 m\n"
        Path(path).write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + samples)
    elif path.endswith(".rsf"):
        axes = [(depths, 100, 12.5, "z", "m"), (bins, 0, step, by, unit), (places, 500, 250, "x", "m")]
        lines = ['n{0}={1} o{0}={2} d{0}={3} label{0}="{4}" unit{0}="{5}"'.format(k + 1, *axes[k]) for k in range(3)]
        Path(path).write_bytes("\n".join([*lines, 'data_format="native_float" in="stdin"\n\f\f\4']).encode() + samples)
    else:
        place, which = np.divmod(np.arange(places * bins), bins)
        headers = {(21, "i"): place + 1, (25, "i"): which + 1, OFFSET: step * which, (181, "i"): 500 + 250 * place}
        write_segy(path, values.reshape(-1, depths), headers | {(109, "h"): 100}, interval=12500)
        with open(path, "r+b") as file:
            file.write(f"C 1 common-image gathers by {by}".encode("cp500"))
    return path


def curved_events(places):
    """The depth of each gather's event in each of three bins, and the gathers."""
    depths = 300 + 50 * np.arange(places)[:, None] - 40 * np.arange(3) ** 2
    return depths, pulse(100 + 12.5 * np.arange(101), depths, 50)


@pytest.mark.parametrize(
    ("name", "by", "step", "places"),
    [("a.npy", "angle", 15, 2), ("a.rsf", "offset", 100, 2), ("a.rsf", "angle", 15, 1), ("a.sgy", "offset", 100, 2)],
)
def test_image_gathers_stand_side_by_side(name, by, step, places):
    depths, values = curved_events(places)
    shown = Picture(write_image_gathers(name, values, by, step), "--clip", 100)
    assert shown["headings"] == ["x = 500 m", "x = 750 m"][:places]
    assert shown["across"].startswith(by) and shown["down"] == "depth (m)"
    for (panel, which), depth in np.ndenumerate(depths):
        assert shown.value(step * which, depth, panel) == near(1)


@pytest.mark.parametrize(("name", "by"), [("a.npy", "angle"), ("a.rsf", "offset"), ("a.sgy", "angle")])
def test_info_and_convert_tell_image_gathers_from_shots(name, by):
    found = as_json("info", write_image_gathers(name, curved_events(2)[1], by, 15))
    assert (found["kind"], found["shape"], found["gather_x"]) == ("image_gathers", [2, 3, 101], [500, 750])
    assert (found[f"{by}s"], found["depths"]) == ([0, 30], [100, 1350])
    assert not {"shots", "sample_interval"} & set(found)
    assert "gathers   2, at x 500 to 750" in ttiwave("info", name).stdout
    assert as_json("info", name, "--as", "gather")["kind"] == "gather"
    assert "add --as gather" in ttiwave("convert", name, "b.npy", status=2).stderr
    ttiwave("convert", name, "b.npy", "--as", "gather")
    assert np.array_equal(np.load("b.npy").ravel(), curved_events(2)[1].astype("f4").ravel())


@pytest.mark.unsanitized
def test_of_many_image_gathers_some_or_one_are_drawn():
    depths, values = curved_events(15)
    write_image_gathers("a.npy", values, "angle", 15)
    shown = Picture("a.npy", "--clip", 100)
    assert shown["headings"] == [f"x = {x} m" for x in range(500, 4001, 500)] and "8 of 15" in shown["remarks"]
    assert shown.value(30, depths[14, 2], 7) == near(1)
    shown = Picture("a.npy", "--clip", 100, "--gather", 4)
    assert shown["headings"] == ["x = 1250 m"] and shown.value(30, depths[3, 2]) == near(1)
    assert "1 to 15" in refused("a.npy", "--gather", 16)


def test_a_line_has_the_fold_of_its_spread():
    """Channels × receiver interval / (2 × shot interval)."""
    survey = {"source.position": None, "source.line": "0 0 20 200 0 20 11", "receivers.moving": "yes"}
    chart = Picture(write_job(survey | {"receivers.line": "10 0 20 160 0 20 16"}), "--map")
    assert (chart["traces"], chart["bin_size"], chart["greatest_fold"]) == (176, [5, None], 16 * 10 / (2 * 20))
    red = (chart.frames[0][..., 0] > 200) & (chart.frames[0][..., 2] < 60)
    assert len(runs(red.any(axis=0))) == len(runs(red.any(axis=1))) == chart["shots"] == 11


def test_a_turned_survey_is_binned_along_its_lines():
    sources = np.array([(x, y) for x in (0, 100) for y in (30, 90, 150, 210)])
    receivers = np.array([(x, y) for y in (0, 120, 240) for x in range(0, 400, 50)])
    pairs = np.stack([np.repeat(sources, len(receivers), axis=0), np.tile(receivers, (len(sources), 1))])
    fold = np.unique(pairs.sum(axis=0), axis=0, return_counts=True)[1].max()
    turned = pairs @ np.array([[0.8, 0.6], [-0.6, 0.8]]) + [450000, 6100000]
    headers = dict(zip([SOURCE_X, SOURCE_Y, RECEIVER_X, RECEIVER_Y], [*turned[0].T, *turned[1].T], strict=True))
    write_segy("land.sgy", np.ones((192, 2)), headers | {SHOT: np.repeat(np.arange(8) + 1, 24)})
    shown = Picture("land.sgy", "--map")
    assert (shown["shots"], shown["marks"], shown["greatest_fold"]) == (8, 8 + 24, fold)
    assert shown["bin_size"] == pytest.approx([25, 30]) and (shown["across"], shown["down"]) == ("x (m)", "y (m)")


@pytest.mark.unsanitized
def test_options_that_release_1_0_ignored_for_a_job_only_warn():
    job = write_narrow_job()
    done = ttiwave("plot", job, "--frame", 1, "--as", "model", "--json", "-o", "picture.png")
    assert done.stderr.count("does nothing for a job") == 2 and json.loads(done.stdout)["quantity"] == "vp (m/s)"


def test_a_table_of_misfits_has_a_title_and_refuses_what_would_do_nothing():
    Path("misfit.csv").write_text("total,band,frequency,misfit\n0,1,5,2\n1,1,5,1\n")
    assert as_json("plot", "misfit.csv", "-o", "misfit.png")["title"] == "The misfit in each band"
    assert "--colours is for" in refused("misfit.csv", "--colours", "grey")
    assert "takes no keys" in refused("misfit.csv", "grid.spacing=10")


def test_what_cannot_be_drawn_is_refused_with_its_cause():
    traces = pulse(TIMES, [0.1] * 3, 0.02)
    write_gather("a.sgy", traces)
    write_segy("slow.sgy", traces, interval=8000)
    np.save("a.npy", traces)
    np.save("short.npy", traces[:, :50])
    write_image("far.rsf", np.full((3, 3), 1500.0), 10, (9000, 0))
    write_image_gathers("gathers.npy", curved_events(2)[1], "angle", 15)
    for arguments, cause in [
        ("a.sgy --gain loud", "a power from 0 to 8, agc"),
        ("a.sgy --gain agc=0.001", "the window is in s, and must be at least 0.016"),
        ("a.sgy --colours jet", "grey, seismic or viridis"),
        ("a.sgy --across y", "0 m for every trace"),
        ("a.npy --across offset", "no trace headers"),
        ("a.sgy --gather 1", "is for common-image gathers"),
        ("a.sgy --minus short.npy", "101 samples a trace here, and short.npy has 50"),
        ("a.sgy --minus slow.sgy", "steps of 0.008"),
        ("a.sgy --minus gathers.npy", "the same kind of data"),
        ("a.sgy --over far.rsf", "is for an image"),
        ("a.npy --over far.rsf", "add grid.spacing"),
        ("a.npy --over far.rsf grid.spacing=10", "lies outside far.rsf"),
        ("far.rsf --wiggle", "no negative value"),
        ("a.npy --map", "has no geometry"),
    ]:
        assert cause in refused(*arguments.split())
