"""Lists what a release promises, a line for each thing. `python3 tests/interface.py` prints it, for a new release."""

import ast
import inspect
import os
import re
import subprocess
import sys
import tempfile

from support import BUILD, ROOT, as_json, ttiwave, write_job

KINDS = {bool: "boolean", int: "number", float: "number", str: "text"}


def symbols():
    names = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "libttiwave.so"], text=True).split()[2::3]
    return {f"symbol {name}" for name in names}


def keys():
    found = as_json("defaults")["keys"]
    return {f"key {key['name']} = {key['default']}" for key in found}


def flags():
    lines = set()
    for command in re.findall(r"^  (\w[-\w]*) ", ttiwave("--help").stdout, re.MULTILINE):
        usages = re.findall(r"^  (-.{23})", ttiwave(command, "--help").stdout, re.MULTILINE)
        lines |= {f"flag {command} {flag}" for usage in usages for flag in re.findall(r"--?[a-z]+", usage)}
    return lines


def fields(path, value):
    """A null stands for any kind, so it says only that the field is there."""
    yield path
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields(f"{path}.{name}", member)
    elif isinstance(value, list):
        for member in value:
            yield from fields(f"{path}[]", member)
    elif value is not None:
        yield f"{path} is {KINDS[type(value)]}"


def documents():
    """Writes in the current directory."""
    changes = {"output.traces": "out.sgy", "migration.data": "out.sgy", "output.image": "image.rsf", "time.steps": 40}
    job = write_job(changes | {"output.snapshots": "movie.rsf", "output.snapshot_interval": 0.01})
    small = ["-b", "openmp", "-d", 9, 9, 9, "-tn", 2]
    calls = [["check", job], ["run", job], ["migrate", job], ["bench", *small], ["compare", *small], ["defaults"]]
    calls += [
        ["verify", "openmp", "--quick"],
        ["convert", "out.sgy", "out.su"],
        ["plot", job, "-o", "job.png"],
        ["--version"],
    ]
    calls += [["info", name] for name in ("out.sgy", "image.rsf", "movie.rsf")]
    found = [(call[0], as_json(*call)) for call in calls]
    found += [
        ("backends", {"backends": [entry for entry in as_json("backends")["backends"] if entry["backend"] == "openmp"]})
    ]
    found += [("failure", as_json("run", "absent.ini", status=2))]
    return {f"json {line}" for name, document in found for line in fields(name, document)}


def torch_functions():
    """Empty functions with the same signatures, since PyTorch may be absent."""
    stubs = {}
    for node in ast.parse((ROOT / "python/ttiwave/torch.py").read_text()).body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            exec(f"from __future__ import annotations\ndef {node.name}({ast.unparse(node.args)}): pass", {}, stubs)
    return {f"torch.{name}": stub for name, stub in stubs.items() if inspect.isfunction(stub)}


def python_names():
    import ttiwave as package

    things = {name: getattr(package, name) for name in package.__all__}
    classes = {name: thing for name, thing in things.items() if inspect.isclass(thing)}
    for owner, kind in classes.items():
        things |= {f"{owner}.{name}": thing for name, thing in vars(kind).items() if not name.startswith("_")}
        things |= {f"{owner}.{name}": None for name in inspect.get_annotations(kind) if not name.startswith("_")}
    things |= torch_functions()
    lines = {f"python {name}" for name in things}
    for name, thing in things.items():
        if inspect.isclass(thing) and issubclass(thing, Exception):
            lines |= {f"python {name} extends {base.__name__}" for base in thing.__mro__[1:-2]}
        if inspect.isfunction(thing) or name in ("Solver", "Summary", "Records", "Shot"):
            for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
                where = f" at {place}" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
                lines.add(f"python {name} takes {parameter.name}{where}")
                if parameter.default is not parameter.empty:
                    default = getattr(parameter.default, "__name__", repr(parameter.default))
                    lines.add(f"python {name} takes {parameter.name} = {default}")
    return lines


PARTS = {"symbol": symbols, "key": keys, "flag": flags, "json": documents, "python": python_names}

if __name__ == "__main__":
    import conftest  # noqa: F401

    sys.path.insert(0, str(ROOT / "python"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print("\n".join(sorted(line for part in PARTS.values() for line in part())))
