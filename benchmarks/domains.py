"""What cutting the standard benchmark into domains costs, against one process in the same run.

    python3 benchmarks/domains.py build/ttiwave openmp rate      # two ranks of one thread, against one of two
    python3 benchmarks/domains.py build/ttiwave openmp memory    # the largest rank's peak on the host
    python3 benchmarks/domains.py build/ttiwave cuda halo        # two ranks on one device, against one

MPIRUN, if it is set, is the launcher and its flags.
"""

from __future__ import annotations

import json
import os
import shlex
import statistics
import subprocess
import sys

from jobs import Result

PAIRS = 5
PEAK = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
PEAK += "sys.stdout.write(f'{1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss} ')"


def launch(ranks: int, *line: object) -> str:
    launcher = [*shlex.split(os.environ.get("MPIRUN", "mpirun")), "-n", str(ranks)] if ranks > 1 else []
    return subprocess.run([*launcher, *map(str, line)], stdout=subprocess.PIPE, text=True, check=True).stdout


def bench(line: list[str], ranks: int, *arguments: object) -> Result:
    result: Result = json.loads(launch(ranks, *line, "--json", *arguments))
    return result


def rate(line: list[str]) -> None:
    threads = [[f"backend.openmp.threads={count}", "-tn", "10"] if "openmp" in line else [] for count in (2, 1)]
    pairs = [[bench(line, k + 1, *threads[k])["gpts_per_s"] for k in range(2)] for _ in range(PAIRS)]
    ratios = sorted(two / one for one, two in pairs)
    one, two = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    print(f"one rank {one:.3g} GPts/s, two {two:.3g}:", end=" ")
    print(f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")


def memory(line: list[str]) -> None:
    whole = 0
    for ranks in (1, 2, 3, 4):
        peak = max(map(int, launch(ranks, sys.executable, "-c", PEAK, *line, "-tn", "1").split()))
        whole = whole or peak
        planes = -(-412 // ranks) + 7 * min(ranks - 1, 2)
        print(f"{ranks}: {peak / 1e9:.3g} GB, {peak / whole:.3f} of one rank's; share and halo are {planes / 412:.3f}")


def halo(line: list[str]) -> None:
    for shape in ((412, 423, 476), (2400, 423, 476)):
        one, two = (bench(line, ranks, "-d", *shape, "-tn", 50, "--repeats", 3) for ranks in (1, 2))
        print(f"{shape} on {one['device']}, {56e-6 * shape[1] * shape[2]:.3g} MB each way:", end=" ")
        print(
            f"a step takes {20 * one['seconds']:.3g} ms on one rank, and {20 * two['seconds']:.3g} ms on two,", end=" "
        )
        print(f"with {20 * two['exchange_seconds']:.3g} ms in MPI")


def main() -> None:
    studies = {study.__name__: study for study in (rate, memory, halo)}
    match sys.argv[1:]:
        case [command, backend, name] if name in studies:
            studies[name]([command, "bench", "-q", "-b", backend])
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
