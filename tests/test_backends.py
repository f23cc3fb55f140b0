"""Each backend's real kernels, and each fast path, against the reference."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import (
    BUILD,
    COMMAND,
    FLOAT32_BACKENDS,
    ROOT,
    ROUGH,
    as_json,
    error,
    model,
    refusal,
    require,
    ttiwave,
    unsanitized,
    write_job,
)
from ttiwave import Solver

EMULATOR = f"solver.plugin_path={BUILD / 'tests/emulator'}"
TILES = ["portable-8x32", "portable-10x25", "portable-16x16", "portable-16x4"]


PINNED, QUEUED = "host memory, and deferred writes", "wait, and deferred reads"
NEEDLESS = {"openmp": {PINNED, QUEUED}, "openacc": {PINNED, QUEUED}, "opencl": {PINNED}}


def verify(backend, *arguments, **options):
    report = as_json("verify", backend, *arguments, **options)
    lacking = {check["name"] for check in report["checks"] if check["status"] != "passed" or check["message"]}
    if backend in NEEDLESS:
        lacking = {name for name in lacking if not name.startswith("device arrays")}
    assert lacking - {"mark"} == NEEDLESS.get(backend, set())  # Profiler ranges need the CUDA toolkit's headers.
    return report


@pytest.mark.parametrize("backend", FLOAT32_BACKENDS)
def test_conformance(backend):
    require(backend)
    verify(backend)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "keys",
    [["isa=baseline"], *map(unsanitized, [["isa=avx2"], ["isa=avx512"], ["threads=5", "block_y=3", "block_z=16"]])],
)
def test_openmp_variants(keys):
    isa = keys[0].removeprefix("isa=")
    if isa.startswith("avx") and isa not in Path("/proc/cpuinfo").read_text():
        pytest.skip(f"this processor lacks {isa}")
    verify("openmp", *(f"backend.openmp.{key}" for key in keys))


@pytest.mark.parametrize("kernel", ["two-pass", *TILES])
@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_gpu_kernels(backend, kernel):
    require(backend)
    verify(backend, f"backend.{backend}.kernel={kernel}", f"backend.{backend}.planes=5")


@pytest.mark.thorough
@pytest.mark.parametrize("kernel", ["two-pass", "portable"])
def test_opencl_kernels(kernel):
    """A GPU takes the portable kernel through every check anyway, and a CPU takes a minute to compile all its forms."""
    require("opencl")
    verify(
        "opencl", f"backend.opencl.kernel={kernel}", "--quick" if kernel == "portable" else "backend.opencl.planes=5"
    )


@pytest.mark.thorough
@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("warp", "kernel", "quick"),
    [(32, "auto", ["--quick"]), (64, "auto", [])] + [(64, tile, ["--quick"]) for tile in TILES[1:]],
)
def test_the_portable_kernel_under_the_emulator(warp, kernel, quick):
    if not (BUILD / "tests/emulator/emulated.so").exists():
        pytest.skip("the emulator was not built")
    report = verify(
        "emulated", EMULATOR, f"backend.emulated.kernel={kernel}", *quick, env={"EMULATED_WARP_SIZE": str(warp)}
    )
    assert report["device"] == f"emulator, warps of {warp}"


@pytest.mark.unsanitized
@pytest.mark.parametrize("order", [10, 12, 14, 16])
@pytest.mark.parametrize("backend", ["emulated", "cuda", "hip"])
def test_high_orders_across_tiles_and_slabs(backend, order):
    if backend != "emulated":
        require(backend)
    elif not (BUILD / "tests/emulator/emulated.so").exists():
        pytest.skip("the emulator was not built")
    job = ROUGH | {"grid.shape": "19 35 41", "time.steps": 3, "time.start": "random", "boundary.absorbing": 0}
    job |= {"source.position": "90 170 30", "receivers.line": "0 0 5 180 340 400 60"}
    job |= {"solver.order": order, "boundary.free_surface": order != 14}
    keys = {"solver.backend": backend, "solver.plugin_path": BUILD / "tests/emulator", f"backend.{backend}.planes": 11}
    assert error(model(job | keys), model(job | {"solver.backend": "reference"})) < 1e-6


def races(*keys):
    require("opencl")
    if not shutil.which("oclgrind"):
        pytest.skip("there is no oclgrind")
    job = {"grid.shape": "3 27 26", "time.steps": 1, "time.start": "random", "boundary.absorbing": 0, "time.dt": "auto"}
    job |= {"boundary.free_surface": "yes", "source.position": "5 105 35", "receivers.line": "0 0 15 20 260 250 3"}
    line = ["oclgrind", "--data-races", "--max-errors", "3", COMMAND, "run", write_job(job), "--backend=opencl", *keys]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "Oclgrind" in done.stderr
    return [
        line
        for line in done.stderr.splitlines()
        if "race" in line.replace("traces", "") or "Invalid" in line or "divergence" in line
    ]


@pytest.mark.thorough
@pytest.mark.parametrize(
    "keys", [[], ["grid.shape=9 1 26"], ["backend.opencl.kernel=two-pass"]], ids=["tiled", "2-D", "two passes"]
)
def test_opencl_has_no_race_and_no_stray_access(keys):
    assert races(*keys) == []


@pytest.mark.thorough
def test_the_race_detector_notices_a_missing_barrier():
    require("opencl")
    ttiwave("check", write_job({"solver.backend": "opencl", "backend.opencl.dump_kernel": "k.cl"}))
    Path("k.cl").write_text(Path("k.cl").read_text().replace("        ttiw_barrier();", "", 1))
    assert races("backend.opencl.kernel_file=k.cl", "grid.shape=3 1 26")


@pytest.mark.thorough
def test_an_opencl_kernel_can_be_dumped_edited_and_run():
    require("opencl")
    job = {"solver.backend": "opencl", "backend.opencl.dump_kernel": "k.cl"}
    plain = model(job)
    assert "took a program from the cache" in ttiwave("run", "job.ini", "--verbose").stderr
    source = Path("k.cl").read_text()
    assert source.count("+ item] = sample;") == 1
    Path("k.cl").write_text("#include <gain.h>\n" + source.replace("+ item] = sample;", "+ item] = GAIN * sample;"))
    job |= {"backend.opencl.dump_kernel": None, "backend.opencl.build_options": f"-I {Path.cwd()}"}
    for gain in (3, 4):
        Path("gain.h").write_text(f"#define GAIN {gain}\n")
        assert error(model(job | {"backend.opencl.kernel_file": "k.cl"}), gain * plain) < 1e-7
    Path("k.cl").write_text(source + "\nmisspelt_type x;\n")
    assert "misspelt_type" in refusal("run", "job.ini")


@pytest.mark.parametrize("backend", FLOAT32_BACKENDS)
@pytest.mark.parametrize("seed", range(11))
def test_random_shapes(backend, seed):
    require(backend)
    random = np.random.default_rng(seed)
    lengths = [[1, 2, 3, 7, 13, 31], [1, 2, 5, 16, 18, 24, 26, 37], [2, 7, 15, 17, 23, 25, 55, 57]]
    shape = np.array([random.choice(choices) for choices in lengths])
    far = 10.0 * (shape - 1)
    job = ROUGH | {"grid.shape": shape, "time.steps": 30, "source.frequency": 80, "grid.position_unit": "m"}
    job |= {"solver.order": random.choice([2, 4, 6, 8, 8, 8, 12, 16]), "boundary.absorbing": random.choice([0, 0, 3])}
    job |= {"boundary.free_surface": random.choice(["yes", "no"]), "source.position": far * random.uniform(0.2, 1, 3)}
    job |= {"receivers.line": [0, 0, 0, *far, 9], "model.q": 50}
    job |= {"solver.scheme": "collocated", "solver.order": 8, "time.dt": 0.0005} if seed >= 8 else {}
    assert error(model(job | {"solver.backend": backend}), model(job | {"solver.backend": "reference"})) < 1e-5


@pytest.mark.unsanitized
@pytest.mark.parametrize("backend", ["reference", *FLOAT32_BACKENDS])
def test_batching_and_shot_order_change_no_bit(backend):
    require(backend)
    job = {
        "solver.backend": backend,
        "solver.adaptive": "no",
        "source.position": None,
        "source.line": "50 0 20 350 0 90 5",
    }
    alone = model(job | {"solver.batch": 1})
    assert np.array_equal(model(job | {"solver.batch": 3}), alone)
    assert np.array_equal(model(job | {"source.shots": 4}), alone[3])


@pytest.mark.parametrize("scheme", ["staggered", "collocated"])
@pytest.mark.parametrize("backend", ["openmp", "cuda", "hip", "opencl"])
def test_every_variant_gives_the_same_bits(backend, scheme):
    require(backend)
    job = ROUGH | {"grid.shape": "9 60 70", "time.steps": 8, "time.start": "random", "boundary.absorbing": 0}
    job |= {"solver.backend": backend, "source.position": "20 20 20", "receivers.line": "0 0 0 80 590 690 30"}
    job |= {"solver.scheme": scheme}
    variants = [{"kernel": "auto"}] + [{"kernel": tile, "planes": 2 + k} for k, tile in enumerate(TILES)]
    if backend == "opencl":
        variants = [{"kernel": TILES[0], "planes": planes} for planes in (9, 2)]
    if scheme == "staggered":  # Two passes also record with another kernel.
        variants.append({"kernel": "two-pass"})
    if backend == "openmp":
        variants = [{"threads": 1}, {"threads": 5, "block_y": 3, "block_z": 16}, {"block_y": 17, "block_z": 48}]
    first, *others = (model(job | {f"backend.{backend}.{k}": v for k, v in keys.items()}) for keys in variants)
    assert first.any() and all(np.array_equal(other, first) for other in others)


@pytest.mark.parametrize("scheme", ["staggered", "collocated"])
@pytest.mark.parametrize("varying", [["vp"], ["vp", "density", "epsilon"], ["vp", "density", "epsilon", "tilt"]])
def test_rock_that_repeats_along_x_changes_no_bit(scheme, varying):
    """The Hopper kernel keeps such coefficients from plane to plane. Lone nodes then interrupt the repeats."""
    require("cuda")
    random, shape = np.random.default_rng(0), (90, 75, 100)
    usual = {"vp": 2000, "density": 2000, "epsilon": 0.1, "tilt": 30}
    first, second = {}, {}
    for name in varying:
        first[name] = np.repeat(random.uniform(0.9, 1, (1, *shape[1:])) * usual[name], shape[0], axis=0)
        second[name] = first[name].copy()
        second[name][tuple(random.integers(shape, size=(40, 3)).T)] *= 0.8
    job = {"grid.spacing": 10, "time.steps": 150, "time.dt": 0.001, "time.start": "random", "solver.scheme": scheme}
    job |= {"source.position": "450 370 500", "source.frequency": 25, "receivers.line": "0 0 0 890 740 990 40"}
    job |= {"boundary.absorbing": 11, "solver.backend": "cuda"} | {f"model.{k}": v for k, v in first.items()}

    def traces(kernel, keys):
        with Solver(job | keys | {"backend.cuda.kernel": kernel}) as solver:
            before = solver.model()
            solver.update(**second)
            return before, solver.model()

    for keys in ({}, {"time.start": None, "source.position": "290 210 330"}):
        expected = traces("portable", keys)
        assert not np.array_equal(*expected) and np.array_equal(traces("auto", keys), expected)


@pytest.mark.parametrize("backend", ["openmp", "cuda", "hip", "opencl"])
def test_tuning_changes_no_bit_and_survives_any_cache(backend, tmp_path, monkeypatch):
    require(backend)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    job = ROUGH | {"grid.shape": "5 60 20", "time.steps": 8, "time.start": "random", "boundary.absorbing": 0}
    job |= {"solver.backend": backend, "source.position": "20 20 20", "receivers.line": "0 0 0 40 590 190 30"}
    job |= {"backend.opencl.kernel": "portable-8x32"} if backend == "opencl" else {}
    untuned = model(job)

    def log(*keys):
        lines = ttiwave("run", "job.ini", "--verbose", *keys).stderr
        assert np.array_equal(np.load("out.npy"), untuned)
        return lines

    assert "tried" not in log()
    tuned = log(f"backend.{backend}.tune=yes")
    choice = next(line for line in tuned.splitlines() if "stepping with" in line)
    assert tuned.count("tried") > 1 and choice in log()
    entries = list((tmp_path / "cache/ttiwave").iterdir())
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-3] + b"???")
    log()
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("a file, where a directory is wanted")
    log(f"backend.{backend}.tune=yes")


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "medium",
    [
        {},
        {"solver.order": 2},
        {"solver.order": 16, "model.epsilon": 0.4, "model.delta": 0.1, "model.tilt": 50},
        {"model.vp": "layers 1500 300 5000 500 2000", "model.density": "layers 1000 300 2700", "model.layer_dip": 20},
        {"model.vp": "layers 340 40 1500", "model.density": "layers 1.2 40 1000", "boundary.free_surface": "no"},
        {"source.delay": 0, "grid.spacing": "10 10 14"},
        ROUGH,
        {"solver.scheme": "collocated", "model.epsilon": 0.4, "model.delta": 0.1, "model.tilt": 50},
        ROUGH | {"solver.scheme": "collocated", "source.frequency": 8},
    ],
    ids=[
        "uniform",
        "order 2",
        "tilted",
        "fast layer",
        "air",
        "abrupt source",
        "rough",
        "collocated",
        "rough collocated",
    ],
)
def test_the_adaptive_box_leaves_the_traces_as_they_are(medium):
    job = {
        "grid.shape": "301 1 201",
        "time.dt": "auto",
        "time.steps": None,
        "time.duration": 0.9,
        "boundary.absorbing": 20,
    }
    job |= {"boundary.free_surface": "yes", "source.position": "1203 0 67", "receivers.line": "600 0 55 2400 0 55 19"}
    full = as_json("run", write_job(job | medium), "solver.adaptive=no")
    expected = np.load("out.npy")
    assert as_json("run", "job.ini")["node_steps"] < 0.9 * full["node_steps"]
    assert error(np.load("out.npy"), expected) < 2e-5


def test_constant_properties_take_no_memory():
    job = write_job({"grid.shape": "200 200 200", "boundary.absorbing": 0, "time.dt": "auto"})
    uniform = as_json("check", job)["device_bytes"] / 200**3
    assert 16 < uniform < 19
    assert (
        48
        < as_json("check", job, *(f"{key}={value}" for key, value in ROUGH.items()), "model.q=random 20 90")[
            "device_bytes"
        ]
        / 200**3
        < 52
    )


@pytest.mark.thorough
@pytest.mark.parametrize("backend", ["openacc", "cuda"])
def test_a_shipped_plugin_can_be_copied_and_built_under_another_name(backend):
    if not (BUILD / f"plugins/{backend}.so").exists() or "ASAN_OPTIONS" in os.environ:
        pytest.skip(f"{backend} is not in this build, or this build is sanitized")
    for folder in ("common", backend):
        shutil.copytree(ROOT / "plugins" / folder, "mine", dirs_exist_ok=True)
    subprocess.run([ROOT / "tools/build-plugin", "mine"], check=True)
    listed = {entry["backend"]: entry for entry in as_json("backends", "solver.plugin_path=mine")["backends"]}
    assert listed["mine"]["problem"] == listed[backend]["problem"]
    if listed[backend]["usable"]:
        rows = as_json("compare", "-d", 20, 20, 20, "-tn", 2, "-b", f"mine,{backend}", "solver.plugin_path=mine")[
            "results"
        ]
        assert {row["backend"]: row["status"] for row in rows} == {"mine": "ok", backend: "ok"}
