"""The Python package as its users meet it: arrays, errors, threads, Ctrl-C, PyTorch and the example."""

import copy
import ctypes
import os
import re
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import numpy as np
import pytest
import ttiwave
from node_steps import count_runs
from support import ROOT, SMALL_JOB, compile_plugin, error, model, write_job
from ttiwave import _library

pytestmark = pytest.mark.unsanitized

TWO_SHOTS = {"source.position": None, "source.line": "100 0 100 300 0 100 2"}
LONG = SMALL_JOB | {"grid.shape": "400 1 400", "time.steps": 10**7, "output.sample_interval": 0.004}


def test_it_gives_the_commands_traces_from_a_file_or_from_arrays():
    vp = np.random.default_rng(0).integers(1800, 2200, (31, 41)).T[::-1]
    np.save("vp.npy", vp)
    expected = model({"model.vp": "vp.npy"})
    assert np.array_equal(ttiwave.Solver(Path("job.ini")).model(), expected)
    receivers = [(x, 0, 50) for x in range(0, 401, 100)]
    solver = ttiwave.Solver("job.ini", {"model.vp": vp, "receivers.file": receivers, "source.position": (200, 0, 100)})
    assert np.array_equal(solver.model(), expected) and solver.model().dtype == np.float32
    os.remove("out.npy")
    solver.run()
    assert np.array_equal(np.load("out.npy"), expected)


def test_a_solver_keeps_its_own_copy_of_an_array():
    vp = np.full((41, 31), 2000.0)
    solver = ttiwave.Solver(SMALL_JOB, {"model.vp": vp})
    vp[:] = 1800
    assert np.all(solver.get("vp") == 2000)


def test_a_later_key_replaces_its_rival():
    job = {"time.duration": 0.1} | SMALL_JOB
    assert ttiwave.Solver(job).summary.steps == 300
    assert ttiwave.Solver(job, {"time.duration": 0.05}).summary.steps in (50, 51)


def test_a_number_is_read_in_its_own_precision():
    keys = {"time.dt": np.float32(0.001), "grid.spacing": [np.float32(10.1), 10, 10.123456789012]}
    summary = ttiwave.Solver(SMALL_JOB, keys).summary
    assert summary.dt == 0.001 and summary.spacing[::2] == (10.1, 10.123456789012)


def test_migrate_is_the_commands():
    job = write_job({"output.traces": "shots.sgy", "migration.data": "shots.sgy", "migration.mute_speed": "none"})
    ttiwave.Solver(job).run()
    assert ttiwave.migrate(job, {"output.image": Path("image.npy")}).storage == "device"
    assert np.load("image.npy").shape == (41, 31) and np.load("image.npy").any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: ttiwave.Solver(SMALL_JOB, {"model.vpp": 1}), "the nearest is model.vp"),
        (lambda s: ttiwave.Solver(SMALL_JOB, {"model.vp": np.ones((41, 31), complex)}), "real numbers"),
        (lambda s: ttiwave.Solver(SMALL_JOB, {"model.vp": np.ones((2, 2, 2, 2))}), "rank"),
        (lambda s: ttiwave.Solver(SMALL_JOB, {"output.traces": "a.npy\0b"}), "null character"),
        (lambda s: ttiwave.Solver(SMALL_JOB, dtype=int), "dtype"),
        (lambda s: ttiwave.Solver({"grid": {"spacing": 10}}), "section.key"),
        (lambda s: ttiwave.Solver({("grid", "spacing"): 10}), "section.key"),
        (copy.copy, "cannot be copied"),
        (copy.deepcopy, "cannot be copied"),
        (lambda s: ttiwave.Solver("absent.ini"), "absent.ini"),
        (lambda s: s.model(1), "no shot 1"),
        (lambda s: s.model(2**64), "no shot"),
        (lambda s: s.update(delta=0), "operator_eta_from_delta"),
        (lambda s: s.update(vp=np.ma.masked_equal(s.get("vp"), 2000)), "masked"),
        (lambda s: s.born(wavelet=[1, 2]), r"shape \[300\]"),
        (lambda s: s.adjoint(0, np.zeros((300, 5))), r"\[5\]\[300\]"),
        (lambda s: s.adjoint(0, np.full((5, 300), np.inf)), "is inf"),
        (lambda s: s.misfit(s.model()), "5 gathers for 1 shot"),
        (lambda s: s.misfit([np.zeros(300)]), "has the shape"),
        (lambda s: s.gradient(lambda shot, traces: s.model()), "callback cannot use"),
        (lambda s: ttiwave.operator_eta_from_delta(0.3, epsilon=0.1, f=0.85), "from -f/2 to epsilon"),
        (lambda s: ttiwave.thomsen_gradients({"vp": 1}, epsilon=0.1, operator_eta=0.2, f=0.85), "must include"),
    ],
)
def test_bad_input_is_an_exception_and_the_solver_lives_on(call, message):
    solver = ttiwave.Solver(SMALL_JOB)
    expected = solver.model()
    with pytest.raises(ttiwave.InputError, match=message):
        call(solver)
    assert np.array_equal(solver.model(), expected)


def test_other_failures_have_their_own_exceptions():
    with (
        ttiwave.Solver(SMALL_JOB, {"time.dt": 0.01, "time.allow_unstable": True}) as solver,
        pytest.raises(ttiwave.UnstableError),
    ):
        solver.model()
    with pytest.raises(ttiwave.InputError, match="closed"):
        solver.model()
    with pytest.raises(MemoryError):
        ttiwave.Solver(SMALL_JOB, {"grid.shape": (8000, 8000, 8000)})
    with pytest.raises(ZeroDivisionError):
        ttiwave.Solver(SMALL_JOB).gradient(lambda shot, traces: 1 / 0)


def test_a_misfit_sums_over_the_shots_given():
    solver = ttiwave.Solver(SMALL_JOB | TWO_SHOTS)
    observed = [0.5 * solver.model(shot) for shot in (0, 1)]
    misfit, gradients = solver.misfit(observed)
    assert misfit == pytest.approx(np.sum(np.square(observed, dtype=float)) / 2)
    assert error(gradients["vp"], sum(solver.adjoint(shot, observed[shot])["vp"] for shot in (0, 1))) < 1e-6
    assert np.array_equal(solver.misfit({1: observed[1]})[1]["vp"], solver.adjoint(1, observed[1])["vp"])


def test_thomsens_conversions_need_f_and_pass_other_gradients_through():
    solver = ttiwave.Solver(SMALL_JOB, {"model.f": 0.6, "model.epsilon": 0.2, "model.delta": 0.1})
    eta = solver.get("operator_eta")
    assert ttiwave.delta_from_operator_eta(eta, epsilon=0.2, f=0.6) == pytest.approx(0.1)
    by = {"vp": 7, "epsilon": 1, "operator_eta": 1}
    converted = ttiwave.thomsen_gradients(by, epsilon=0.2, operator_eta=eta, f=0.6)
    assert converted.keys() == {"vp", "epsilon", "delta"} and converted["vp"] == 7
    for convert in (ttiwave.delta_from_operator_eta, ttiwave.operator_eta_from_delta, ttiwave.thomsen_gradients):
        with pytest.raises(TypeError, match="'f'"):
            convert(0.1, epsilon=0.2)


# Not in Python, since a callback there would let other threads run even if the call did not.
ANNOUNCER = """
    #include <unistd.h>
    #include <ttiwave/ttiwave.h>

    int32_t announce(void *descriptor, const ttiw_progress *progress)
    {
        return progress->steps_done == 1 && write((int)(intptr_t)descriptor, "!", 1) != 1;
    }

    void attach(__typeof__(ttiw_context_set_progress) *set_progress, ttiw_context *ctx, int descriptor)
    {
        set_progress(ctx, announce, (void *)(intptr_t)descriptor);
    }
"""


def announce_steps(solver):
    """A pipe that gets a byte when the solver has taken a shot's first step."""
    compile_plugin("./announcer.so", source=ANNOUNCER)
    read_end, write_end = os.pipe()
    announcer = ctypes.CDLL(os.path.abspath("announcer.so"))
    announcer.attach(_library.library.ttiw_context_set_progress, solver._session.context, write_end)
    return read_end


def test_other_threads_run_meanwhile_and_ctrl_c_stops_a_call():
    solver = ttiwave.Solver(LONG)
    stepping = announce_steps(solver)

    def interrupt():
        os.read(stepping, 1)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        solver.model()
    signal.signal(signal.SIGINT, previous)
    assert solver.get("vp").max() == 2000


def run_script(body):
    start = f"import atexit, logging, os, signal, sys, threading, ttiwave\nSMALL, LONG = {SMALL_JOB}, {LONG}\n"
    line = [sys.executable, "-c", start + textwrap.dedent(body)]
    done = subprocess.run(line, capture_output=True, text=True, timeout=30)
    return done.returncode, done.stdout + done.stderr


def test_no_signal_handler_leaves_a_call_or_closes_its_solver_while_the_library_runs():
    script = """
        set_log = ttiwave._library.library.ttiw_context_set_log

        @ttiwave._library.LogCallback
        def linger(*_):
            set_log(solver._session.context, ttiwave._library.LogCallback(), None)
            for _ in range(3):
                # Python misses a signal that comes just as it begins to wait, so it may have to be sent again.
                while True:
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
                    if waiting.acquire(timeout=2):
                        break
            print("back in the library")

        # The main thread cancels the call each time that it goes back to waiting for it.
        def cancel_and_tell(cancelled):
            set_cancelled(cancelled)
            if cancelled:
                waiting.release()

        def leave(*_):
            try:
                solver.close()
            except ttiwave.InputError:
                sys.exit(143)

        signal.signal(signal.SIGTERM, leave)
        with ttiwave.Solver(SMALL) as solver:
            waiting, set_cancelled = threading.Semaphore(0), solver._session._set_cancelled
            solver._session._set_cancelled = cancel_and_tell
            set_log(solver._session.context, linger, None)
            try:
                solver.gradient(lambda shot, traces: traces)
            finally:
                print("left")
    """
    assert run_script(script) == (143, "back in the library\nleft\n")


def test_ctrl_c_while_a_solver_is_collected_is_raised_and_only_its_own_process_frees_it():
    start = "static void destroy(ttiw_plan *plan)\n{"
    interrupt = 'dprintf(1, "freed\\n"); kill(getpid(), SIGINT);'
    headers = [word for name in ("signal.h", "stdio.h", "unistd.h") for word in ("-include", name)]
    compile_plugin("plugins/minimal.so", [(start, start + interrupt)], flags=headers)
    job = write_job({"solver.backend": "minimal", "solver.plugin_path": "plugins", "time.steps": 3})
    script = f"""
        import os, signal, ttiwave
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        solver = ttiwave.Solver("{job}")
        solver.model()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print("modelled", flush=True)
        if os.fork() == 0:
            del solver
            os._exit(0)
        os.wait()
        try:
            del solver
            print("collected", end=" ")
        except KeyboardInterrupt:
            print("interrupted")
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, check=True)
    after = done.stdout.partition("modelled")[2].split()
    assert after[-1] == "interrupted" and after.count("freed") == 1 and "KeyboardInterrupt" not in done.stderr


def test_a_solver_works_after_the_main_thread_has_ended():
    script = """
        def work():
            threading.main_thread().join()
            print(ttiwave.Solver(SMALL).model().shape)

        threading.Thread(target=work).start()
        atexit.register(lambda: print(solver.model().shape))
        solver = ttiwave.Solver(SMALL)
    """
    assert run_script(script) == (0, "(5, 300)\n" * 2)


def test_a_solver_works_where_no_thread_can_be_started(monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr("_thread.start_new_thread", refuse)
    monkeypatch.setattr("ttiwave._worker._idle_inboxes", [])
    assert ttiwave.Solver(SMALL_JOB).model().any()


def test_a_daemon_thread_does_not_hold_up_the_exit():
    script = f"""
        sys.path.append({str(ROOT / "tests")!r})
        from test_python import announce_steps
        solver = ttiwave.Solver(LONG)
        stepping = announce_steps(solver)
        threading.Thread(target=solver.model, daemon=True).start()
        os.read(stepping, 1)
    """
    assert run_script(script) == (0, "")


def test_a_residual_runs_on_its_callers_thread():
    solver, threads = ttiwave.Solver(SMALL_JOB), []

    def residual(shot, traces):
        threads.append(threading.current_thread())
        return traces

    other = threading.Thread(target=solver.gradient, args=[residual])
    other.start()
    other.join()
    solver.gradient(residual)
    assert threads == [other, threading.current_thread()]


def test_pytorch_is_optional():
    script = "import sys, ttiwave; assert 'torch' not in sys.modules and ttiwave.__version__"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_autograd_matches_finite_differences():
    torch = pytest.importorskip("torch")
    import ttiwave.torch

    job = SMALL_JOB | TWO_SHOTS | {"solver.backend": "reference", "time.steps": 40, "source.delay": 0.02}
    job |= {"grid.shape": "33 1 12", "model.epsilon": 0.1, "model.tilt": 20, "receivers.line": "80 0 80 320 0 80 3"}
    solver = ttiwave.Solver(job, dtype=np.float64)
    names = _library.PARAMETERS
    starts = [torch.tensor(solver.get(name)) for name in names]
    ways = [start * torch.linspace(-1, 2, start.numel()).reshape(start.shape) for start in starts]

    def energies(steps):
        values = {name: starts[k] + steps[k] * ways[k] for k, name in enumerate(names)}
        return torch.stack([gather.square().sum() for gather in ttiwave.torch.model(solver, **values)])

    assert torch.autograd.gradcheck(energies, torch.zeros(6, dtype=torch.float64, requires_grad=True), rtol=1e-6)


def test_backward_sees_the_model_of_its_own_forward_pass():
    torch = pytest.importorskip("torch")
    import ttiwave.torch

    solver = ttiwave.Solver(SMALL_JOB)
    vp = torch.tensor(2000.0, requires_grad=True)
    expected = solver.adjoint(0, 2 * solver.model())["vp"].sum()
    loss = ttiwave.torch.model(solver, vp=vp)[0].square().sum()
    ttiwave.torch.model(solver, vp=torch.tensor(1800.0))
    loss.backward(retain_graph=True)
    assert vp.grad.item() == pytest.approx(expected, rel=1e-4)
    assert np.all(solver.get("vp") == 1800)
    solver.update(density=1200)
    with pytest.raises(ttiwave.InputError, match="density changed since the forward pass"):
        loss.backward()


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_changes_no_gradient(reentrant):
    torch = pytest.importorskip("torch")
    import ttiwave.torch
    from torch.utils.checkpoint import checkpoint

    solver = ttiwave.Solver(SMALL_JOB | {"time.steps": 150})

    def energy(vp):
        return ttiwave.torch.model(solver, vp=vp)[0].square().sum()

    plain, recomputed = (torch.tensor(2000.0, requires_grad=True) for _ in range(2))
    (energy(plain) + energy(1.1 * plain)).backward()
    sum(checkpoint(energy, vp, use_reentrant=reentrant) for vp in (recomputed, 1.1 * recomputed)).backward()
    assert recomputed.grad == plain.grad != 0


@pytest.mark.parametrize("recomputes", [False, True])
def test_backward_takes_no_forward_run_of_its_own(recomputes):
    torch = pytest.importorskip("torch")
    import ttiwave.torch
    from torch.utils.checkpoint import checkpoint

    solver = ttiwave.Solver(SMALL_JOB | TWO_SHOTS | {"time.steps": 100, "solver.adaptive": False})
    vp = torch.full((41, 31), 2000.0, requires_grad=True)

    def energy(vp):
        return sum(gather.square().sum() for gather in ttiwave.torch.model(solver, vp=vp))

    loss = checkpoint(energy, vp, use_reentrant=False) if recomputes else energy(vp)
    assert count_runs(solver, loss.backward)[1] == pytest.approx(4 if recomputes else 2, abs=0.1)
    expected = solver.gradient(lambda _, traces: 2 * traces)["vp"]
    assert error(vp.grad.numpy(), expected) < 1e-6
    loss = energy(vp)
    solver.set_shot(1, sources=(50, 0, 50))
    with pytest.raises(ttiwave.InputError, match="shot 1 changed"):
        loss.backward()


def test_numbers_and_arrays_are_constants_to_autograd():
    torch = pytest.importorskip("torch")
    import ttiwave.torch

    solver = ttiwave.Solver(SMALL_JOB)
    vp = torch.tensor(2000.0, requires_grad=True)
    ttiwave.torch.model(solver, density=1200, vp=vp, epsilon=np.full((41, 31), 0.125))[0].square().sum().backward()
    assert vp.grad != 0 and np.all(solver.get("density") == 1200) and np.all(solver.get("epsilon") == 0.125)


def test_the_example_inversion_converges():
    pytest.importorskip("scipy")
    line = [sys.executable, ROOT / "examples/fwi.py"]
    printed = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    misfit, model_error = map(float, re.findall(r"\d+\.\d+", printed))
    assert misfit < 0.05 and model_error < 0.7


def test_warnings_are_logged_on_the_calling_thread(caplog):
    ttiwave.Solver(SMALL_JOB, {"source.frequency": 60, "model.smooth_anellipticity": 1.0})
    assert {record.thread for record in caplog.records if "will ring" in record.message} == {threading.get_ident()}


def test_calls_share_one_thread_unless_they_nest_or_fork():
    script = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        solver, other = ttiwave.Solver(SMALL), ttiwave.Solver(SMALL)
        solver.model()
        threads = set(os.listdir("/proc/self/task"))
        solver.model()
        print(threads == set(os.listdir("/proc/self/task")), len(ttiwave._worker._idle_inboxes))
        print(solver.gradient(lambda shot, traces: other.model())["vp"].any(), len(ttiwave._worker._idle_inboxes))
        sys.stdout.flush()
        if os.fork() == 0:
            print(ttiwave.Solver(SMALL, {"solver.backend": "reference"}).model().any(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_script(script) == (0, "True 1\nTrue 2\nTrue\n")


def test_a_relative_plugin_path_follows_the_working_directory(monkeypatch):
    job = {"grid.shape": (9, 9), "grid.spacing": 10, "model.vp": 2000, "time.steps": 2, "time.start": "random"}
    for name in ("first", "second"):
        os.mkdir(name)
        monkeypatch.chdir(name)
        compile_plugin("plugins/mine.so", [('"minimal"', f'"{name}"')])
        keys = {"solver.backend": name, "solver.plugin_path": "plugins", "boundary.absorbing": 0}
        assert ttiwave.Solver(job | keys).summary.backend == name


@pytest.mark.parametrize("obstacle", ["write-protected", "not an ordinary file"])
def test_writers_leave_a_protected_file_or_a_directory_alone(obstacle: str) -> None:
    if obstacle == "write-protected":
        Path("kept.sgy").touch(0o444)
    else:
        os.mkdir("kept.sgy")
    before = os.stat("kept.sgy")
    traces = np.ones((1, 4), np.float32)
    shot = ttiwave.Shot(
        number=1, source=(0, 0, 0), receivers=np.ones((1, 3)), components=("vz",), traces=traces, sample_interval=0.004
    )
    with pytest.raises(ttiwave.InputError, match=obstacle):
        ttiwave.write_volume("kept.sgy", traces, 10)
    with pytest.raises(ttiwave.InputError, match=obstacle):
        ttiwave.write_records("kept.sgy", [shot])
    assert os.stat("kept.sgy") == before and not os.path.exists("kept.sgy.partial")


def test_an_rsf_file_keeps_its_origin_without_a_spacing() -> None:
    ttiwave.write_volume("volume.rsf", np.ones((3, 2, 4)), origin=(100, 200, 30))
    volume = ttiwave.read_volume("volume.rsf")
    assert volume.origin == (100, 200, 30) and volume.spacing == (0, 0, 0)


def test_rows_of_unequal_length_are_refused_as_an_array_and_joined_as_a_keys_numbers() -> None:
    with pytest.raises(ttiwave.InputError, match=r"receivers\.file"):
        ttiwave.Solver(SMALL_JOB, {"receivers.file": [(0, 0, 50), (100, 50)]})
    solver = ttiwave.Solver(SMALL_JOB, {"receivers.line": [(0, 0, 50), (400, 0, 50), 7]})
    assert solver.summary.traces == 7
    with pytest.raises(ttiwave.InputError, match="vp"):
        solver.update(vp=[[2000, 2000], [2000]])
