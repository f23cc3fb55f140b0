"""Lists what a release promises, a line for each thing. `python3 tests/interface.py` prints it, for a new release."""

import ast
import inspect
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support import BUILD, ROOT, as_json, compile_plugin, job_text, ttiwave, write_job

KINDS = {bool: "boolean", int: "number", float: "number", str: "text"}
# Whether these are null or empty depends on the machine, so only their names are promised.
UNCERTAIN = {"watts", "joules_per_step", "peak_gflops_per_s", "driver", "warnings"}
# The members of these are named after the user's keys and files.
NAMED_BY_USERS = {"overrides", "options", "sha256"}

SURVEY = {"grid.shape": "21 1 13", "grid.spacing": 20, "model.vp": 2000, "time.duration": 0.4}
SURVEY |= {"source.line": "100 0 30 300 0 30 2", "source.frequency": 10, "receivers.line": "0 0 30 400 0 30 6"}
SURVEY |= {"solver.backend": "openmp", "solver.threads": 1, "solver.accuracy": "20%", "output.traces": "records.sgy"}
SURVEY |= {"migration.data": "records.sgy", "output.gathers": "gathers.sgy", "gathers.line": "150 250 2"}
SURVEY |= {"inversion.data": "records.sgy", "inversion.frequencies": 10, "inversion.iterations": 1}
SURVEY |= {"output.model": "found.npy"}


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
    if path.rpartition(".")[2] in UNCERTAIN | NAMED_BY_USERS:
        return
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields(f"{path}.{name}", member)
    elif isinstance(value, list):
        for member in value:
            yield from fields(f"{path}[]", member)
    elif value is not None:
        yield f"{path} is {KINDS[type(value)]}"


def shot_documents():
    changes = {"output.traces": "out.sgy", "migration.data": "out.sgy", "output.image": "image.rsf", "time.steps": 40}
    job = write_job(changes | {"output.snapshots": "movie.rsf", "output.snapshot_interval": 0.01})
    calls = [["check", job], ["run", job], ["migrate", job], ["convert", "out.sgy", "out.su"]]
    calls += [["info", name] for name in ("out.sgy", "image.rsf", "movie.rsf")]
    calls += [["plot", job], ["plot", "out.sgy", "--minus", "out.su"]]

    # This job has an accuracy, and is long enough for its waves to reach the receivers.
    Path("survey.ini").write_text(job_text(base=SURVEY))
    records = ["source.file=records.sgy", "receivers.file=records.sgy", "output.traces=again.sgy"]
    calls += [[command, "survey.ini", *keys] for keys in ([], records) for command in ("check", "run")]
    calls += [
        ["invert", "survey.ini", "model.vp=2100"],
        ["plot", "found.iterations/misfit.csv"],
        ["plot", "records.sgy", "--map"],
    ]
    for by in ("angle", "offset"):
        calls += [["migrate", "survey.ini", f"gathers.by={by}"], ["info", "gathers.sgy"], ["plot", "gathers.sgy"]]
    for call in calls:
        yield call[0], as_json(*call, *(["-o", "picture.png"] if call[0] == "plot" else []))
    yield "check.warnings[]", as_json("check", job, "source.delay=-1")["warnings"][0]


def timing_documents():
    """The baseline's tolerance is as wide as it can be, so that the speed of the machine decides nothing."""
    small = ["-b", "openmp", "-d", 9, 9, 9, "-tn", 2]
    shot = ["compare", "survey.ini", "-b", "openmp:threads=1", "--repeats", 1, "time.duration=0.2"]
    baseline = ["--baseline", "saved.json", "--tolerance", 100]
    skipping = ["-b", "minimal", "--scheme", "collocated", "solver.plugin_path=broken"]
    calls = [["bench", *small], ["compare", *small, *skipping, "--save", "skipped.json"]]
    calls += [[*shot, "--save", "saved.json"], [*shot, *baseline], ["report", "saved.json", "skipped.json", *baseline]]
    for call in calls:
        yield call[0], as_json(*call)


def other_documents():
    for call in (["defaults"], ["--version"], ["new-plugin", "mine"], ["verify", "openmp", "--quick"]):
        yield call[0], as_json(*call)
    compile_plugin("broken/minimal.so", [("plan->level[state] ^= 1;", "plan->level[state] = 0;")], flags=["-O0"])
    yield "verify", as_json("verify", "minimal", "--quick", "solver.plugin_path=broken", status=1)
    listed = as_json("backends")
    yield "backends", listed | {"backends": [entry for entry in listed["backends"] if entry["backend"] == "openmp"]}
    yield "failure", as_json("run", "absent.ini", status=2)


def documents():
    """Writes in the current directory."""
    found = [*other_documents(), *shot_documents(), *timing_documents()]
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
