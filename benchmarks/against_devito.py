"""Times the OpenMP backend and Devito in turn, on the same operator and the benchmark's rock. It needs Devito.

    python3 benchmarks/against_devito.py build/ttiwave [NX NY NZ]

Devito is given the operator in three forms, tunes its blocks for each, and is credited with the fastest. Its compiling
and tuning are not timed. OMP_NUM_THREADS sets the threads of both.
"""

from __future__ import annotations

import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import devito
import numpy as np
from jobs import RANGES, Solver
from numpy.typing import NDArray

ORDER, SPACING, DT, STEPS, PAIRS = 8, 10.0, 5e-4, 12, 3
Store = Callable[[str, Any], Any]  # Puts values on the grid under a name, and returns Devito's symbol for them.
Rock = dict[str, Any]
Vector = NDArray[Any]  # Of three symbolic expressions.
Flux = Callable[[Vector, Vector], tuple[Vector, Vector]]  # From the gradients of p and m.


def flux_by_rotation(rock: Rock, store: Store) -> Flux:
    """As the equations are published: scaled in the frame of the symmetry axis."""
    b, f, epsilon, eta, tilt, azimuth = (
        store(key, rock[key]) for key in ("b", "f", "epsilon", "eta", "tilt", "azimuth")
    )
    cos, sin = devito.cos, devito.sin
    about_y = np.array([[cos(tilt), 0, -sin(tilt)], [0, 1, 0], [sin(tilt), 0, cos(tilt)]])
    turn = about_y @ np.array([[cos(azimuth), sin(azimuth), 0], [-sin(azimuth), cos(azimuth), 0], [0, 0, 1]])
    of_p = np.array([b * (1 + 2 * epsilon)] * 2 + [b * (1 - f * eta**2)])
    of_m = np.array([b * (1 - f)] * 2 + [b * (1 - f + f * eta**2)])
    mixed = np.array([0, 0, b * f * eta * devito.sqrt(1 - eta**2)])
    return lambda p, m: (
        turn.T @ (of_p * (turn @ p) + mixed * (turn @ m)),
        turn.T @ (of_m * (turn @ m) + mixed * (turn @ p)),
    )


def flux_by_axis(rock: Rock, store: Store) -> Flux:
    """With ttiwave's own coefficients, which plugins/common/physics.h derives."""
    b, f, eta, tilt, azimuth = (rock[key] for key in ("b", "f", "eta", "tilt", "azimuth"))
    stiff = f + 2 * rock["epsilon"]
    direction = {"x": np.sin(tilt) * np.cos(azimuth), "y": np.sin(tilt) * np.sin(azimuth), "z": np.cos(tilt)}
    axis = np.array([store(f"axis_{name}", n * np.sqrt(b * stiff)) for name, n in direction.items()])
    shear = store("shear", b * (1 - f))
    mix_p, mix_m = store("mix_p", np.sqrt((1 - eta**2) * f / stiff)), store("mix_m", eta * np.sqrt(f / stiff))

    def flux(p: Vector, m: Vector) -> tuple[Vector, Vector]:
        mixed = mix_p * axis.dot(p) + mix_m * axis.dot(m)
        return p * (shear + axis.dot(axis)) + axis * (mix_p * mixed - axis.dot(p)), m * shear + axis * (mix_m * mixed)

    return flux


FORMS = {"rotation": (flux_by_rotation, False), "axis": (flux_by_axis, False), "stored fluxes": (flux_by_axis, True)}


def random_rock(shape: tuple[int, ...], random: np.random.Generator) -> Rock:
    rock: Rock = {key: random.uniform(*limits, shape).astype(np.float32) for key, limits in RANGES.items()}
    rock["eta"] = np.sqrt(2 * (rock["epsilon"] - rock.pop("delta")) / (rock["f"] + 2 * rock["epsilon"]))
    return rock | {"b": 1 / rock.pop("density")} | {key: np.radians(rock[key]) for key in ("tilt", "azimuth")}


def prepare(shape: tuple[int, ...], form: str) -> Callable[[], float]:
    """Returns a function that steps with Devito, and gives its rate in GPts/s."""
    grid, random = devito.Grid(shape, extent=[SPACING * (n - 1) for n in shape]), np.random.default_rng(0)

    def store(name: str, values: Any) -> Any:
        symbol = devito.Function(name=name, grid=grid, space_order=ORDER)
        symbol.data[:] = values
        return symbol

    def difference(values: Any, along: Any, half_cells: int) -> Any:
        return devito.Derivative(values, along, fd_order=ORDER, x0={along: along + half_cells * along.spacing / 2})

    rock, (make_flux, stores_fluxes) = random_rock(shape, random), FORMS[form]
    fields = [
        devito.TimeFunction(name=name, grid=grid, space_order=ORDER, time_order=2, save=devito.Buffer(2))
        for name in ("p", "m")
    ]
    fluxes = make_flux(rock, store)(*(np.array([difference(u, d, 1) for d in grid.dimensions]) for u in fields))
    scale, w = store("scale", (DT * rock["vp"]) ** 2 / rock["b"]), store("w", DT * rock["damping"])
    first_pass: list[Any] = []
    second_pass = []
    for u, flux in zip(fields, fluxes, strict=True):
        u.data[:] = random.uniform(-1, 1, shape)
        if stores_fluxes:
            kept = [store(f"flux_{u.name}{d.name}", 0) for d in grid.dimensions]
            first_pass += map(devito.Eq, kept, flux)
            flux = np.array(kept)
        divergence = sum(difference(part, d, -1) for part, d in zip(flux, grid.dimensions, strict=True))
        second_pass.append(devito.Eq(u.forward, u + (1 - w) * (u - u.backward) + scale * divergence))
    operator = devito.Operator(first_pass + second_pass, subs=grid.spacing_map)

    def gpts_per_s() -> float:
        timings = operator.apply(time_m=0, time_M=STEPS - 1, autotune=("basic", "preemptive")).values()
        if not np.isfinite(fields[0].data).all():
            sys.exit("Devito's wavefield is not finite")
        # A section with no loop over time is set-up, such as the sines of the angles.
        stepping = [section.time for section in timings if max(map(len, section.itershapes)) > len(shape)]
        return 1e-9 * int(np.prod(shape)) * STEPS / float(sum(stepping))

    return gpts_per_s


def main() -> None:
    if len(sys.argv) not in (2, 5):
        sys.exit(__doc__)
    shape = tuple(map(int, sys.argv[2:])) or (283, 359, 397)
    devito.configuration.update("language", "openmp")
    devito.configuration.update("profiling", "advanced")
    devito.configuration.update("log-level", "ERROR")
    rates = {form: prepare(shape, form)() for form in FORMS}
    print(", ".join(f"{form}: {rate:.3g}" for form, rate in rates.items()), "GPts/s", flush=True)
    devito.clear_cache()
    step_with_devito, solver = prepare(shape, max(rates, key=rates.__getitem__)), Solver(sys.argv[1], "openmp", Path())
    ratios = []
    for _ in range(PAIRS):
        peer, own = step_with_devito(), solver.call("bench", "-d", *map(str, shape))["gpts_per_s"]
        ratios.append(own / peer)
        print(f"ttiwave {own:.3g} GPts/s, Devito {peer:.3g}: {own / peer:.2f} x", flush=True)
    print(f"the median is {statistics.median(ratios):.2f} x")


if __name__ == "__main__":
    main()
