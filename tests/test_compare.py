"""`compare` and `report`. Whatever depends on figures is tested on saved results, so no test needs a fast machine."""

import csv
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
from datetime import datetime, timezone
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import BUILD, COMMAND, as_json, refusal, require, ttiwave, write_job

PLUGINS = f"solver.plugin_path={BUILD / 'tests/plugins'}"
TINY = ["-d", 6, 5, 7, PLUGINS]
BRIEF = [*TINY, "-tn", 2]
SHORT_JOB = {"grid.shape": "15 1 11", "boundary.absorbing": 3, "time.steps": 30, "solver.adaptive": "no"}
SHORT_JOB |= {"source.position": "70 0 50", "receivers.line": "40 0 40 100 0 40 3"}


@pytest.fixture(autouse=True)
def with_reference():
    require("reference")


def row(backend="cuda", rate=50.0, seconds=1.0, **changes):
    """As release 1.0 wrote it."""
    return {
        "place": 1, "backend": backend, "device": "H100", "device_index": 0, "device_kind": "GPU", "runtime": "CUDA 13",
        "status": "ok", "message": None, "shape": [400, 400, 400], "scheme": "staggered", "order": 8, "domains": 1,
        "steps": 200, "repeats": 3, "seconds": seconds, "gpts_per_s": rate, "gpts_per_s_range": [rate, rate],
        "gflops_per_s": 191 * rate, "gbytes_per_s": 56 * rate, "ceiling_gpts_per_s": 80, "device_bytes": 4000000000,
        "setup_seconds": 2.5, "warm_up_seconds": 0.75, "exchange_seconds": 0, "relative_error": 1e-7,
    } | changes  # fmt: skip


def shot(backend, seconds, **changes):
    job = {"job": "a.ini", "work": "a.ini", "shot_seconds": seconds, "shot_seconds_range": [seconds, seconds]}
    return row(backend, **job | {"accuracy": 0.02, "estimated_error": 0.015} | changes)


def save(name, *rows, processor="Xeon"):
    machine = {"processor": processor, "cores": 16, "system": "Linux"}
    Path(name).write_text(json.dumps({"version": "1.0.0", "machine": machine, "results": rows, "skipped": []}))
    return name


def report(*rows):
    return as_json("report", save("saved.json", *rows))["results"]


def read_csv(name):
    with open(name, newline="") as file:
        return list(csv.DictReader(file))


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_variants_and_sweeps_are_rows_of_one_table():
    backends = ["-b", r"timed,timed:text=a\,b\:c:solver.debug=yes"]
    rows = as_json("compare", *BRIEF, *backends, "--sweep", "text=,x", "--sweep", "backend.timed.delay=0,1")["results"]
    assert [row["place"] for row in rows] == [1, 2, 3, 4, 5, 6]
    variants = {row["variant"]: row["options"] for row in rows}
    for delay in "01":
        assert variants[f"delay={delay}"] == {"delay": delay}
        assert variants[f"text=x delay={delay}"] == {"text": "x", "delay": delay}
        assert variants[f"text=a,b:c solver.debug=yes delay={delay}"] == {"text": "a,b:c", "delay": delay}


def test_a_sweep_leaves_other_backends_alone_and_another_order_is_other_work():
    arguments = ["-b", "timed,no_imaging", "--sweep", "backend.timed.text=a,b", "--sweep", "solver.order=2,4"]
    rows = as_json("compare", *BRIEF, *arguments, "backend.timed.delay=0")["results"]
    assert [(row["order"], row["place"]) for row in rows] == [(order, k) for order in (2, 4) for k in (1, 2, 3)]
    assert [row["options"] for row in rows if row["backend"] == "no_imaging"] == [{}, {}]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-b", "timed:delay"], "NAME:KEY=VALUE"),
        (["-b", "timed,timed:dealy=1"], "no such key"),
        (["-b", "timed:backend.openmp.threads=1"], "not a key for a variant of timed"),
        (["-b", "timed", "--sweep", "delay"], "KEY=A,B,C"),
        (["-b", "timed", "--sweep", "solver.order=4,40"], "solver.order"),
        (["-b", "timed", "--sweep", "solver.backend=openmp"], "-b"),
        (["-b", "timed", "--sweep", "backend.cuda.planes=1,2"], "no row can take it"),
        (["-b", "timed", "--sweep", "delay=1,2", "model.vp=absent.npy"], "absent.npy"),
        (["--sweep", "delay=1,2"], "name the backend"),
        (["--baseline", "absent.json"], "No such file"),
        (["--tolerance", 5], "needs --baseline"),
        (["--html", "report.txt"], "extension"),
    ],
)
def test_a_bad_request_is_refused_and_nothing_is_ranked(arguments, words):
    message = refusal("compare", *BRIEF, *arguments)
    assert words in message and ": ok" not in message


def test_a_value_that_the_backend_refuses_loses_only_its_own_row():
    rows = as_json("compare", *BRIEF, "-b", "timed", "--sweep", "delay=soon,0", status=1)["results"]
    assert [(row["variant"], row["status"]) for row in rows] == [("delay=0", "ok"), ("delay=soon", "error")]
    assert "whole number" in rows[1]["message"]


def test_the_table_has_all_of_a_compilers_log():
    save("saved.json", row(), row("opencl", status="error", message="a.cl did not compile:\na.cl:3: expected ';'"))
    assert "a.cl:3: expected ';'" in ttiwave("report", "saved.json", status=1).stdout


def test_control_characters_in_saved_results_do_not_reach_the_terminal():
    save("saved.json", row(device="H100\x1b[2J"), row("hip", status="error", message="a\x07\u009b"))
    table = ttiwave("report", "saved.json", status=1).stdout
    assert "H100?[2J" in table and table.replace("\n", "").isprintable()


def test_a_stopped_comparison_saves_its_finished_rows_beside_the_earlier_results():
    """The second row would take over a quarter of an hour."""
    earlier = Path(save("saved.json", row())).read_text()
    arguments = [*TINY, "-tn", 1000, "--repeats", 1, "-b", "timed", "--sweep", "delay=0,1000", "--save", "saved.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, "compare", *map(str, arguments)], **pipes) as process:
        next(line for line in process.stderr if line.startswith("timed delay=0 "))
        process.send_signal(signal.SIGINT)
        table, messages = process.communicate()
    assert process.returncode == 1 and "delay=0" in table and "saved.stopped.json" in messages
    (kept,) = as_json("report", "saved.stopped.json")["results"]
    assert (kept["variant"], kept["status"]) == ("delay=0", "ok") and Path("saved.json").read_text() == earlier


def test_a_jobs_warning_is_given_once_however_many_repeats():
    job = write_job(SHORT_JOB | {"source.delay": 5})
    assert ttiwave("compare", job, PLUGINS, "-b", "timed").stderr.count("the wavelet peaks at") == 1


def test_a_named_device_is_the_only_one():
    (skipped,) = as_json("compare", *BRIEF, "-b", "timed,timed:solver.device=3")["skipped"]
    assert skipped["device_index"] == 3 and "no device 3" in skipped["message"]


def test_without_a_number_of_steps_a_repeat_is_made_long_enough():
    """The damping leaves nothing of a wavefield that is stepped for long, and the check must not mind."""
    result = as_json("bench", "-d", 1, 1, 3, "-so", 2, "-b", "reference", "model.damping=50", "--repeats", 1)
    assert result["status"] == "ok" and result["steps"] > 200


@pytest.mark.parametrize("work", ["benchmark", "job"])
def test_a_slow_device_is_waited_for_as_it_goes(work):
    """At 30 ms a step, a quarter of a second is nine steps, and on a slower machine it is fewer."""
    arguments = [*TINY, "-tn", 20] if work == "benchmark" else [write_job(SHORT_JOB | {"time.steps": 20}), PLUGINS]
    (result,) = as_json("compare", *arguments, "--repeats", 1, "-b", "timed:delay=30:most_queued=9")["results"]
    assert result["status"] == "ok" and result["seconds"] >= 20 * 0.03


def test_a_result_records_how_it_was_made_and_reads_back_the_same():
    Path("mine.cl").write_text("a kernel")
    job = write_job(SHORT_JOB | {"backend.timed.text": "mine.cl", "backend.openmp.threads": 1})
    before = datetime.now(timezone.utc).replace(microsecond=0)
    arguments = [job, PLUGINS, "-b", "timed:delay=0", "model.vp=2100", "--repeats", 1]
    (result,) = as_json("compare", *arguments, "--save", "saved.json", "--csv", "table.csv")["results"]
    assert result["options"] == {"text": "mine.cl", "delay": "0"} and result["overrides"]["model.vp"] == "2100"
    assert result["sha256"] == {"job": sha256(job), "text": sha256("mine.cl")}
    assert result["plugin_sha256"] == sha256(BUILD / "tests/plugins/timed.so")
    assert result["work"] == f"job.ini ({sha256(job)[:8]}), model.vp=2100"
    assert (result["host"], result["version"]) == (os.uname().nodename, as_json("--version")["version"])
    assert before <= datetime.strptime(result["date"], "%Y-%m-%dT%H:%M:%S%z") <= datetime.now(timezone.utc)
    parts = result["setup_seconds"] + result["warm_up_seconds"] + result["seconds"]
    assert result["shot_seconds"] == pytest.approx(parts) and result["gpts_per_s"] > 0

    assert json.loads(Path("saved.json").read_text())["results"] == [result]
    (again,) = as_json("report", "saved.json", "saved.json")["results"]
    assert again == {key: pytest.approx(value) if "per_s" in key and value else value for key, value in result.items()}
    (line,) = read_csv("table.csv")
    assert line["date"] == result["date"] and sha256("mine.cl") in line["sha256"]


@pytest.mark.unsanitized
def test_the_kernel_that_a_backend_chose_is_recorded_and_bench_can_be_merged():
    require("openmp")
    Path("bench.json").write_text(ttiwave("bench", *BRIEF, "-b", "openmp", "backend.openmp.block_y=2", "--json").stdout)
    (result,) = as_json("report", "bench.json")["results"]
    assert "block_y = 2" in result["kernel"] and result["work"] == "6 x 5 x 7 nodes, staggered, order 8"


def test_set_up_is_one_figure_in_the_table_the_csv_and_the_json():
    saved = save("saved.json", row(setup_seconds=2.5, warm_up_seconds=0.75))
    assert re.search(r"set-up +warm-up .*\n.* 2\.5 s +0\.75 s", ttiwave("report", saved, "--csv", "table.csv").stdout)
    for result in (read_csv("table.csv")[0], as_json("report", saved)["results"][0]):
        assert (float(result["setup_seconds"]), float(result["warm_up_seconds"])) == (2.5, 0.75)
    assert ",".join(read_csv("table.csv")[0]).startswith(
        "backend,device,device_kind,status,message,runtime,processor,system,version,scheme,place,nx,ny,nz,order,steps,"
        "seconds,gpts_per_s,gpts_per_s_least,gpts_per_s_most,gflops_per_s,gbytes_per_s,ceiling_gpts_per_s,"
        "device_bytes,setup_seconds,relative_error,"
    )


@pytest.mark.parametrize(
    ("doubtful", "words"),
    [
        (row(gpts_per_s_range=[50 / 38.5, 50]), "scatter by 3750%"),
        (row(rate=158.4), "198% of the ceiling"),
        (row(seconds=0.002), "only 2 ms"),
        (shot("cuda", 4, shot_seconds_range=[2, 4]), "scatter by 50%"),
        (shot("cuda", 4, estimated_error=0.05), "5% of error for the 2% asked"),
    ],
)
def test_a_figure_that_means_little_has_a_warning_wherever_it_is_shown(doubtful, words):
    sound = row("hip", 30, gpts_per_s_range=[29, 31])
    found = {result["backend"]: result["warnings"] for result in report(doubtful, sound)}
    assert found["hip"] == [] and len(found["cuda"]) == 1 and words in found["cuda"][0]
    table = ttiwave("report", "saved.json", "--csv", "table.csv", "--html", "page.html").stdout
    assert all(words in text for text in (table, Path("table.csv").read_text(), Path("page.html").read_text()))


def test_a_job_is_ranked_by_the_time_to_a_shot_that_is_accurate_enough():
    rows = report(shot("a", 3, rate=60), shot("b", 2, rate=10), shot("c", 1, estimated_error=0.08))
    assert [(result["backend"], result["place"]) for result in rows] == [("b", 1), ("a", 2), ("c", 3)]
    assert re.search(r"shot +expected error.*\n.* 2 s +1\.5%", ttiwave("report", "saved.json").stdout)


def test_machines_are_ranked_together_and_keep_their_own_ceilings():
    cpu = {"device": "CPU", "device_kind": "CPU"}
    save("a.json", row("openmp", 1, ceiling_gpts_per_s=2, host="a", **cpu), row(order=4, host="a"))
    rows = [
        row("openmp", 3, ceiling_gpts_per_s=5, host="b", **cpu),
        row("opencl", 2, ceiling_gpts_per_s=4, host="b", **cpu),
    ]
    save("b.json", *rows, processor="EPYC")
    Path("both.json").write_bytes((Path("a.json").read_text() + "\r\n" + Path("b.json").read_text()).encode("utf-16"))
    for files in (["a.json", "b.json"], ["both.json", "a.json"]):
        merged = as_json("report", *files)["results"]
        found = [(result["place"], result["processor"], result["ceiling_gpts_per_s"]) for result in merged]
        assert found == [(1, "EPYC", 5), (2, "EPYC", 5), (3, "Xeon", 2), (1, "Xeon", 80)]
    assert "CPU in b" in ttiwave("report", "both.json").stdout


@pytest.mark.parametrize(
    ("now", "flags", "verdict", "status"),
    [
        (row(rate=46), [], "ok", 0),
        (row(rate=70, host="another"), [], "ok", 0),
        (row(rate=44), [], "slower", 1),
        (row(rate=44), ["--tolerance", 15], "ok", 0),
        (row(status="unsupported", device=""), [], "lost", 1),
        (row(rate=1, variant="planes=4"), [], "new", 0),
        (row(rate=1, device="T4"), [], "new", 0),
        (row(rate=1, order=4), [], "new", 0),
        (shot("cuda", 2.1, rate=1), [], "ok", 0),
        (shot("cuda", 3, rate=70), [], "slower", 1),
        (shot("cuda", 1, estimated_error=0.03), [], "lost", 1),
    ],
)
def test_a_baseline_decides_the_exit_status(now, flags, verdict, status):
    old = save("old.json", row(rate=79, date="2020"), row(date="2021"), row("hip", 30), shot("cuda", 2))
    found = as_json("report", save("new.json", now, row("hip", 30)), "--baseline", old, *flags, status=status)
    verdicts = {result["backend"]: result["baseline"] for result in found["results"] + found["skipped"]}
    assert verdicts == {"cuda": verdict, "hip": "ok"}


def test_a_baseline_that_checks_nothing_fails_and_is_never_overwritten():
    save("old.json", row())
    done = ttiwave("report", save("new.json", row("hip")), "--baseline", "old.json", status=1)
    assert "nothing was checked" in done.stderr and "the baseline has cuda on H100" in done.stderr
    assert "overwritten" in refusal("compare", *BRIEF, "--baseline", "old.json", "--save", "old.json")
    assert "overwritten" in refusal("report", "new.json", "old.json", "--save", "old.json")


def test_compare_is_held_to_its_own_saved_results():
    saved = as_json("compare", *BRIEF, "-b", "timed")
    for rate, verdict, status in [(1e-15, "ok", 0), (1e6, "slower", 1)]:
        save("old.json", saved["results"][0] | {"gpts_per_s": rate})
        (result,) = as_json("compare", *BRIEF, "-b", "timed", "--baseline", "old.json", status=status)["results"]
        assert (result["baseline"], result["baseline_speed_ratio"]) == (
            verdict,
            pytest.approx(result["gpts_per_s"] / rate),
        )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not JSON"),
        ("backend,device\ncuda,H100\n", "not JSON"),
        (json.dumps({"results": [row()]})[:-30], "not JSON"),
        ("[1]", "no results"),
        ('{"error": "out of memory", "exit_status": 1}', "no results"),
        ('{"results": [7]}', "results[0]: it has no status"),
        (json.dumps({"results": [row(), row(seconds="1")]}), "results[1]: seconds must be a number"),
        (json.dumps({"results": [row(rate=0)]}), "lacks seconds or gpts_per_s"),
        (json.dumps({"results": [row(shape=[4, 4])]}), "list of 3"),
        (json.dumps({"results": [row(order=1e30)]}), "order cannot be"),
        (json.dumps({"results": [row(options=[])]}), "options must be an object"),
    ],
    ids=range(11),
)
def test_a_file_that_is_not_results_is_refused(text, words):
    Path("saved.json").write_text(text)
    assert re.search(f"saved.json: .*{re.escape(words)}", refusal("report", "saved.json", "--html", "page.html"))


def test_the_page_stands_alone_and_shows_every_row_by_its_whole_name():
    odd = "text=<script>&'\"\u00e9" + "/long" * 40
    rows = [row("cuda", 2 + k, variant=f"{odd}{k}", watts=600, peak_gflops_per_s=60000) for k in range(40)]
    save("saved.json", *rows, shot("hip", 3), row("mine", status="crashed", message="a <signal>"))
    ttiwave("report", "saved.json", "--html", "page.html", status=1)
    page = ElementTree.parse("page.html").getroot()
    assert not any(part.tag in ("script", "link", "img") or {"src", "href"} & set(part.attrib) for part in page.iter())
    rates, energies, times = page.findall(".//table[@class='bars']")
    assert [line[0].text for line in rates] == [f"cuda {odd}{k}" for k in reversed(range(40))]
    assert [line.find(".//i").get("style") for line in rates][::39] == [
        "left:0.00%;width:100.00%",
        "left:0.00%;width:4.88%",
    ]
    assert energies.find(".//b").text == "3 J at 600 W" and times.find(".//b").text == "3 s"
    assert "crashed: a <signal>" in "".join(page.itertext())

    (roofline,) = page.findall(".//svg")
    names = sorted((float(text.get("y")), text.text) for text in roofline.findall("g/text"))
    assert len({name.split(": ")[1] for _, name in names}) == 40
    assert min(lower[0] - upper[0] for upper, lower in zip(names, names[1:], strict=False)) >= 15
    heights = {int(text.text): float(text.get("y")) - 4 for text in roofline.findall("text[@text-anchor='end']")}
    slowest = max(float(circle.get("cy")) for circle in roofline.iter("circle"))
    assert heights[10000] < slowest and slowest == pytest.approx(
        heights[10000] + (heights[10000] - heights[100000]) * 1.4179, abs=0.5
    )  # log10(10000 / (2 x 191))


def metered(*keys, **environment):
    arguments = [*TINY, "-tn", 30, "-b", "timed", "backend.timed.delay=40"]
    return as_json("bench", *arguments, *(f"backend.timed.{key}" for key in keys), env=environment)


def test_a_gpus_energy_is_read_from_its_own_counter():
    shutil.copy(BUILD / "tests/nvml.so", "libnvidia-ml.so.1")
    result = metered("gpu=Lone", LD_LIBRARY_PATH=os.getcwd())
    assert result["watts"] == pytest.approx(100, rel=0.3)
    assert result["joules_per_step"] == pytest.approx(result["watts"] * result["seconds"] / 30)
    assert (result["driver"], result["peak_gflops_per_s"]) == ("123.45", 3000)
    for name in ("Twin", "Unknown"):
        assert metered(f"gpu={name}", "delay=0", LD_LIBRARY_PATH=os.getcwd())["peak_gflops_per_s"] is None
    third = metered("gpu=Twin", "address=0000:3b:00", "delay=0", LD_LIBRARY_PATH=os.getcwd())
    assert third["peak_gflops_per_s"] == 27000


def test_the_cpus_energy_counts_each_package_once_and_survives_the_counters_wrap():
    for zone, name in [("0", "package-0"), ("0:0", "core"), ("0:1", "dram"), ("1", "psys")]:
        folder = Path(f"intel-rapl:{zone}")
        folder.mkdir()
        (folder / "name").write_text(name + "\n")
        (folder / "max_energy_range_uj").write_text("50000000\n")
        (folder / "energy_uj").symlink_to("../counter")
    assert metered("counter=counter", TTIWAVE_POWERCAP_PATH=".")["watts"] == pytest.approx(2 * 80, rel=0.3)
