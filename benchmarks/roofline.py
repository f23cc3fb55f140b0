"""Draws a roofline for the order-8 step, as SVG on standard output.

python3 benchmarks/roofline.py DEVICE GB_PER_S GFLOP_PER_S NAME=GPTS_PER_S:BYTES_A_NODE...
"""

from __future__ import annotations

import math
import sys
from xml.sax.saxutils import escape

FLOPS_A_NODE = 191
LEFT, TOP, WIDTH, HEIGHT = 80, 40, 600, 340
INTENSITIES = (1, 2, 4, 8, 16, 32)


def main() -> None:
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    bandwidth, peak = float(sys.argv[2]), float(sys.argv[3])
    points = {
        name: [float(part) for part in text.split(":")] for name, text in (word.split("=") for word in sys.argv[4:])
    }
    lowest = 10 ** math.floor(math.log10(FLOPS_A_NODE * min(rate for rate, _ in points.values())))
    decades = math.ceil(math.log10(peak / lowest))

    def place(intensity: float, gflops: float) -> tuple[float, float]:
        across, up = math.log(intensity, INTENSITIES[-1]), math.log10(gflops / lowest) / decades
        return round(LEFT + WIDTH * across, 1), round(TOP + HEIGHT * (1 - up), 1)

    def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> None:
        print(f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{more}>{escape(words)}</text>')

    print('<svg xmlns="http://www.w3.org/2000/svg" width="710" height="435" font-family="sans-serif" font-size="13">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(f'<rect x="{LEFT}" y="{TOP}" width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="#222"/>')
    text(LEFT, TOP - 14, f"{sys.argv[1]}: {bandwidth:g} GB/s and {peak:g} GFlop/s", "start")
    for intensity in INTENSITIES:
        text(place(intensity, lowest)[0], TOP + HEIGHT + 18, str(intensity))
    for gflops in (lowest * step * 10**decade for decade in range(decades) for step in (1, 2, 5)):
        text(LEFT - 8, place(1, gflops)[1] + 4, f"{gflops:g}", "end")
    text(LEFT + WIDTH / 2, TOP + HEIGHT + 42, "flops per byte of device memory")
    text(-TOP - HEIGHT / 2, 18, "GFlop/s", more=' transform="rotate(-90)"')
    corners = [place(1, bandwidth), place(peak / bandwidth, peak), place(INTENSITIES[-1], peak)]
    print(f'<polyline points="{" ".join(f"{x},{y}" for x, y in corners)}" fill="none" stroke="#222" stroke-width="2"/>')
    for name, (rate, traffic) in points.items():
        x, y = place(FLOPS_A_NODE / traffic, FLOPS_A_NODE * rate)
        print(f'<circle cx="{x}" cy="{y}" r="4.5" fill="#2e5c98"/>')
        text(x + 9, y + 10, name, "start")
    print("</svg>")


if __name__ == "__main__":
    main()
