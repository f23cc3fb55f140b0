"""Writes valid files for one target of commands.c into ./seeds, for a fuzzer to start from."""

import json
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
from test_compare import row  # noqa: E402
from test_plot import write_image_gathers  # noqa: E402


def results():
    saved = (HERE / "results.json").read_bytes()
    yield saved
    yield from saved.splitlines()
    old = {"version": "1.0.0", "machine": {"processor": "Xeon", "cores": 16, "system": "Linux"}}
    yield json.dumps(old | {"results": [row(), row("hip", 30, watts=600, peak_gflops_per_s=60000)]}).encode("utf-16")
    yield json.dumps(row(variant="kernel_file=" + "long/" * 30)).encode()


def gathers(name):
    for by, shape in (("angle", (2, 3, 4)), ("offset", (1, 3, 2)), ("offset", (3, 1, 2))):
        values = np.linspace(-1, 1, np.prod(shape)).reshape(shape)
        yield Path(write_image_gathers(name, values, by, 15)).read_bytes()


def misfits():
    yield b"total,band,frequency,misfit\n0,1,5,2\n1,1,5,0.5\n1,2,0,3e1\n2,2,0,1e-3\n"


if __name__ == "__main__":
    kinds = {"results": results(), "misfits": misfits(), "segy_gathers": gathers("seed.sgy")}
    kinds |= {"npy_gathers": gathers("seed.npy"), "rsf_gathers": gathers("seed.rsf")}
    Path("seeds").mkdir(exist_ok=True)
    for index, seed in enumerate(kinds[sys.argv[1]]):
        Path(f"seeds/{index}").write_bytes(seed)
