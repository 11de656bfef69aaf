"""Starts each server under test as a process of its own, over the scripted provider."""

import http.client
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

import psutil

from bench.environments import ROOT, node_with, python_with
from tests.support.processes import free_port

_WEB = ("fastapi", "uvicorn[standard]")
_PYTHON_PEERS = {
    "fastapi_openai": ("openai",),
    "maf": ("agent-framework-core", "agent-framework-openai"),
    "pydantic_ai": ("pydantic-ai-slim[openai,ag-ui]",),
    "langgraph": ("langgraph", "langchain-openai"),
}
TITLES = {
    "fastapi_openai": "FastAPI with `openai`",
    "maf": "Microsoft Agent Framework",
    "pydantic_ai": "Pydantic AI",
    "langgraph": "LangGraph",
    "ai_sdk": "Vercel AI SDK",
}


@dataclass
class Server:
    port: int
    process: psutil.Process
    seconds_to_ready: float
    folder: str

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._family())

    def resident_mib(self) -> float:
        return sum(process.memory_info().rss for process in self._family()) / 2**20

    def _family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


@contextmanager
def started(*command: object, provider: Server | None = None, **variables: str) -> Iterator[Server]:
    """Run a command that takes its port last, until it answers HTTP."""
    port = free_port()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("INKSET_", "OPENAI_"))}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        environment |= {"INKSET_STORE": f"{folder}/store.db", "OPENAI_API_KEY": "none"} | variables
        environment |= {"OPENAI_BASE_URL": f"{provider.url}/v1"} if provider else {}
        start = time.perf_counter()
        arguments = [*map(str, command), str(port)]
        with psutil.Popen(arguments, cwd=ROOT, env=environment, stdout=log, stderr=log) as process:
            try:
                while not _answers(port):
                    if process.poll() is not None:
                        log.seek(0)
                        raise RuntimeError(f"{command} did not start:\n{log.read()}")
                    time.sleep(0.005)
                yield Server(port, process, time.perf_counter() - start, folder)
            finally:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def _answers(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/api/health")
        return bool(connection.getresponse())
    return False


def scripted_provider():
    return started(sys.executable, "-m", "bench.provider")


def inkset(provider: Server, *options: str):
    """As a user runs it, with storage on."""
    options = options if "--app" in options else ("--model", "openai:scripted", *options)
    return started(sys.executable, "-m", "inkset", "serve", *options, "--port", provider=provider)


def inkset_on(provider: Server, agent: str, *options: str):
    """With one of the agents in apps.py."""
    serve = (sys.executable, "-m", "inkset", "serve", "bench.apps:app", *options, "--port")
    return started(*serve, provider=provider, BENCH_AGENT=agent)


def named(provider: Server, name: str):
    if name == "inkset":
        return inkset(provider)
    if name == "ai_sdk":
        folder = node_with(name, "ai", "@ai-sdk/openai-compatible", "zod")
        return started("node", "bench/peers/ai_sdk_server.mjs", folder, provider=provider)
    python = python_with(name, *_WEB, *_PYTHON_PEERS[name])
    uvicorn = (python, "-m", "uvicorn", "--no-access-log", "--timeout-keep-alive", 75)
    return started(*uvicorn, f"bench.peers.{name}_server:app", "--port", provider=provider)
