"""Sphinx's settings, and the reference pages' generated parts. tools/build-manual runs it."""

from __future__ import annotations

import itertools
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import ttiwave

HEADERS = Path(__file__).resolve().parent.parent / "include/ttiwave"
BUILD = Path(os.environ["TTIWAVE_LIBRARY"]).parent

project = html_title = "ttiwave"
root_doc = "contents"
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc"]
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = False
toc_object_entries_show_parents = "hide"
breathe_default_project = "ttiwave"
breathe_projects = {"ttiwave": str(BUILD / "doxygen/xml")}
breathe_domain_by_extension = {"h": "c"}


def code(text: str) -> str:
    return f"```text\n{text.rstrip()}\n```\n"


def keys() -> str:
    lines = []
    for section, members in itertools.groupby(ttiwave.keys().values(), lambda key: key.name.partition(".")[0]):
        lines += [f"\n## [{section}]\n", "| Key | Default | Meaning |", "|---|---|---|"]
        for key in members:
            meaning = re.sub(r"([|*_<])", r"\\\1", key.meaning[0].upper() + key.meaning[1:])
            example = f" For example, `{key.example}`." if key.example and not key.default else ""
            default = f"`{key.default}`" if key.default else ""
            lines.append(f"| `{key.name.partition('.')[2]}` | {default} | {meaning}.{example} |")
    return "\n".join(lines)


def command() -> str:
    def usage(*words: str) -> str:
        return subprocess.check_output([BUILD / "ttiwave", *words, "--help"], text=True)

    names = re.findall(r"^  ([a-z-]+) ", usage(), re.MULTILINE)
    return code(usage()) + "".join(f"\n## {name}\n\n{code(usage(name))}" for name in names)


def header(name: str) -> str:
    """Doxygen leaves out the header's opening comment, which has its conventions."""
    opening = (HEADERS / name).read_text().partition("*/")[0].removeprefix("/*\n")
    return re.sub(r"^ \* ?", "", opening, flags=re.MULTILINE) + f"\n```{{doxygenfile}} {name}\n```\n"


def package() -> str:
    modules = (
        ".. automodule:: ttiwave\n   :members:\n   :undoc-members:\n\n.. automodule:: ttiwave.torch\n   :members:\n"
    )
    return f"```{{eval-rst}}\n{modules}```\n"


def add_generated_part(_: Any, page: str, source: list[str]) -> None:
    parts = {
        "reference/keys": keys,
        "reference/command": command,
        "reference/c-api": lambda: header("ttiwave.h") + "\n## ttiwave/mpi.h\n\n" + header("mpi.h"),
        "reference/plugin-api": lambda: header("plugin.h"),
        "reference/python-api": package,
    }
    if page in parts:
        source[0] += "\n" + parts[page]()


def setup(app: Any) -> None:
    app.connect("source-read", add_generated_part)
