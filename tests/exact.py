"""The pressure from a line source in a uniform 2-D TTI medium, as a sum of plane waves with no grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass
class UniformRock:
    vp: float = 2000
    epsilon: float = 0.2
    delta: float = 0.1
    tilt: float = 45
    f: float = 0.85
    density: float = 1000

    def qp_waves(self, kx: Array, kz: Array) -> tuple[Array, Array]:
        """Each wavenumber's angular frequency, and the share of its energy that is in p."""
        epsilon, f, tilt = self.epsilon, self.f, np.radians(self.tilt)
        eta2 = 2 * (epsilon - self.delta) / (f + 2 * epsilon)
        whole, along = kx**2 + kz**2, (kx * np.sin(tilt) + kz * np.cos(tilt)) ** 2
        pp, mm = (1 + 2 * epsilon) * whole - (2 * epsilon + f * eta2) * along, (1 - f) * whole + f * eta2 * along
        spread = np.hypot((pp - mm) / 2, f * np.sqrt(eta2 * (1 - eta2)) * along)
        return self.vp * np.sqrt((pp + mm) / 2 + spread), (1 + (pp - mm) / 2 / spread) / 2

    def traces(self, offsets: Array, times: Array, frequency: float) -> Array:
        """[receiver, time] for offsets (x, z) from a Ricker source. They hold only the qP wave, and only once the
        source has ended, so keep receivers over three wavelengths away and stop before the slow wave arrives."""
        period = 1.5 * self.vp * np.sqrt(1 + 2 * self.epsilon) * times.max() + np.abs(offsets).max()
        step, peak = 2 * np.pi / period, 2 * np.pi * frequency
        axis = (np.arange(np.ceil(4 * peak / self.vp / step)) + 0.5) * step
        kx, kz = (k.ravel() for k in np.meshgrid(axis, np.concatenate([-axis, axis])))
        omega, share = self.qp_waves(kx, kz)
        spectrum = 4 * np.sqrt(np.pi) * omega**2 / peak**3 * np.exp(-((omega / peak) ** 2))
        amplitudes = 2 * self.density * self.vp**2 * share * spectrum / omega / period**2
        waves = amplitudes * np.cos(offsets @ np.array([kx, kz]))
        after = [waves @ np.sin(omega * (time - 1.5 / frequency)) * (time > 3 / frequency) for time in times]
        return np.array(after).T
