"""Runs the benchmarks that are named, or all of them."""

import compileall
import platform
import sys
from importlib import import_module
from pathlib import Path

import psutil

from bench.environments import ROOT
from bench.report import print_table

sources = Path(__file__).parent.glob("[a-z]*.py")
known = sorted(path.stem for path in sources if "\ndef measure(" in path.read_text())
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"There is no benchmark {unknown.pop()}. There are: {', '.join(known)}.")

compileall.compile_dir(ROOT / "src", quiet=1)  # as an installed package is, and every peer
print(f"Python {platform.python_version()}, {psutil.cpu_count()} cores, {platform.platform()}")
for name in sys.argv[1:] or known:
    benchmark = import_module(f"bench.{name}")
    print(f"\n## {name}\n\n{benchmark.__doc__}\n", flush=True)
    print_table(benchmark.measure())
