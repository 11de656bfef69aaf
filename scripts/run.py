"""Sets up a checkout, with nothing but Python, and runs it.

python3 scripts/run.py chat [OPTION…]    any `inkset` command: chat, serve, desktop, gallery…
python3 scripts/run.py check [OPTION…]   lint, type-check and test; the options are pytest's
python3 scripts/run.py bench [NAME…]     the benchmarks
python3 scripts/run.py faults [OPTION…]  the long fault run
python3 scripts/run.py fuzz [OPTION…]    the long fuzzing run
python3 scripts/run.py upgrade           pin the newest release of each library
"""

import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
PINS = "constraints.txt"
EVERYTHING = ("--all-extras", "--group=dev")
MODULES = {"bench": "bench", "faults": "tests.faults", "fuzz": "tests.fuzz"}


def run(*command: object, cwd: Path | None = ROOT) -> None:
    if status := subprocess.call([str(word) for word in command], cwd=cwd):
        sys.exit(status)


def uv(*command: object) -> None:
    """It is installed in `.tools` if need be."""
    tools = ROOT / ".tools" / PROGRAMS
    if not shutil.which("uv", path=tools):
        print("Installing Inkset in .venv. This takes a minute, once.", file=sys.stderr)
        venv.create(tools.parent, with_pip=True)
        run(tools / "python", "-m", "pip", "install", "-q", "--disable-pip-version-check", "uv")
    run(tools / "uv", "-q", *command)


def install(*selection: str) -> Path:
    """Bring `.venv` to the pinned releases, so that a checkout does tomorrow what it did today."""
    environment = ROOT / ".venv"
    home = environment / "checkout"  # an environment that was moved or copied names its old place
    if not (home.exists() and home.read_text(encoding="utf-8") == str(ROOT)):
        uv("venv", "--clear", "--python", sys.executable, environment)
        home.write_text(str(ROOT), encoding="utf-8")
    # What is installed already needs no network.
    installed = environment / f"installed{''.join(selection)}"
    wanted = b"".join((ROOT / name).read_bytes() for name in (PINS, "pyproject.toml"))
    if not (installed.exists() and installed.read_bytes() == wanted):
        project = ("-e", ".", "-r", "pyproject.toml", "-c", PINS, *selection)
        uv("pip", "install", "--compile-bytecode", "--python", environment, *project)
        installed.write_bytes(wanted)
    return environment / PROGRAMS


def upgrade() -> None:
    plain = ("--universal", "--python-version=3.11", "--no-annotate")
    header = "--custom-compile-command=python3 scripts/run.py upgrade"
    uv("pip", "compile", "pyproject.toml", *EVERYTHING, "--upgrade", *plain, header, "-o", PINS)


def check(options: list[str]) -> None:
    programs = install(*EVERYTHING)
    run(programs / "ruff", "check")
    run(programs / "ruff", "format", "--check")
    run(programs / "mypy")
    run(programs / "lint-imports", "--no-cache")
    if npm := shutil.which("npm"):
        for folder in (ROOT, ROOT / "tests" / "node"):
            run(npm, "install", "--silent", "--no-audit", "--no-fund", cwd=folder)
        run(npm, "run", "--silent", "lint")
    elif os.environ.get("CI") == "true":
        sys.exit("npm is not installed.")
    else:
        print("npm is not installed, so the page's JavaScript is not linted.")
    run(programs / "python", "-m", "pytest", "-n", "auto", "--dist", "worksteal", *options)


def main(command: str = "--help", *options: str) -> None:
    if command in ("-h", "--help"):
        print(__doc__)
    elif command == "check":
        check(list(options))
    elif command == "upgrade":
        upgrade()
    elif command in MODULES:
        run(install(*EVERYTHING) / "python", "-m", MODULES[command], *options)
    else:
        extras = ["local", "mcp", *["desktop"] * (command == "desktop")]
        programs = install(*(f"--extra={name}" for name in extras))
        inkset = [str(programs / "inkset"), command, *options]
        if os.name != "nt":
            os.execv(inkset[0], inkset)
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the child
        run(*inkset, cwd=None)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Inkset needs Python 3.11 or later.")
    main(*sys.argv[1:])
