"""`verify` names each mistake of tests/plugins/faulty*.c as the first cause, and lists none of its consequences."""

import re

import pytest
from support import BUILD, ROOT, as_json, compile_plugin, plugin_keys, refusal, ttiwave, unsanitized

LOADING, CREATION = "load, and describe the device", "create, fill and destroy a plan"
STEP, POINTS, FILTER = "step, order 8", "inject and record", "layer filter"
QUEUED, PINNED, ARCHIVE = "wait, and deferred reads", "host memory, and deferred writes", "compress and decompress"

# Each mistake, the slot or feature that has it, the check that must fail, and words of its message.
FAULTS = {
    "crashes_in_count_devices": ("count_devices", LOADING, "crashed in count_devices"),
    "outranks_its_table": ("describe_device", LOADING, "priority of 5"),
    "fails_silently": ("create", CREATION, "create failed"),
    "starts_unzeroed": ("create", "states start at rest", "m at node (8, 9, 12) is 1"),
    "crashes_in_destroy": ("destroy", CREATION, "crashed in destroy"),
    "writes_without_strides": ("write", "read and write", "after a write"),
    "reads_without_strides": ("read", "read and write", "a box read with x fastest"),
    "reads_past_its_view": ("read", "read and write", "outside its view"),
    "swaps_every_state": ("swap", "swap", "should be"),
    "ignores_damping": ("write_model", STEP, "should be"),
    "takes_constant_tilt_as_zero": ("write_model", "step, constant properties", "should be"),
    "keeps_first_model": ("write_model", "rewriting part of the model", "should be"),
    "crashes_in_step": ("step", STEP, "5 x 7 x 11 nodes, order 8, free surface: the plugin crashed in step"),
    "exits_in_step": ("step", STEP, "crashed in step: it exited with status 0"),
    "ignores_free_surface": ("step", STEP, "free surface"),
    "misses_last_row": ("step", STEP, "at node (*, 6, *)"),
    "takes_order_16_as_14": ("step", "step, order 16", "should be"),
    "misses_single_plane": ("step", "step, 2-D", "should be"),
    "misses_part_tile": ("step", "step, shapes near tile sizes", "at node (*, *, 32)"),
    "steps_outside_box": ("step", "step changes only its box", "should be"),
    "steps_one_state": ("step", "several states equal a plain run", "should be"),
    "rounds_by_box": ("step", "split boxes equal a plain run", "should be"),
    "ignores_scheme": ("step", "collocated step", "should be"),
    "steps_newest_plan": ("step", "two plans in turn", "in turn with a second plan"),
    "keeps_first_spacing": ("create", "two plans in turn", "in the second plan"),
    "frees_what_plans_share": ("destroy", "two plans in turn", "after a second plan was destroyed"),
    "shares_scratch": ("step", "two plans on two threads", "beside another thread's"),
    "leaves_m_out_of_halos": ("describe_state", "the layout of a state", "`exchanged`"),
    "reads_late": ("read", QUEUED, "should be"),
    "waits_only_for_all": ("wait", QUEUED, "wait failed"),
    "writes_late": ("write", PINNED, "should be"),
    "has_no_host_memory": ("allocate_host", PINNED, "allocate_host failed"),
    "crashes_in_free_host": ("free_host", PINNED, "crashed in free_host"),
    "estimates_in_elements": ("estimate", "estimate", "the fields alone take"),
    "zeroes_one_level": ("zero", "zero", "the other"),
    "copies_backward": ("copy", "copy", "should be"),
    "norm_loses_nan": ("norm", "norm", "with nan in one state"),
    "keeps_point_list": ("create_points", POINTS, "is nan"),
    "crashes_in_destroy_points": ("destroy_points", POINTS, "crashed in destroy_points"),
    "keeps_sample_pointer": ("write_samples", POINTS, "after write_samples and inject"),
    "reads_every_row": ("read_samples", POINTS, "read_samples gave more rows"),
    "injects_only_p": ("inject", POINTS, "after write_samples and inject"),
    "records_other_level": ("record", POINTS, "after record and read_samples"),
    "scatters_outside_box": ("scatter", "scatter", "should be"),
    "omits_energy": ("correlate", "correlate", "image 4 at node"),
    "scatters_less_if_collocated": ("scatter", "collocated scatter", "should be"),
    "keeps_old_entries": ("start_archive", ARCHIVE, "entry 5 came back with an error"),
    "rounds_to_a_fixed_step": ("compress", ARCHIVE, "came back with an error"),
    "restores_both_levels": ("decompress", ARCHIVE, "outside what decompress restores"),
    "streams_another_state": ("stream", "stream", "should be"),
    "crashes_in_nested_mark": ("mark", "mark", "crashed in mark"),
    "ignores_weights": ("WEIGHTS", "weights, step", "should be"),
    "wrong_last_weight": ("WEIGHTS", "weights, step", "should be"),
    "scatters_less_with_weights": ("WEIGHTS", "weights, scatter", "should be"),
    "ignores_metric": ("METRIC", "metric, step", "should be"),
    "shifts_metric": ("METRIC", "metric, step", "should be"),
    "keeps_metric_pointers": ("METRIC", "metric, step", "nan"),
    "steps_parts_twice_with_metric": ("METRIC", "metric, split boxes", "should be"),
    "correlates_less_with_metric": ("METRIC", "metric, correlate", "image 2 at node"),
    "omits_a_rotation": ("AXIS_IMAGES", "axis images, correlate", "image 6 at node"),
    "misses_a_face": ("write_filter", FILTER, "within x 0 to 8, y 4 to 9"),
    "one_courant_number": ("write_filter", FILTER, "should be"),
    "keeps_first_filter": ("write_filter", FILTER, "should be"),
    "filters_one_state": ("filter", FILTER, "should be"),
    "filters_outside_box": ("filter", FILTER, "should be"),
    "ignores_forward": ("filter", "layer filter, with a forward state", "image 0 at node"),
    "ignores_metric_with_filter": ("LAYER_FILTER", "all features together", "should be"),
}
SANITIZED = {"crashes_in_step", "starts_unzeroed", "steps_newest_plan", "keeps_sample_pointer", "omits_energy"}
# These could upset checks that do not build on their own. The others save time by running only the checks up to theirs.
THROUGH_EVERY_CHECK = SANITIZED | {"keeps_first_spacing", "zeroes_one_level", "reads_late", "ignores_scheme"}


def arguments(fault):
    return ["verify", "faulty", "--quick", *(f"{k}={v}" for k, v in plugin_keys("faulty", fault=fault).items())]


def test_without_a_mistake_it_passes_every_check():
    report = as_json(*arguments("none"))
    on_host = [check for check in report["checks"] if not check["name"].startswith("device arrays")]
    assert report["passed"] == len(on_host) and report["first_cause"] is None


@pytest.mark.parametrize("fault", [name if name in SANITIZED else unsanitized(name) for name in FAULTS])
def test_each_mistake_is_the_first_and_only_cause(fault):
    _, name, words = FAULTS[fault]
    report = as_json(*arguments(fault), *([] if fault in THROUGH_EVERY_CHECK else ["--only", name]), status=1)
    assert [check["name"] for check in report["checks"] if check["status"] == "failed"] == [name]
    assert report["first_cause"]["name"] == name
    assert re.search(re.escape(words).replace(r"\*", r"\d+"), report["first_cause"]["message"].replace("-nan", "nan"))
    assert {check["skipped_because"] for check in report["checks"]} <= {None, name}


# The same for tests/emulator/faulty_device.c.
DEVICE_FAULTS = {
    "finds_all_on_host": ("locate", "copy", "by what locate says"),
    "has_no_device_memory": ("allocate", "copy", "allocate is not written"),
    "crashes_in_release": ("release", "copy", "crashed in device_arrays.release"),
    "copies_without_factor": ("copy", "copy", "to the device and back"),
    "writes_a_source": ("move_field", "move_field", "added a source"),
    "allows_a_longer_step": ("find_stable_limit", "find_stable_limit", "and should be"),
    "loads_no_tilt": ("load_model", "load_model", "after load_model"),
    "negates_a_gradient": ("add_gradient", "add_gradient", "epsilon"),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", DEVICE_FAULTS)
def test_each_mistake_with_arrays_on_the_device_is_named(fault):
    if not (BUILD / "tests/emulator/faulty_device.so").exists():
        pytest.skip("the emulator was not built")
    _, name, words = DEVICE_FAULTS[fault]
    keys = f"solver.plugin_path={BUILD / 'tests/emulator'}", f"backend.faulty_device.fault={fault}"
    cause = as_json("verify", "faulty_device", "--quick", *keys, "--only", f"device arrays, {name}", status=1)[
        "first_cause"
    ]
    assert cause["name"] == f"device arrays, {name}" and words in cause["message"]


def test_the_mistakes_cover_every_slot_and_feature():
    header = (ROOT / "include/ttiwave/plugin.h").read_text()
    slots = set(re.findall(r"\(\*(\w+)\)\(", header.partition("typedef struct ttiw_backend {")[2]))
    features = set(re.findall(r"TTIW_FEATURE_(\w+) =", header))
    assert len(slots) > 20 and slots | features <= {place for place, _, _ in FAULTS.values()}
    # Those for sharing memory need two processes, so the tests of halos check them.
    for_arrays = header.partition("typedef struct ttiw_device_arrays {")[2].partition("(*share)")[0]
    assert set(re.findall(r"\(\*(\w+)\)\(", for_arrays)) == {place for place, _, _ in DEVICE_FAULTS.values()}


def test_one_check_runs_with_those_that_it_builds_on_and_no_others():
    report = as_json(*arguments("ignores_damping"), "--only", "norm")
    ran = [check["name"] for check in report["checks"] if check["status"] != "skipped"]
    assert ran == [LOADING, CREATION, "states start at rest", "read and write", "swap", "norm"]
    assert "the nearest is 'norm'" in refusal(*arguments("none"), "--only", "nrom")


def test_a_plugin_that_hangs_is_given_up_on():
    report = as_json(*arguments("hangs_in_step"), "--timeout", 3, status=1)
    assert report["failed"] == 1 and "the plugin hung in step" in report["first_cause"]["message"]


def test_the_report_leads_with_the_cause_and_goes_on_with_what_does_not_build_on_it():
    done = ttiwave(*arguments("crashes_in_step"), status=1)
    assert done.stdout.splitlines()[3] == f"First cause: {STEP}" and STEP in done.stderr
    assert re.search(r"norm +passed", done.stdout) and "step, order 4" not in done.stdout


def test_a_plugin_that_crashes_as_it_is_loaded_gets_a_report():
    compile_plugin("plugins/minimal.so", source="void *ttiw_plugin(void) { __builtin_abort(); }")
    report = as_json("verify", "minimal", "solver.plugin_path=plugins", status=1)
    assert "crashed in the loading of plugins" in report["first_cause"]["message"] and report["passed"] == 0
