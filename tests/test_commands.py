"""The command line, the examples, the installed tree and the C tests."""

import json
import os
import pty
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from interface import flags
from support import (
    BUILD,
    COMMAND,
    ROOT,
    as_json,
    compile_plugin,
    error,
    model,
    refusal,
    require,
    run_c_test,
    ttiwave,
    unsanitized,
    write_job,
)

COMMANDS = ["run", "migrate", "check", "bench", "compare", "backends", "verify", "defaults", "info", "convert", "plot"]
COMMANDS += ["new-plugin", "report"]


def test_help_and_version():
    assert re.fullmatch(r"ttiwave \d+\.\d+\.\d+\n", ttiwave("--version").stdout)
    assert all(
        f"  {name} " in ttiwave("--help").stdout and "--json" in ttiwave(name, "--help").stdout for name in COMMANDS
    )


def test_the_man_page_has_every_command_and_flag():
    page = (ROOT / "docs/ttiwave.1").read_text().replace("\\-", "-")
    promised = {word for line in flags() for word in line.split()[1:]}
    assert set(COMMANDS) < promised <= set(re.findall(r"[-\w]+", page))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Usage"),
        (["chek"], "did you mean check"),
        (["run"], "JOB.ini"),
        (["run", "a.ini", "b.ini"], "b.ini"),
        (["run", "a.ini", "--fast"], "--fast"),
        (["bench", "-d", 4, 4], "NX NY NZ"),
        (["bench", "-d", 4, 0, 4], "grid.shape"),
        (["bench", "-tn", "-3"], "time.steps"),
        (["bench", "solver.ordre=4"], "solver.order"),
        (["compare", "-b", "nothing"], "no plugin is called nothing"),
        (["compare", "-d", 4, 4, 4, "-so", 7], "even"),
        (["verify", "nothing"], "no plugin is called nothing"),
        (["info", "absent.sgy"], "No such file"),
        (["plot", "a.npy"], "-o"),
    ],
)
def test_bad_usage(arguments, words):
    assert words in refusal(*arguments)


def test_a_failure_is_one_json_document_too():
    assert as_json("run", 'odd "\\\t\udcff name.ini', status=2)["error"].count('odd "\\\t\ufffd name.ini') == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_a_failure_prints_its_document_wherever_the_flag_stands(command):
    operands = {"bench": [], "defaults": ["extra"], "verify": ["openmp"], "convert": ["absent.npy", "out.rsf"]}
    words = [command, *operands.get(command, ["absent.ini"]), "model.vp=missing.npy", "no.such=1"]
    for place in range(len(words) + 1):
        document = json.loads(ttiwave(*words[:place], "--json", *words[place:], status=2).stdout)
        assert document["error"] and document["exit_status"] == 2


@pytest.mark.unsanitized
def test_bench_reports_consistent_rates_and_checks_itself():
    result = as_json("bench", "-d", 31, 40, 53, "-tn", 7, "--backend", "openmp")
    assert (result["backend"], result["shape"], result["steps"], result["status"]) == ("openmp", [31, 40, 53], 7, "ok")
    assert result["gpts_per_s"] == pytest.approx(31 * 40 * 53 * 7 / result["seconds"] / 1e9)
    assert result["gflops_per_s"] / 191 == pytest.approx(result["gpts_per_s"]) == result["gbytes_per_s"] / 56
    assert 0 < result["relative_error"] < 1e-6
    assert re.search(r"GPts/s .* GFlop/s .* GB/s", ttiwave("bench", "-d", 1, 1, 9, "-tn", 1).stdout)


def test_defaults_is_a_job_that_runs_and_the_reference_page_is_current():
    text = ttiwave("defaults").stdout
    Path("defaults.ini").write_text(text)
    assert as_json("run", "defaults.ini")["traces"] == 101 and np.load("shot.npy").any()
    assert all(f"\n; {key} =" in text for key in ("scheme", "subsample")), "setting these overrides the accuracy"
    assert "; velocity_unit" in text and text == (ROOT / "docs/defaults.ini").read_text()


def test_check_writes_nothing_and_predicts_the_file():
    planned = as_json("check", write_job({"output.traces": "out.sgy"}))
    assert os.listdir() == ["job.ini"]
    ttiwave("run", "job.ini")
    assert os.path.getsize("out.sgy") == planned["output_bytes"] and planned["sample_interval"] == 0.004


@pytest.mark.unsanitized
def test_a_terminal_gets_a_progress_bar():
    """The bar is drawn by the clock, so this one gains 10 ms at each reading."""
    clock = """
        #include <time.h>
        int clock_gettime(clockid_t clock, struct timespec *now)
        {
            static long readings = 100;
            readings++;
            *now = (struct timespec){readings / 100, readings % 100 * 10000000};
            return 0;
        }
    """
    compile_plugin("./clock.so", source=clock)
    leader, follower = pty.openpty()
    line = [COMMAND, "run", write_job({"time.steps": 100})]
    subprocess.run(line, stderr=follower, env=os.environ | {"LD_PRELOAD": "./clock.so"}, check=True)
    assert re.search(rb"\[#+-+\] +\d+% .* left", os.read(leader, 1 << 16))
    assert "#" not in ttiwave("run", "job.ini", env={"LD_PRELOAD": "./clock.so"}).stderr


@pytest.mark.thorough
@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["benchmark", "layered", "survey"])
def test_the_example_jobs_are_valid(name):
    smaller = ["grid.shape=42 43 48", "grid.spacing=110"] if name == "benchmark" else []
    assert "warning" not in ttiwave("check", ROOT / f"examples/{name}.ini", *smaller).stderr


def picture(*arguments):
    described = as_json("plot", *arguments, "-o", "picture.png")
    data = Path("picture.png").read_bytes()
    assert data.startswith(b"\x89PNG") and len(data) > 5000
    return described | {"checksum": zlib.crc32(data)}


def test_a_shot_is_drawn_by_its_number():
    survey = {"source.position": None, "source.line": "100 0 20 400 0 20 4", "output.traces": "all.sgy"}
    ttiwave("run", write_job(survey))
    ttiwave("run", "job.ini", "source.shots=3 4", "output.traces=part.sgy")
    os.replace("all.sgy", "out.sgy")
    expected = picture("out.sgy", "--shot", 4)
    os.replace("part.sgy", "out.sgy")
    assert picture("out.sgy", "--shot", 4) == expected != picture("out.sgy")
    assert "from 3 to 4" in refusal("plot", "out.sgy", "--shot", 1, "-o", "x.png")
    assert picture("job.ini", "source.shots=3 4", "--shot", 4)["marks"] == 7
    assert "its first is 3" in refusal("plot", "job.ini", "source.shots=3 4", "--shot", 1, "-o", "x.png")


def test_plots_show_what_was_asked_for():
    job = {
        "grid.shape": "21 9 16",
        "model.vp": "layers 1500 60 2500",
        "model.epsilon": "layers 0 60 0.2",
        "model.tilt": 30,
    }
    job |= {
        "source.position": None,
        "source.line": "50 40 20 150 40 20 2",
        "receivers.line": "0 40 10 200 40 10 21",
        "time.dt": "auto",
    }
    ttiwave(
        "run",
        write_job(
            job | {"output.traces": "out.sgy", "output.snapshots": "movie.rsf", "output.snapshot_interval": 0.05}
        ),
    )
    pictures = [
        picture("job.ini"),
        picture("job.ini", "--property", "epsilon"),
        picture("job.ini", "--slice", "z=100"),
        picture("out.sgy"),
        picture("out.sgy", "--shot", 2),
        picture("out.sgy", "--clip", 80),
        picture("movie.rsf", "--frame", 2),
        picture("movie.rsf", "--frame", 3),
    ]
    assert len({shown["checksum"] for shown in pictures}) == len(pictures)
    assert (pictures[0]["down"], pictures[0]["quantity"], pictures[2]["down"], pictures[3]["down"]) == (
        "depth (m)",
        "vp (m/s)",
        "y (m)",
        "time (s)",
    )
    assert pictures[0]["marks"] > 23
    assert "from 1 to 2" in refusal("plot", "out.sgy", "--shot", 3, "-o", "picture.png")
    assert "0 to 150" in refusal("plot", "job.ini", "--slice", "z=900", "-o", "picture.png")


def test_a_moved_installation_runs_and_embeds_with_pkg_config_alone(tmp_path):
    if "ASAN_OPTIONS" in os.environ:
        pytest.skip("this build is sanitized")
    subprocess.run(
        ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", tmp_path / "staged"], check=True
    )
    shutil.move(next(Path("staged").rglob("bin")).parent, "moved")
    prefix, expected = tmp_path / "moved", model()
    os.symlink(prefix / "bin/ttiwave", "linked")
    subprocess.run([tmp_path / "linked", "run", tmp_path / "job.ini"], cwd="/", check=True)
    assert error(np.load("out.npy"), expected) == 0

    environment = os.environ | {"PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}
    options = f"$(pkg-config --define-variable=prefix={prefix} --cflags --libs ttiwave)"
    subprocess.run(
        f"cc -Wall -Wextra -Werror {ROOT}/examples/embed.c {options} -o embed", shell=True, env=environment, check=True
    )
    times = re.findall(r"at ([\d.]+) s", subprocess.run(["./embed"], capture_output=True, text=True, check=True).stdout)
    assert len(times) == 4 and 2000 < 600 / (float(times[3]) - float(times[0])) < 2000 * 1.4**0.5


def test_the_library_exports_only_its_api_and_needs_only_inih():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "libttiwave.so"], text=True).split()[2::3]
    declared = re.findall(r"TTIW_API [^(]*\b(ttiw_\w+)\(", (ROOT / "include/ttiwave/ttiwave.h").read_text())
    assert sorted(symbols) == sorted(declared)
    needed = re.findall(
        r"NEEDED.*\[(?:lib)?([a-z]+)", subprocess.check_output(["readelf", "-d", BUILD / "libttiwave.so"], text=True)
    )
    assert set(needed) <= {"inih", "c", "m", "dl", "pthread", "ld", "asan", "ubsan"}


def test_the_c_api():
    run_c_test("api_test")


@pytest.mark.parametrize("backend", [unsanitized("reference"), "openmp", "cuda", "hip", "opencl", "openacc"])
def test_through_the_plugin_header_alone(backend):
    require(backend)
    run_c_test("plugin_test", BUILD / f"plugins/{backend}.so", BUILD / "plugins/reference.so")


@pytest.mark.thorough
@pytest.mark.unsanitized
@pytest.mark.parametrize("kernel", ["portable", "two-pass"])
def test_the_emulated_gpu_through_the_plugin_header_alone(kernel):
    plugin = BUILD / "tests/emulator/emulated.so"
    if not plugin.exists():
        pytest.skip("the emulator was not built")
    # The long runs on the staggered scheme would take the emulator most of a minute.
    run_c_test("plugin_test", plugin, BUILD / "plugins/reference.so", f"kernel={kernel}", "skip=*(plain)")
