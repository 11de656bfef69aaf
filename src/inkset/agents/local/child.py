"""Starts, replaces and stops the processes that serve models."""

import os
import secrets
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec

import msgspec

from inkset.agents.local.spec import DEFAULT, AnySource, HubWeights
from inkset.conversation.errors import Error, InksetError, missing_extra

TINY_MODEL_NOTICE = (
    "The embedded model, SmolLM2-360M, is tiny and often wrong. For a better one, pass "
    "--model ollama:NAME, openai:NAME or local:OWNER/REPO/FILE.gguf."
)


class Launch(msgspec.Struct, frozen=True):
    source: AnySource
    context_window: int
    api_key: str


class Endpoint(msgspec.Struct, frozen=True):
    base_url: str
    api_key: str
    name: str


class Report(msgspec.Struct, frozen=True):
    """How a start ended."""

    endpoint: Endpoint | None = None
    error: Error | None = None

    def result(self) -> Endpoint:
        if self.error:
            raise InksetError(self.error.code, self.error.message)
        assert self.endpoint
        return self.endpoint


class Child:
    """The child also downloads and converts, so that stopping it cancels that work as well."""

    def __init__(self, source: AnySource, context_window: int) -> None:
        self._reading = threading.Lock()
        self._report: Report | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "inkset.agents.local.serve"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"HF_HUB_VERBOSITY": "error", **os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"},
            start_new_session=True,
        )
        assert self._process.stdin
        # The key goes through the pipe, because other users can read a command line.
        launch = Launch(source, context_window, secrets.token_urlsafe(32))
        with suppress(BrokenPipeError):  # `wait` says why it died
            self._process.stdin.write(msgspec.json.encode(launch) + b"\n")

    @property
    def failed(self) -> bool:
        return self._process.poll() is not None or bool(self._report and self._report.error)

    def wait(self) -> Report:
        """Block until the model is served or has failed. Any number of threads may wait."""
        assert self._process.stdout
        with self._reading:
            if self._report is None:
                with self._process.stdout as output:
                    line = output.readline()
                self._report = msgspec.json.decode(line, type=Report) if line else self._crash()
            return self._report

    def stop(self) -> None:
        assert self._process.stdin
        self._process.kill()  # it holds nothing that needs saving
        self._process.stdin.close()
        self.wait()
        self._process.wait()

    def _crash(self) -> Report:
        status = self._process.wait()
        message = f"The embedded model's process ended while it started, with status {status}."
        if status == -signal.SIGILL:
            message += " Its llama.cpp needs a processor with AVX2. Try --model ollama:NAME."
        return Report(error=Error("model_unavailable", message))


class Children:
    """One child for each model. One that has failed is replaced only when it is next wanted.

    Replaced at once, a child that was killed for want of memory would be killed again and again.
    """

    def __init__(self) -> None:
        self._children: dict[tuple[AnySource, int], Child] = {}
        self._lock = threading.Lock()
        self._stopped = False

    def serving(self, source: AnySource, context_window: int) -> Child:
        if not all(map(find_spec, ("xllamacpp", "gguf", "huggingface_hub"))):
            raise missing_extra("The embedded model", "local")
        with self._lock:
            if self._stopped:
                raise InksetError("model_unavailable", "The backend is shutting down.")
            if child := self._children.get((source, context_window)):
                if not child.failed:
                    return child
                child.stop()
            elif isinstance(source, HubWeights) and source.repository == DEFAULT:
                print(TINY_MODEL_NOTICE, file=sys.stderr)
            child = self._children[source, context_window] = Child(source, context_window)
            return child

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for child in self._children.values():
                child.stop()
