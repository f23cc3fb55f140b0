"""What the command says is true: its memory and disk, its limits, and its warnings."""

import io
import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, as_json, model, refusal, ttiwave, write_job, write_segy


def peak_bytes(*arguments):
    """Through a small process, since a child starts with its parent's peak."""
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    return 1024 * int(subprocess.check_output([sys.executable, "-S", "-c", script, COMMAND, *arguments]))


@pytest.mark.unsanitized
def test_memory_counts_receivers_and_traces():
    job = write_job({"time.steps": 200, "backend.openmp.threads": 1, "solver.interpolation": "linear"})
    many = "receivers.line=0 0 50 400 0 50 30000"
    summary = as_json("check", job, many)
    assert summary["memory_bytes"] == summary["device_bytes"] + summary["host_bytes"]
    assert summary["host_bytes"] == pytest.approx(peak_bytes("run", job, many) - peak_bytes("run", job), rel=0.2)
    assert f"memory      {summary['memory_bytes'] / 1e6:.3g} MB" in ttiwave("check", job, many).stdout


def test_a_job_too_large_for_the_disk_or_the_memory_is_warned_of():
    assert as_json("check", write_job())["warnings"] == []
    keys = ["source.line=0 0 50 400 0 50 3000", "receivers.line=0 0 50 400 0 50 20000", "time.steps=900000000"]
    memory, disk = as_json("check", "job.ini", *keys)["warnings"]
    assert "need 7.2e+04 GB of memory" in memory and "out.npy: the output will not fit on its disk" in disk


def large_file(name, size):
    with open(name, "wb") as file:
        file.truncate(size)


def test_the_wanted_columns_may_come_last_in_a_wide_table():
    names = [f"c{k}" for k in range(300)]
    Path("wide.csv").write_text(",".join([*names, "z", "x"]) + "\n" + ",".join(["7"] * len(names) + ["50", "120"]))
    wide = model({"receivers.line": None, "receivers.file": "wide.csv"})
    assert wide.any() and np.array_equal(wide, model({"receivers.line": None, "receivers.position": "120 0 50"}))


def test_the_limits_on_files():
    job = write_job()

    def table(columns):
        names = [f"c{k}" for k in range(columns - 2)]
        Path("wide.csv").write_text(",".join(["x", "z", *names]) + "\n" + ",".join(["50"] * columns))
        return "receivers.file=wide.csv"

    def rsf(size):
        text = "n1=31 n2=41 data_format=native_float in=stdin\n".ljust(size - 3) + "\f\f\4"
        Path("vp.rsf").write_bytes(text.encode() + np.full((41, 31), 2000, "f4").tobytes())
        return "model.vp=vp.rsf"

    for make, limit, words in ((table, 512, "at most 512 columns"), (rsf, 2**20, "limit of 1 MiB")):
        ttiwave("check", job, make(limit))
        assert words in refusal("check", job, make(limit + 1))

    header = io.BytesIO()
    np.save(header, np.zeros((41, 31)))
    Path("vp.npy").write_bytes(b"\x93NUMPY\2\0" + struct.pack("<I", 2**16 + 1) + header.getvalue()[10:].ljust(2**17))
    assert "limit is 65536" in refusal("check", job, "model.vp=vp.npy")
    np.lib.format.open_memmap("long.npy", "w+", "i1", (2**22 + 1,))
    assert "4194304 samples" in ttiwave("check", job, "source.wavelet=long.npy", status=2).stderr
    large_file("large.csv", 2**30 + 1)
    assert "1024 MiB" in ttiwave("check", job, "receivers.file=large.csv", status=2).stderr
    large_file("large.ini", 2**22 + 1)
    assert "4 MiB" in ttiwave("check", "large.ini", status=2).stderr
    assert "4095 bytes" in ttiwave("check", write_job({"model.vp": "v" * 4096}), status=2).stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (["grid.spacing=2010 10"], "the limit is 200"),
        (["grid.resample=10 0.04"], "the limit is 200"),
        (["solver.spacing=10 0.04"], "the limit is 200"),
        (["grid.shape=41 65536 1025", "boundary.absorbing=0"], "a y-z plane 67108864"),
        (["grid.shape=16777216 2000 2000"], "2^44"),
        (["boundary.absorbing=100001"], "100000"),
        (["boundary.absorbing=257", "boundary.layer=thin", "solver.scheme=collocated"], "256"),
        (["time.steps=1000000001"], "to 1000000000"),
        (["time.steps=1000000", "output.sample_interval=1e-7"], "1e+09"),
        (["model.vp=layers 2000" + "".join(f" {k} 2000" for k in range(1, 22))], "limit is 41"),
    ],
    ids=lambda value: value[0][:30] if isinstance(value, list) else "",
)
def test_the_limits_on_keys(keys, words):
    assert words in refusal("check", write_job(), *keys)


def test_a_warning_for_every_shot_is_given_with_a_count_and_is_in_the_json():
    write_segy("quiet.sgy", np.zeros((24, 5)), {(9, "i"): np.arange(24) // 2, (73, "i"): 50, (81, "i"): [20, 90] * 12})
    job = write_job({"migration.data": "quiet.sgy", "output.image": "image.npy", "time.steps": None})
    done = ttiwave("migrate", job, "--json", "--quiet")
    listed = json.loads(done.stdout)["warnings"]
    assert [f"ttiwave: warning: {warning}" for warning in listed] == done.stderr.splitlines()
    first, last = (warning for warning in listed if "adds nothing" in warning)
    assert first.startswith("shot 0 ") and last.startswith("shot 11 ") and "12 such warnings" in last


def test_a_failure_lists_the_warnings_before_it():
    Path("receivers.csv").write_text("x,z,name\n10,oops,A\n")
    report = as_json("check", write_job(), "receivers.file=receivers.csv", status=2)
    assert "oops" in report["error"] and report["warnings"] == ["receivers.csv:1: the column 'name' is not used"]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_control_characters_from_a_file_do_not_reach_the_terminal(flags):
    noise = "\x1b[2J\x07\x7f\u009b31m"
    Path("named.csv").write_bytes(f"x,z,Höhe{noise}".encode() + b"\x9b\n10,20,0\n")
    Path("bad.csv").write_text(f"x,z\n10,{noise}\n")
    job = write_job({"receivers.line": None, "receivers.file": "named.csv", "output.traces": f'"{noise}.npy"'})
    said = b""
    for arguments in (["check", job], ["run", job], ["run", job, "receivers.file=bad.csv"], ["info", f"{noise}.npy"]):
        done = subprocess.run([COMMAND, *arguments, *flags], capture_output=True, check=False)
        said += done.stdout + done.stderr
    assert said.decode().replace("\n", "").isprintable() and "'Höhe?[2J" in said.decode()
