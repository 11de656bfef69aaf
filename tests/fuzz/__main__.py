"""Coverage-guided fuzzing. An input may take 10 seconds, and the process 1 GiB."""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris
import cyclopts

with atheris.instrument_imports(include=["inkset"], enable_loader_override=False):
    from tests.fuzz.targets import TARGETS


def main(target: str | None = None, *, seconds: int = 120, seed: int = 1):
    """Fuzz one target, or each in turn. An input that fails is saved in a temporary folder."""
    if target is None:
        command = [sys.executable, "-m", "tests.fuzz", f"--seconds={seconds}", f"--seed={seed}"]
        sys.exit(max(abs(subprocess.call([*command, name])) for name in TARGETS))
    logging.disable(logging.WARNING)
    corpus = Path(tempfile.mkdtemp(prefix=f"inkset-{target}-"))
    with TARGETS[target]() as (check, samples):
        for number, sample in enumerate(samples):
            (corpus / str(number)).write_bytes(sample)
        caps = ["-timeout=10", "-rss_limit_mb=1024", "-max_len=4096", f"-max_total_time={seconds}"]
        quiet = ["-verbosity=0", "-print_final_stats=1", f"-artifact_prefix={corpus}{os.sep}"]
        atheris.Setup([target, str(corpus), f"-seed={seed}", *caps, *quiet], check)
        atheris.Fuzz()


cyclopts.run(main)
