"""What a program that embeds the library relies on: Fortran, its own MPI, threads, files and lists from Python."""

import ctypes
import dataclasses
import itertools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import segyio
import ttiwave
from ranks import ENVIRONMENT, ON_THIS_MACHINE, mpirun
from support import BUILD, ROOT, ROUGH, SMALL_JOB, as_json, error, model
from ttiwave import _library

HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "include/ttiwave/ttiwave.h").read_text(), flags=re.DOTALL)
MODULE = ROOT / "include/ttiwave/ttiwave.f90"
STRUCTS = {
    name: re.findall(r"(?:\(\*(\w+)\)\(.*?\);|(\w+)(?:\[\d\])?[,;])", body, re.DOTALL)
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\} \w+;", HEADER, re.DOTALL)
}
STRUCTS = {name: ["".join(member) for member in members] for name, members in STRUCTS.items()}


def check_in_c(facts):
    lines = ["#include <stddef.h>", "#include <ttiwave/ttiwave.h>", *(f'_Static_assert({fact}, "");' for fact in facts)]
    subprocess.run(
        ["cc", "-fsyntax-only", "-I", ROOT / "include", "-x", "c", "-"], input="\n".join(lines), text=True, check=True
    )


def run_fortran(source):
    if not shutil.which("gfortran"):
        pytest.skip("there is no gfortran")
    flags = [
        "-std=f2018",
        "-Wall",
        "-Werror",
        "-ffree-line-length-none",
        f"-L{BUILD}",
        f"-Wl,-rpath,{BUILD}",
        "-lttiwave",
    ]
    subprocess.run(["gfortran", MODULE, source, *flags, "-o", "program"], check=True)
    return subprocess.check_output(["./program"], text=True)


@pytest.mark.unsanitized
def test_the_fortran_module_is_the_header():
    interfaces = dict(re.findall(r"(?:function|subroutine) (ttiw_\w+)\(([^)]*)\) bind", MODULE.read_text()))
    for name, arguments in re.findall(r"TTIW_API [\w *]+?\b(ttiw_\w+)\(([^;]*)\);", HEADER):
        assert re.findall(r"\w+", interfaces.pop(name)) == re.findall(r"[ *](\w+)(?:\[\d\])?(?:,|$)", arguments), name
    assert not interfaces

    constants = re.findall(r"TTIW_\w+", " ".join(re.findall(r"enum \{(.*?)\}", HEADER, re.DOTALL)))
    lines = ["use ttiwave", *(f"type({name}), target :: a_{name}" for name in STRUCTS)]
    lines += [f"print *, '{name} ==', {name}" for name in constants]
    for name, members in STRUCTS.items():
        lines.append(f"print *, 'sizeof({name}) ==', c_sizeof(a_{name})")
        for member in members:
            address, start = (f"transfer(c_loc(a_{name}{part}), 0_c_intptr_t)" for part in (f"%{member}", ""))
            lines.append(f"print *, 'offsetof({name}, {member}) ==', {address} - {start}")
    Path("facts.f90").write_text("\n".join([*lines, "end"]))
    check_in_c(run_fortran("facts.f90").splitlines())


def test_pythons_structs_are_the_headers():
    classes = {name: getattr(_library, name[5:].title().replace("_", "")) for name in STRUCTS}
    for name, struct in classes.items():
        offsets = [f"offsetof({name}, {member}) == {getattr(struct, member).offset}" for member in STRUCTS[name]]
        check_in_c([f"sizeof({name}) == {ctypes.sizeof(struct)}", *offsets])


@pytest.mark.unsanitized
def test_the_fortran_example_sees_what_python_does():
    peaks = [float(word) for word in re.findall(r"\S+E\S+", run_fortran(ROOT / "examples/embed.f90"))]
    job = {"grid.spacing": 10, "time.steps": 300, "source.position": "200 0 100", "source.frequency": 15}
    job |= {
        "model.vp": np.tile(np.where(np.arange(61) < 40, 2000, 2600), (81, 1)),
        "receivers.line": "300 0 100 600 0 100 4",
    }
    stepper, expected = ttiwave.Solver(job).begin(), []
    for _ in range(3):
        stepper.advance(100)
        expected.append(stepper.read().max())
    assert peaks == pytest.approx([*expected, stepper.traces()[3].max()], rel=1e-6)


def on_ranks(ranks, *line):
    variables = os.environ | ENVIRONMENT | ON_THIS_MACHINE
    line = [*mpirun(), "--bind-to", "none", "-n", str(ranks), *line]
    return subprocess.run(
        line, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, timeout=100, check=True
    ).stdout


@pytest.mark.unsanitized
def test_a_c_program_cuts_a_shot_over_its_own_communicator():
    expected = model(ROUGH)
    assert "libmpi" not in subprocess.check_output(["ldd", BUILD / "libttiwave.so"], text=True)
    assert error(np.loadtxt(on_ranks(4, BUILD / "tests/mpi_client", "job.ini").splitlines()), expected) < 1e-6


WORK = """
import numpy as np, ttiwave

def work(communicator):
    solver = ttiwave.Solver("job.ini", {"solver.threads": 1}, communicator=communicator)
    solver.update(vp=1500)
    solver.set_shot(sources=(170, 0, 80))
    traces, stepper = solver.model(), solver.begin()
    stepper.advance(50)
    stepper.write("m", np.ones((30, 2)), (5, 5))
    stepper.advance_with_source(np.ones((30, 2)), corner=(4, 9))
    stepper.advance(20)
    return traces, stepper.read("p", *stepper.box), stepper.traces(), solver.adjoint(0, traces)["vp"]
"""


FREES_ITS_COPY = """
freed = []
MPI.COMM_WORLD.Set_attr(MPI.Comm.Create_keyval(copy_fn=True, delete_fn=lambda *_: freed.append(1)), 0)
ttiwave.Solver("job.ini", communicator=MPI.COMM_WORLD).close()
assert freed == [1]
"""


@pytest.mark.unsanitized
def test_every_rank_of_a_python_program_gets_the_whole_result():
    if subprocess.run([sys.executable, "-c", "import mpi4py"]).returncode:
        pytest.skip("there is no mpi4py")
    model(ROUGH | {"time.steps": 100})
    Path("work.py").write_text(
        WORK + "from mpi4py import MPI\nnp.savez(f'{MPI.COMM_WORLD.rank}', *work(MPI.COMM_WORLD))" + FREES_ITS_COPY
    )
    on_ranks(2, sys.executable, "work.py")
    exec(WORK, names := {})
    for rank in (0, 1):
        for values, expected in zip(np.load(f"{rank}.npz").values(), names["work"](None), strict=True):
            assert error(values, expected) < 1e-5


COUNT_THREADS = """
import os, sys, threading, ttiwave

def watch():
    while watching:
        counts.append(len(os.listdir("/proc/self/task")))

def work():
    counts.append(len(os.listdir("/proc/self/task")))
    ttiwave.Solver("job.ini", {"solver.threads": sys.argv[1], "grid.shape": "60 60 60", "time.steps": 9}).model()
    counts.append(len(os.listdir("/proc/self/task")))

counts, watching, worker = [], True, threading.Thread(target=work)
threading.Thread(target=watch).start()
worker.start()
worker.join()
watching = False
print(max(counts) - 3)
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize(("threads", "least", "most"), [(1, 0, 0), (5, 4, 8)])
def test_a_job_says_how_many_threads_run(threads, least, most):
    model({"model.vp": "random 1500 2000"})
    variables = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    assert (
        least
        <= int(subprocess.check_output([sys.executable, "-c", COUNT_THREADS, str(threads)], env=variables))
        <= most
    )


def test_keys_and_backends_are_the_commands():
    assert {key.name: key.default for key in ttiwave.keys().values()} == {
        key["name"]: key["default"] for key in as_json("defaults")["keys"]
    }
    listed = {(entry["backend"], entry["usable"]) for entry in as_json("backends")["backends"]}
    assert {(backend.name, backend.problem is None) for backend in ttiwave.backends()} == listed
    assert "metric" in next(backend.features for backend in ttiwave.backends() if backend.name == "openmp")


def test_a_shot_with_no_receivers_has_no_traces():
    solver = ttiwave.Solver(SMALL_JOB | {"receivers.line": None, "output.traces": None, "time.start": "random"})
    with pytest.raises(ttiwave.InputError, match="has no receivers"):
        solver.model()


def test_a_progress_bar_counts_the_shots(capsys):
    job = SMALL_JOB | {"source.position": None, "source.line": "10 0 20 390 0 20 3"}
    ttiwave.Solver(job).run()
    assert capsys.readouterr().err == ""
    ttiwave.Solver(job, progress=True).run()
    assert "100%" in (shown := capsys.readouterr().err.split("\r")[-1]) and "3.0 of 3 shots" in shown


@pytest.mark.always_sanitized
@pytest.mark.parametrize(
    ("shape", "ending"), [((7, 9), "su"), *itertools.product([(7, 9), (5, 6, 9)], ["sgy", "rsf", "npy", "bin"])]
)
def test_a_volume_that_is_written_is_read_back_and_by_the_command(shape, ending):
    values, path = np.random.default_rng(0).uniform(1500, 3000, shape).astype("f4"), f"vp.{ending}"
    spacing, origin = ((12.5, 20, 5), (100, 200, 0)) if len(shape) == 3 else ((12.5, 5), (100, 0))
    ttiwave.write_volume(path, values, spacing, origin)
    volume = ttiwave.read_volume(path, keys={"grid.shape": shape} if ending == "bin" else None)
    assert np.array_equal(volume.values, values)
    if ending not in ("npy", "bin"):
        assert volume.spacing[:: 4 - len(shape)] == spacing and volume.origin[:: 4 - len(shape)] == origin
        assert as_json("info", path)["kind"] == "model"
    if ending == "sgy":
        with segyio.open(path, ignore_geometry=True) as file:
            assert np.array_equal(file.trace.raw[:], values.reshape(-1, 9))


@pytest.mark.always_sanitized
@pytest.mark.parametrize("path", ["shots.sgy", "shots.su"])
def test_shots_that_are_written_are_read_back(path):
    random = np.random.default_rng(0)
    shots = [
        ttiwave.Shot(
            number=number,
            source=(1000.25 * number, 20, 7.5),
            receivers=random.integers(1, 9000, (len(components), 3)) / 4,
            components=components,
            traces=random.normal(size=(len(components), 30)).astype("f4"),
            sample_interval=0.002,
        )
        for number, components in ((4, ("pressure",) * 3), (9, ("pressure",) * 2))
    ]
    ttiwave.write_records(path, shots)
    for shot, read in zip(shots, ttiwave.Records(path), strict=True):
        assert all(np.array_equal(getattr(read, name), value) for name, value in vars(shot).items())
    before = Path(path).read_bytes()
    with pytest.raises(ttiwave.InputError, match="one interval"):
        ttiwave.write_records(path, [shots[0], dataclasses.replace(shots[1], sample_interval=0.004)])
    assert Path(path).read_bytes() == before


@pytest.mark.always_sanitized
@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ("need the spacing", ("a.sgy", [[1, 2]] * 2)),
        ("must end in", ("a.txt", [[1]])),
        ("float32 cannot", ("a.rsf", [[1e300]])),
        ("finite", ("a.npy", [[1]], np.nan)),
    ],
)
def test_a_volume_that_cannot_be_written_leaves_no_file(words, arguments):
    with pytest.raises(ttiwave.InputError, match=words):
        ttiwave.write_volume(*arguments)
    assert not list(Path().iterdir())
