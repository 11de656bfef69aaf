"""Installs each peer where it can't disturb Inkset's own dependencies, once."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
_FOLDER = ROOT / "bench" / ".environments"


def python_with(name: str, *requirements: str) -> Path:
    """The interpreter of an environment with these packages, on the Python that runs Inkset."""
    folder = _FOLDER / name
    python = folder / "bin" / "python"
    uv = shutil.which("uv", path=f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    _install(
        folder,
        requirements,
        [uv, "venv", "-q", "--allow-existing", "--python", sys.executable, folder],
        [uv, "pip", "install", "-q", "--compile-bytecode", "--python", python, *requirements],
    )
    return python


def node_with(name: str, *packages: str) -> Path:
    """A folder whose `node_modules` has these packages."""
    folder = _FOLDER / name
    _install(folder, packages, ["npm", "install", "--silent", "--prefix", folder, *packages])
    return folder


def _install(folder: Path, wanted: tuple[str, ...], *commands: list) -> None:
    record = folder / "installed.txt"
    if not record.exists() or record.read_text() != " ".join(wanted):
        folder.mkdir(parents=True, exist_ok=True)
        for command in commands:
            subprocess.run(command, check=True)
        record.write_text(" ".join(wanted))
