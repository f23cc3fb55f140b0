"""What was written against a release, or stored with one, still works. Nothing under releases/ may be changed."""

import csv
import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gate import preloadable
from interface import PARTS
from support import BUILD, ROOT, as_json, error, model, refusal, ttiwave

pytestmark = pytest.mark.unsanitized

RELEASES = ROOT / "tests/releases"
each_release = pytest.mark.parametrize("release", sorted(RELEASES.glob("[0-9]*")), ids=lambda path: path.name)


@functools.cache
def present(part):
    return PARTS[part]()


@each_release
@pytest.mark.parametrize("part", PARTS)
def test_every_name_is_still_there(release, part):
    promised = {line for line in (release / "interface.txt").read_text().splitlines() if line.startswith(part)}
    assert promised and promised - present(part) == set()


@each_release
def test_its_client_calls_every_function(release):
    declared = re.findall(
        r"^TTIW_API .*?(ttiw_\w+)\(", (release / "include/ttiwave/ttiwave.h").read_text(), re.MULTILINE
    )
    assert declared and set(declared) <= set(re.findall(r"(ttiw_\w+)\(", (release / "client.c").read_text()))


def build(release, source, *flags):
    sanitizers = ["-fsanitize=address,undefined"] if "ASAN_OPTIONS" in os.environ else []
    subprocess.run(["cc", "-O1", *sanitizers, "-I", release / "include", release / source, *flags, "-lm"], check=True)


@each_release
def test_its_client_and_its_plugin_run_against_this_library(release):
    os.mkdir("plugins")
    build(release, "plugin.c", "-shared", "-fPIC", "-o", "plugins/minimal.so")
    build(release, "client.c", "-pthread", "-L", BUILD, "-l:libttiwave.so.1", f"-Wl,-rpath,{BUILD}", "-o", "client")
    shutil.copy(release / "client.ini", ".")
    for backend in ("reference", "openmp", "minimal"):
        environment = os.environ | {"TTIWAVE_PLUGIN_PATH": "plugins"}
        done = subprocess.run(
            ["./client", "client.ini", backend], capture_output=True, text=True, env=environment, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert float(done.stdout) == pytest.approx(float((release / "client.txt").read_text()), rel=1e-4)
        assert np.load("image.npy").any()
    report = as_json("verify", "minimal", "--quick", "solver.plugin_path=plugins")
    assert report["failed"] == 0 < report["passed"]


def test_the_plugin_of_1_1_is_given_its_features():
    build(RELEASES / "1.1", "plugin.c", "-shared", "-fPIC", "-o", "minimal.so")
    keys = {"solver.scheme": "collocated", "solver.weights": "fit3.5", "solver.stretch": "yes", "time.steps": 150}
    keys |= {"model.vp": "layers 1800 120 3000", "model.epsilon": 0.2, "model.tilt": 30, "solver.plugin_path": "."}
    traces = model(keys | {"solver.backend": "minimal"})
    plan = as_json("check", "job.ini")["plan"]
    assert plan["weights"] == "fit3.5" and plan["deepest_spacing"] > plan["spacing"][2]
    assert error(traces, model(keys)) < 1e-5


def read(path):
    ttiwave("convert", path, "copy.npy")
    return np.load("copy.npy")


@pytest.mark.parametrize(
    ("command", "outputs"), [("run", ["shots.sgy", "movie.npy"]), ("migrate", ["image.npy", "image.raw.npy"])]
)
def test_the_stopped_runs_of_1_0_resume(command, outputs):
    shutil.copytree(RELEASES / "1.0/stopped", ".", dirs_exist_ok=True)
    assert as_json(command, "job.ini")["resumed_shots"] == 5
    resumed = [read(name) for name in outputs]
    assert as_json(command, "job.ini")["resumed_shots"] == 0
    assert all(error(ours, read(name)) < 1e-6 for ours, name in zip(resumed, outputs, strict=True))


@pytest.mark.parametrize("libm", ["this libm", "another libm"])
@pytest.mark.parametrize(
    "stopped", sorted(RELEASES.glob("*/stopped/*/job.ini")), ids=lambda job: "-".join(job.parts[-4:-1:2])
)
def test_the_stopped_runs_of_later_releases_give_what_they_did_unbroken(stopped, libm):
    kind = stopped.parent.name
    shutil.copytree(stopped.parent, ".", dirs_exist_ok=True)
    command = {"survey": "run", "migration": "migrate", "inversion": "invert"}[kind]
    environment = {"LD_PRELOAD": preloadable("other_libm")} if libm == "another libm" else {}
    report = as_json(command, "job.ini", env=environment)
    if kind == "inversion":
        with open(stopped.parent / "found.iterations/misfit.csv") as file:
            saved = list(csv.DictReader(file))[:2]
        # An iteration that was done again would have taken another time.
        assert [row["seconds"] for row in report["history"][:2]] == pytest.approx(
            [float(row["seconds"]) for row in saved], abs=1e-3
        )
    else:
        assert report["resumed_shots"] == 5
    unbroken = list((stopped.parents[2] / "unbroken" / kind).iterdir())
    assert unbroken and not [*Path().glob("*.restart"), *Path().glob("*.partial")]
    for path in unbroken:
        ours, expected = (np.load(name) if path.suffix == ".npy" else read(name) for name in (path.name, path))
        assert error(ours, expected) < 1e-6, path.name


@pytest.mark.parametrize("saved", sorted(RELEASES.glob("*/saved/*.json")), ids=lambda path: "-".join(path.parts[-3::2]))
def test_saved_results_are_read_whole_and_serve_as_a_baseline(saved):
    rows = json.loads(saved.read_text())["results"]
    for ours, stored in zip(as_json("report", saved)["results"], rows, strict=True):
        for name, value in stored.items():
            assert ours[name] == (pytest.approx(value, rel=1e-9) if isinstance(value, (float, list)) else value), name
    checked = as_json("report", saved, "--baseline", saved)["results"]
    assert [row["baseline_speed_ratio"] for row in checked] == pytest.approx([1] * len(rows))


@pytest.mark.parametrize("stopped", ["1.0/stopped", "1.1/stopped/survey"])
def test_a_later_format_is_refused_and_left_alone(stopped):
    shutil.copytree(RELEASES / stopped, ".", dirs_exist_ok=True)
    restart_file = Path("shots.sgy.restart")
    restart_file.write_text("ttiwave restart 999\n" + restart_file.read_text().partition("\n")[2])
    assert "a later version" in refusal("run", "job.ini")
