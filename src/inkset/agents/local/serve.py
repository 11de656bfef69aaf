"""The child's program: reads a `Launch`, gets and serves the model, and ends with its stdin."""

import ctypes
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

import msgspec

from inkset.agents.local.cache import obtain
from inkset.agents.local.child import Endpoint, Launch, Report
from inkset.agents.local.spec import HubWeights
from inkset.conversation.errors import Error, InksetError

_INSTALL_OPENMP = " It needs OpenMP: run `apt install libgomp1`, or `dnf install libgomp`."


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C stops an answer, not the model
    if sys.platform == "linux":
        _find_openmp()
    launch = msgspec.json.decode(sys.stdin.buffer.readline(), type=Launch)
    lifeline = threading.Thread(target=_exit_with_parent)
    lifeline.start()
    with open(os.dup(1), "wb") as parent:
        os.dup2(2, 1)
        try:
            server = _load(_runtime(), launch, obtain(launch.source))
            url = f"{server.listening_address}/v1"
            report = Report(Endpoint(url, launch.api_key, launch.source.name))
        except InksetError as error:
            report = Report(error=error.error)
        except Exception as error:  # such as a full disk
            message = f"Can't prepare {launch.source.name}: {type(error).__name__}: {error}"
            report = Report(error=Error("model_unavailable", message))
        parent.write(msgspec.json.encode(report) + b"\n")
    lifeline.join()


def _find_openmp() -> None:
    """llama.cpp's wheel links to GCC's OpenMP. On a system without it, LLVM's stands in."""
    try:
        ctypes.CDLL("libgomp.so.1")
    except OSError:
        with suppress(PackageNotFoundError):  # `_runtime` says what to install
            folder = str(distribution("cmeel-libomp").locate_file("cmeel.prefix/lib"))
            searched = os.environ.get("LD_LIBRARY_PATH", "").split(":")
            if folder not in searched:  # the loader reads it only when a program starts
                os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, [folder, *searched]))
                os.execv(sys.executable, sys.orig_argv)


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()  # the pipe closes however the parent ends
    os._exit(0)


def _runtime() -> Any:
    try:
        import xllamacpp  # type: ignore[import-untyped]
    except ImportError as error:
        advice = _INSTALL_OPENMP if "libgomp" in str(error) else ""
        raise InksetError("model_unavailable", f"Can't load llama.cpp: {error}.{advice}") from None
    return xllamacpp


def _load(llama: Any, launch: Launch, file: Path) -> Any:
    options = llama.CommonParams()
    options.model.path = str(file)
    options.model_alias = {launch.source.name}
    if isinstance(launch.source, HubWeights):
        options.chat_template = Path(__file__).with_name("chat.jinja").read_text("utf-8")
    options.n_ctx = launch.context_window
    options.n_parallel = 1
    options.n_batch = options.n_ubatch = 64  # a stop waits for the batch being read
    options.cache_ram_mib = 256
    threads = max(1, min(8, _cores() // 2))  # it is bound by memory, not by cores
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads
    options.hostnames, options.port = ["127.0.0.1"], 0
    options.api_keys = [launch.api_key]
    options.ui = False
    options.verbosity = 1  # errors only
    # llama.cpp gives the cause of a failure only in its log, which must not reach the terminal.
    with tempfile.TemporaryFile() as log:
        _send_output_to(log.fileno())
        try:
            server = llama.Server(options)
        except RuntimeError as error:
            log.seek(0)
            line = log.readline().decode(errors="replace").strip()
            cause = line.split(" E ", 1)[-1] or error  # after the time and the level
            raise InksetError("bad_model", f"llama.cpp can't load {file}: {cause}") from None
    _send_output_to(os.open(os.devnull, os.O_WRONLY))
    return server


def _cores() -> int:
    """Those that this process may use: llama.cpp's threads spin while they wait for each other."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _send_output_to(descriptor: int) -> None:
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)


if __name__ == "__main__":
    main()
