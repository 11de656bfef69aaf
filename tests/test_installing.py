"""Inkset as a new user gets it: from a wheel, from a git URL, and by the README's first command."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support import needs
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until

SMALL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = pytest.mark.timeout(600)  # the first run downloads packages and a model


def run(*command, **options):
    done = subprocess.run(command, input="", capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def uv():
    return needs.program(str(needs.ROOT / ".tools" / "bin" / "uv"), "uv")


@pytest.fixture
def clone(tmp_path):
    """The files of this checkout, committed or not, in a repository of their own."""
    git, folder = needs.program("git"), tmp_path / "inkset"
    for name in run(git, "ls-files", "-co", "--exclude-standard", cwd=needs.ROOT).splitlines():
        if (needs.ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(needs.ROOT / name, folder / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for command in (("init",), ("add", "."), (*author, "commit", "-m", "All")):
        run(git, *command, cwd=folder)
    return folder


@pytest.fixture
def install(uv, tmp_path):
    def install(requirement):
        run(uv, "venv", "--python", sys.executable, tmp_path / "env")
        run(uv, "pip", "install", "--python", tmp_path / "env", requirement)
        return tmp_path / "env" / "bin"

    return install


def built(uv, clone):
    run(uv, "build", "--wheel", cwd=clone)
    return next((clone / "dist").glob("*.whl")).as_uri()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_inkset_chats_with_a_real_model(source, uv, clone, install, tmp_path):
    url = built(uv, clone) if source == "wheel" else f"git+{clone.as_uri()}"
    inkset = install(f"inkset[local] @ {url}") / "inkset"
    shutil.rmtree(clone)
    options = ("--model", SMALL, "--temperature", "0", "--max-tokens", "20")
    assert "Paris" in run(inkset, "ask", "What is the capital of France?", *options, cwd=tmp_path)


def test_without_extras_it_imports_and_says_how_to_get_each(uv, clone, install, tmp_path):
    programs = install(f"inkset @ {built(uv, clone)}")
    probe = "from inkset import *; App(Assistant())"
    (empty := tmp_path / "empty").mkdir()
    run(programs / "python", "-c", probe, cwd=empty)
    assert list(empty.iterdir()) == []
    for extra, arguments in {
        "local": ["ask", "Hi", "--model", "local"],
        "desktop": ["desktop"],
        "postgres": ["token", "list", "--store", "postgresql://localhost/none"],
    }.items():
        done = subprocess.run([programs / "inkset", *arguments], input=b"", capture_output=True)
        assert (done.returncode, b"Traceback" in done.stderr) == (1, False)
        assert f"[{extra}]" in done.stderr.decode()


def test_the_readmes_first_command_chats_and_survives_kill_9(clone):
    first = re.search(r"^python3 (scripts/run.py \w+)", (clone / "README.md").read_text(), re.M)
    command = [sys._base_executable, *first[1].split(), "--model", SMALL, "--temperature", "0"]
    run(*command, "--help", cwd=clone)  # which installs, however long that takes
    with Terminal(command=command, cwd=clone, rows=200) as terminal:
        terminal.see("Ask anything")
        terminal.enter("Write a very long story about a lighthouse.")
        wait_until(lambda: len(terminal.text.partition("a lighthouse.")[2]) > 500)
    seen = re.findall(r"\w+", terminal.text.partition("a lighthouse.")[2].partition("──")[0])
    with Terminal("--continue", command=command, cwd=clone, rows=200) as terminal:
        terminal.see("The server stopped while it was answering.")
        kept = "".join(re.findall(r"\w+", terminal.text))
        assert "".join(seen).partition("Generating")[0] in kept
        terminal.enter("What is the capital of France? Answer in one word.")
        terminal.see("Completed and saved")
