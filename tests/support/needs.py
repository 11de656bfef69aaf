"""Programs and data that a test needs: missing ones skip it, or fail it in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names):
    """The path of the first of these programs that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or missing(
        f"{names[0]} is not installed"
    )


def shared(name):
    """A public test file, kept beside the checkout because its licence is not ours."""
    path = ROOT.parent / "shared" / name
    return path if path.exists() else missing(f"../shared/{name} is missing")
