"""Inversions, migrations and runs to an accuracy that are killed, signalled or short of disk, and then resumed."""

import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from gate import Gate, after_every_kill, folder_contents, kill_at, preloadable
from support import COMMAND, refusal, ttiwave, write_job

pytestmark = pytest.mark.unsanitized

JOB = {"grid.shape": "21 1 13", "grid.spacing": 20, "model.vp": "layers 2000 140 2200", "solver.backend": "openmp"}
JOB |= {"backend.openmp.threads": 1, "solver.scheme": "collocated", "solver.accuracy": "none"}
JOB |= {"boundary.layer": "thin", "boundary.absorbing": 4, "time.duration": 0.3, "output.sample_interval": 0.006}
JOB |= {"source.line": "60 0 20 340 0 20 2", "source.frequency": 15, "receivers.line": "0 0 30 400 0 30 6"}
JOB |= {"output.traces": "records.sgy"}

INVERSION = {"model.vp": 2000, "inversion.data": "records.sgy", "output.model": "out.npy"}
INVERSION |= {"inversion.frequencies": "14 20", "inversion.iterations": 1}
BY_MIGRATION = INVERSION | {"inversion.method": "migration", "inversion.frequencies": None, "inversion.iterations": 2}
MIGRATION = {"model.vp": 2000, "migration.data": "records.sgy", "output.reflectivity": "out.sgy"}
GATHERS = MIGRATION | {"output.gathers": "gathers.rsf", "gathers.line": "150 250 2", "gathers.step": 20}
ACCURATE = {"solver.accuracy": "20%", "boundary.absorbing": None, "output.traces": "out.su"}

CASES = {
    "waveform": ("invert", INVERSION | {"inversion.parameters": "vp density", "inversion.shots_per_iteration": 1}),
    "estimated wavelet": ("invert", INVERSION | {"inversion.estimate_wavelet": "yes", "imaging.error": "2%"}),
    "least squares": ("invert", BY_MIGRATION | {"output.model": "out.sgy"}),
    "born": ("invert", BY_MIGRATION | {"inversion.born": "yes"}),
    "angle gathers": ("migrate", GATHERS | {"imaging.error": "2%"}),
    "offset gathers": ("migrate", GATHERS | {"gathers.by": "offset", "output.image": "image.npy"}),
    "accuracy": ("run", ACCURATE | {"output.snapshots": "movie.npy", "output.snapshot_interval": 0.1}),
}


def results():
    """The folder, less the times in an inversion's history and the picture of that."""
    contents = {path: data for path, data in folder_contents().items() if path.name != "convergence.png"}
    for path in [path for path in contents if path.name == "misfit.csv"]:
        contents[path] = [row.rpartition(b",")[0] for row in contents[path].splitlines()]
    return contents


class Job:
    """Its inputs, and what a run that is not stopped leaves."""

    def __init__(self, command, keys):
        if command != "run":
            ttiwave("run", write_job(base=JOB))
        self.command, self.line = command, [COMMAND, command, write_job(keys, JOB)]
        self.inputs = set(Path().iterdir())
        said = ttiwave(command, "job.ini", env={"LD_PRELOAD": preloadable("full_disk")}).stderr
        self.calls, self.unbroken = int(said.splitlines()[-1].split()[0]), results()
        self.clear()

    def clear(self):
        for path in set(Path().iterdir()) - self.inputs:
            (shutil.rmtree if path.is_dir() else os.remove)(path)

    def check_and_resume(self, moment):
        """An inversion replaces its two tables as it goes. Any other file that has its final name must be final."""
        left = results()
        for path in left.keys() & self.unbroken.keys():
            assert path.suffix == ".csv" or left[path] == self.unbroken[path], (moment, path)
        ttiwave(self.command, "job.ini")
        assert results() == self.unbroken, moment
        self.clear()

    def fill_disk_after(self, calls):
        variables = {"LD_PRELOAD": preloadable("full_disk"), "FULL_DISK_AFTER": str(calls)}
        done = subprocess.run(self.line, env=os.environ | variables, capture_output=True, text=True, check=False)
        # The picture of an inversion's misfit comes last, and is worth only a warning.
        assert done.returncode == (0 if "the misfit is not drawn" in done.stderr else 1), (calls, done.stderr)
        assert "No space left on device" in done.stderr, (calls, done.stderr)
        return done.stderr

    def signal_after(self, calls, number):
        with Gate() as gate:
            process = gate.start([*gate.command, *self.line[1:]])
            count = iter(range(calls, -1, -1))
            gate.until(when=lambda: next(count) == 0)
            process.send_signal(number)
        said = process.communicate()[1]
        assert process.returncode in ((-number,) if number == signal.SIGKILL else (0, 1)), (calls, said)


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.thorough] if case == "waveform" else []) for case in CASES]
)
def test_a_full_disk_and_a_signal_cost_only_time(case):
    job, draw = Job(*CASES[case]), random.Random(case)
    job.fill_disk_after(draw.randrange(job.calls))
    job.check_and_resume("a full disk")
    job.signal_after(draw.randrange(job.calls), draw.choice([signal.SIGKILL, signal.SIGTERM]))
    job.check_and_resume("a signal")


@pytest.mark.thorough
@pytest.mark.parametrize("case", ["estimated wavelet", "born", "angle gathers"])
def test_killed_at_any_moment(case):
    job = Job(*CASES[case])
    for call in after_every_kill(job.command):
        job.check_and_resume(call)


def test_the_estimated_wavelet_outlives_a_kill_after_the_last_iteration():
    job = Job(*CASES["estimated wavelet"])
    last = Path("out.iterations/iteration-002.npy")
    with Gate() as gate:
        process = gate.start([*gate.command, "invert", "job.ini"])
        gate.until("rename", "out.npy.state.partial", when=last.exists).release()
        gate.until()
        process.kill()
        process.communicate()
    job.check_and_resume("the last state")


def test_the_weights_of_near_traces_do_not_follow_the_model():
    """With no water to hold, the slowest rock changes. A subset's misfit is measured before any update renews that."""
    job = Job(
        "invert",
        INVERSION | {"inversion.frequencies": 14, "inversion.iterations": 2, "inversion.shots_per_iteration": 1},
    )
    kill_at("invert", "create", "out.iterations/iteration-002.npy.partial")
    job.check_and_resume("within a band")


def test_iterations_are_called_safe_only_once_one_is_saved():
    job, said = Job(*CASES["born"]), set()
    for calls in range(5, 40, 5):
        safe = "are safe" in job.fill_disk_after(calls)
        assert safe == Path("out.npy.state").exists(), calls
        assert safe == Path("out.npy.restart").exists(), calls
        said.add(safe)
        job.clear()
    assert said == {False, True}


@pytest.mark.parametrize("case", ["accuracy", "angle gathers"])
def test_a_run_that_could_not_list_its_first_shot_leaves_nothing(case):
    job = Job(*CASES[case])
    for calls in range(job.calls):
        if ".restart: writing failed" in job.fill_disk_after(calls):
            break
    assert calls < job.calls - 1 and set(Path().iterdir()) == job.inputs


def test_a_damaged_state_is_refused_and_left_as_it_is():
    job, state = Job(*CASES["born"]), Path("out.npy.state")
    kill_at("invert", "create", "out.npy.state.partial", when=state.exists)
    os.remove("out.npy.partial")
    whole = state.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :] for at in (3, 25, 33, 150, 260, 1000, -9)]
    for broken in [*flipped, whole[:100], whole[:-1], whole + b"\0"]:
        state.write_bytes(broken)
        assert "is damaged" in refusal("invert", "job.ini")
    state.write_bytes(whole)
    job.check_and_resume("the state is put back")
