"""The rows that the benchmarks measure, and their tables in docs/benchmarks.md."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


class Row(NamedTuple):
    workload: str
    ours: str
    beside: str = ""
    result: str = ""
    target: str = ""


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{figure(seconds * scale)} {unit}"


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def verdict(target, met):
    return f"{target}: {'met' if met else '**missed**'}"


def table(rows, with_targets=True):
    header = ["Workload", "Ours", "Beside", "Result", "Target"][: None if with_targets else -1]
    lines = [f"| {' | '.join(row[: len(header)])} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn"))
    processor = model[1] if model else platform.machine()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {packages}."


def write(section, rows):
    """The docs give the figures. The targets are shown only by a run of the benchmarks."""
    replace(PAGE, section, f"{table(rows, with_targets=False)}\n\n{machine()}")


def replace(page, section, text):
    start, end = f"<!-- {section} -->\n", f"<!-- /{section} -->"
    before, rest = page.read_text(encoding="utf-8").split(start)
    _, after = rest.split(end)
    page.write_text(f"{before}{start}{text}\n{end}{after}", encoding="utf-8")
