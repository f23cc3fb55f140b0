"""Arrays that stay on the GPU give what the host's do."""

import numpy as np
import pytest
import ttiwave
from gpu_arrays import Emulated, EmulatedArray, open_gpu
from support import ROUGH, SMALL_JOB, error

pytestmark = pytest.mark.unsanitized

JOB = SMALL_JOB | {"output.traces": None, "time.steps": 60, "time.dt": 0.0005, "source.frequency": 40}
JOB |= {
    "grid.shape": "23 1 18",
    "source.position": "100 0 60",
    "receivers.line": "30 0 30 200 0 50 3",
    "boundary.absorbing": 5,
}
VOLUME = {
    "grid.shape": "14 7 11",
    "source.position": "60 30 50",
    "receivers.line": "30 10 30 100 50 50 3",
    "boundary.absorbing": 3,
}
TILTED = ROUGH | {"time.dt": 0.0005, "model.q": 50}
CASES = {
    "constant": {},
    "staggered": TILTED | VOLUME | {"boundary.free_surface": True, "solver.order": 4},
    "collocated": TILTED | {"solver.scheme": "collocated", "boundary.free_surface": True},
    "averaged": TILTED | {"solver.scheme": "collocated", "solver.spacing": 12},
    "geophones": TILTED | {"receivers.component": "vz"},
}
RANGES = {
    "vp": (1600, 2900),
    "density": (1500, 2400),
    "epsilon": (0, 0.3),
    "operator_eta": (0.1, 0.6),
    "tilt": (-60, 60),
}


@pytest.fixture(params=["emulated", "cuda", "hip"])
def gpu(request):
    return open_gpu(request.param)


def solvers(gpu, case):
    """One for the GPU's arrays, one for the host's, and new values for both."""
    ours, theirs = (ttiwave.Solver(JOB | CASES[case] | gpu.keys) for _ in range(2))
    random, shape = np.random.default_rng(1), ours.get("vp").shape
    return ours, theirs, {name: random.uniform(*limits, shape).astype("f4") for name, limits in RANGES.items()}


@pytest.mark.parametrize("case", CASES)
def test_an_iteration_on_the_gpu_is_that_of_the_host(gpu, case):
    ours, theirs, values = solvers(gpu, case)
    for names in (["vp"], [*RANGES, "wavelet"]):
        values["wavelet"] = 2 * theirs.get("wavelet")
        theirs.update(**{name: values[name] for name in names})
        ours.update(**{name: gpu.put(values[name]) for name in names})
        assert ours.summary.dt_limit == pytest.approx(theirs.summary.dt_limit, rel=1e-5)
        expected = theirs.model()
        (traces,) = ours.model_and_keep([0], names, out=[gpu.put(np.zeros(expected.shape))])
        assert error(gpu.get(traces), expected) < 1e-5
        gradients = theirs.adjoint(0, expected, names)
        for name, total in ours.adjoint(0, traces, out={name: gpu.put(gradients[name]) for name in names}).items():
            assert error(gpu.get(total), 2 * gradients[name]) < 1e-4, name

    assert error(ours.get("tilt"), values["tilt"]) < 1e-6
    assert error(gpu.get(ours.get("vp", out=gpu.put(0 * values["vp"]))), values["vp"]) < 1e-6
    # These need the model on the host again.
    assert error(ours.born(density=gpu.put(values["vp"])), theirs.born(density=values["vp"])) < 1e-4
    for solver in (ours, theirs):
        solver.update(density=1800)
    assert error(ours.model(), theirs.model()) < 1e-5


def test_neither_the_model_nor_its_gradient_comes_to_the_host():
    gpu = Emulated()
    solver = ttiwave.Solver(JOB | gpu.keys | {"grid.shape": "60 1 40", "time.steps": 20})
    vp, traces, gradient = (gpu.put(np.full(shape, 2100, "f4")) for shape in ((60, 40), (3, 20), (60, 40)))
    gpu.longest_download()
    solver.update(vp=vp)
    solver.model_and_keep([0], out=[traces])
    solver.adjoint(0, traces, out={"vp": gradient})
    assert 0 < gpu.longest_download() < vp.view.nbytes / 8
    solver.get("vp")
    assert gpu.longest_download() == vp.view.nbytes


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("vp", 9000, "stable limit"),
        ("vp", -1, "above zero"),
        ("tilt", np.nan, "finite"),
        ("operator_eta", 1.5, "from 0 to 1"),
        ("epsilon", np.inf, "finite"),
    ],
)
def test_a_bad_value_on_the_gpu_changes_nothing(gpu, name, value, words):
    solver, _, values = solvers(gpu, "collocated")
    solver.update(vp=gpu.put(values["vp"]))
    expected = solver.model()
    values[name][5:14, 4:13] = value
    with pytest.raises(ttiwave.InputError, match=words):
        solver.update(density=gpu.put(values["density"]), **{name: gpu.put(values[name])})
    assert error(solver.model(), expected) < 1e-5


def test_a_density_in_the_wrong_unit_is_refused_on_the_gpu(gpu):
    solver, _, values = solvers(gpu, "collocated")
    with pytest.raises(ttiwave.InputError, match="g/cm3"):
        solver.update(density=gpu.put(values["density"] / 1000))


def test_a_wavefield_is_read_written_and_forced_on_the_gpu(gpu):
    ours, theirs, values = solvers(gpu, "staggered")
    ours.update(vp=gpu.put(values["vp"]))
    theirs.update(vp=values["vp"])
    box, fields = np.random.default_rng(2).normal(size=(5, 4, 3)), []
    for solver, put in ((ours, gpu.put), (theirs, np.copy)):
        stepper = solver.begin()
        stepper.advance(3)
        stepper.write("previous_m", put(box), (-1, 2, 0))
        stepper.advance_with_source(put(box * 1e-4), box * 1e-4, (2, 1, 0))
        stepper.advance(4)
        fields.append([stepper.read(name, (-2, 0, 0), out=put(np.zeros((9, 7, 6), "f4"))) for name in ("p", "m")])
    assert error(np.array([gpu.get(field) for field in fields[0]]), np.array(fields[1])) < 1e-5


def test_an_array_in_the_wrong_place_is_refused():
    gpu = Emulated()
    solver, _, values = solvers(gpu, "constant")
    expected = solver.model()
    wrong = {
        "on device 1, and the solver on device 0": gpu.put(values["vp"], device=1),
        "in CUDA memory, and it is not": EmulatedArray(values["vp"]),
    }
    wrong |= {
        "in host memory, and it is not": gpu.put(values["vp"].T).view.T,
        "float32 or float64": gpu.put(values["vp"].astype("f2")),
    }
    for words, array in wrong.items():
        with pytest.raises(ttiwave.InputError, match=words):
            solver.update(vp=array)
    assert np.array_equal(solver.model(), expected)
    with pytest.raises(ttiwave.InputError, match="backend openmp cannot use"):
        ttiwave.Solver(JOB).update(vp=gpu.put(values["vp"]))


@pytest.mark.parametrize("backend", ["cuda"])
def test_pytorch_keeps_to_its_current_stream(backend):
    gpu = open_gpu(backend)
    torch, wrapper = gpu.torch, pytest.importorskip("ttiwave.torch")
    ours, theirs, values = solvers(gpu, "collocated")
    theirs.update(vp=values["vp"])
    expected = theirs.model()
    with torch.cuda.stream(torch.cuda.Stream()):
        vp = torch.zeros(values["vp"].shape, device="cuda")
        later = gpu.put(values["vp"])
        torch.cuda._sleep(200_000_000)  # A solver that did not wait would see zeros.
        vp = vp.add_(later).requires_grad_()
        (traces,) = wrapper.model(ours, vp=vp)
        (traces.square().sum() / 2).backward()
        assert traces.is_cuda and error(gpu.get(vp.grad), theirs.adjoint(0, expected)["vp"]) < 1e-4
