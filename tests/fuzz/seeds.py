"""Writes valid files of one kind into ./seeds, for a fuzzer to start from."""

import io
import re
import struct
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from support import ROOT, job_text, write_segy  # noqa: E402

VALUES = np.linspace(1500, 2500, 24).reshape(6, 4)


def job():
    yield from (path.read_bytes() for path in (ROOT / "examples").glob("*.ini"))
    yield job_text({"output.snapshots": "movie.rsf", "output.snapshot_interval": 0.1}).encode("utf-16")
    section = ""
    for line in (ROOT / "docs/defaults.ini").read_text().splitlines():  # Each key on its own.
        section = line if line.startswith("[") else section
        if setting := re.fullmatch(r"(?:; )?(\w+ = .*)", line):
            yield f"{section}\n{setting[1]}\n".encode()


def table():
    yield b"x,y,z,shot,amplitude,delay\n10,20,30,1,2,0.1\n50,60,70,2,1,0\n"
    yield b'\xef\xbb\xbfA title\r\n\r\n"Easting (km)";Northing [ft];Depth;FFID\r\n0,5;1,25;3;1\r\n'
    yield "x\tz\n1\t2\n# more\n3\t4\n".encode("utf-16")
    yield b"time (ms),amplitude\n0,0\n2,1\n4,-1\n6,0\n"
    yield b"0\n1\n-1\n0\n"
    yield b"2 4\nline name x z\n1 Well #2 10 20\n#2 B 30 40\n"


def sps():
    header = f"H00 SPS format version num.\n{'H201Factor to metre':32}0.3048;\n"
    places = [f"{east:9.1f}{20:10.1f}{-30:6.1f}" for east in (10, 50, 90)]
    points = [(kind, number, place) for kind in "SR" for number, place in enumerate(places)]
    new = "".join(f"{kind}{1:10.2f}{number:10.2f}  1G1{place:>45}\n" for kind, number, place in points)
    yield f"{header}{new}X{7:14}11{1:10}{0:10}1{1:5}{3:5}1{1:10}{0:10}{2:10}1\n".encode()
    old = "".join(f"{kind}{'A':16}{number:8}1G1{place:>43}\n" for kind, number, place in points)
    yield f"{old}X{7:10}11{'A':16}{0:8}1{1:4}{6:4}1{'A':16}{2:8}{0:8}1\n".encode()


def traces(name):
    volume = {(189, "i"): [1, 1, 2, 2, 3, 3], (193, "i"): [1, 2] * 3, (71, "h"): -10}
    volume |= {(181, "i"): [0, 0, 100, 100, 200, 200], (185, "i"): [0, 100] * 3}
    shots = {(9, "i"): [1, 1, 1, 2, 2, 2], (73, "i"): [100] * 3 + [300] * 3, (49, "i"): 10, (41, "i"): -20}
    shots |= {(81, "i"): range(0, 600, 100), (109, "h"): 8}
    extended = {"binary": {(3501, "B"): 2, (3505, "h"): 1, (3269, "i"): 4}, "text_headers": b"\x40" * 3200}
    for values, fields, options in [
        (VALUES, volume, {}),
        (VALUES, volume, {"order": "<"}),
        (VALUES, shots, {}),
        (VALUES[:1], {}, {"order": "<"}),
        (VALUES, shots, {"code": 1}),
        (VALUES, shots | {(9, "i"): [1, 2] * 3, (29, "h"): [11, 11, 12, 12, 2, 4]}, {}),
        (VALUES, volume | {(189, "i"): [3, 1, 2, 2, 3, 1], (193, "i"): [1, 2, 1, 2, 3, 3]}, {}),
        (VALUES, {(181, "i"): [0, 10, 20, 28, 34, 38], (185, "i"): [0, 0, 0, 6, 14, 23]}, {}),
        (VALUES, volume, {"code": 3} | extended),
    ]:
        write_segy(name, values, fields, **options)
        yield Path(name).read_bytes()


def rsf():
    data = b"\x0c\x0c\x04" + VALUES.astype("<f4").tobytes()
    yield b'n1=4 d1=0.01 o1=0 unit1="km" label1=Depth n2=6 d2=10 o2=5 data_format="native_float" in="stdin"\n' + data
    yield b"n1=4 n2=3 n3=2 n4=1 d3=5 o3=1 ttiwave_rotation=30 ttiwave_mirrored=1 data_format=xdr_int in=stdin\n" + data
    yield b"n1=24 d1=2 unit1=ms o1=-4 data_format=native_float in=stdin\n" + data
    Path("data").write_bytes(data[3:])
    yield b"n1=4 n2=3 d1=1 d2=1 data_format=native_double in=data\n"


def npy():
    for values in (
        VALUES,
        VALUES.T.astype(">f4"),
        VALUES.astype("i2").reshape(2, 3, 4),
        VALUES.ravel(),
        VALUES[None, None],
    ):
        file = io.BytesIO()
        np.save(file, values)
        yield file.getvalue()


def raw():
    values = np.linspace(1500, 2500, 72, dtype="<f4")
    yield values.tobytes()
    yield b"".join(struct.pack("<i", 24) + trace.tobytes() + struct.pack("<i", 24) for trace in values.reshape(12, 6))


def restart():
    yield b"ttiwave restart 1\ninput 0000000000000001 the grid\nbegin\non a GPU\ndone 0 00ff\ndone 3 12\ndon"


if __name__ == "__main__":
    kinds = {"job": job(), "table": table(), "segy": traces("seed.sgy"), "su": traces("seed.su")}
    kinds |= {"rsf": rsf(), "npy": npy(), "raw": raw(), "sps": sps(), "restart": restart()}
    kinds |= {"stack": [], "state": []}  # Their targets write the seeds.
    Path("seeds").mkdir(exist_ok=True)
    for index, seed in enumerate(kinds[sys.argv[1]]):
        Path(f"seeds/{index}").write_bytes(seed)
