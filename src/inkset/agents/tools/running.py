"""Runs calls side by side, and tells their progress and results as events."""

import asyncio
import contextvars
import inspect
import logging
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from inkset.agents.text import encodable
from inkset.agents.tracing import tool_trace
from inkset.conversation.errors import InksetError
from inkset.conversation.events import ToolProgress, ToolResult

DEFAULT_TIMEOUT = 120.0
_CANCEL_GRACE = 1.0  # a tool that ignores its cancellation must not hold up a stop
_MAX_BACKLOG = 256

log = logging.getLogger("inkset.tools")
Reporter = Callable[[str, float | None], None]
_progress: contextvars.ContextVar[Reporter] = contextvars.ContextVar("progress")


class ToolError(Exception):
    """A failure that a tool expects. Its message is the call's result, and nothing is logged."""


class Job(NamedTuple):
    call_id: str
    name: str
    run: Callable[[], Awaitable[Any]]
    timeout: float | None
    arguments: str  # as JSON, for its span


def report_progress(text: str = "", fraction: float | None = None) -> None:
    """Show how far the running tool or command is. Outside one, it does nothing."""
    progress_reporter()(text, fraction)


def progress_reporter() -> Reporter:
    """`report_progress` for the running call, in a form that any task or thread can use."""
    return _progress.get(lambda text, fraction: None)


async def run_jobs(jobs: Sequence[Job]) -> AsyncGenerator[ToolProgress | ToolResult, None]:
    """Closing the generator cancels the jobs. A task group cannot be held across a `yield`."""
    events: asyncio.Queue[ToolProgress | ToolResult] = asyncio.Queue()
    running = {job.call_id for job in jobs}
    tasks = [asyncio.create_task(_run(job, events)) for job in jobs]
    try:
        while running:
            event = await events.get()
            if event.call_id in running:  # an abandoned thread may still report
                if isinstance(event, ToolResult):
                    running.remove(event.call_id)
                yield event
    finally:
        if unfinished := [task for task in tasks if task.cancel()]:
            await asyncio.wait(unfinished, timeout=_CANCEL_GRACE)


async def call_function(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a sync or an async function without blocking the loop."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    outcome: Future[Any] = Future()

    def work() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(function(*args, **kwargs))
            except (StopIteration, SystemExit) as error:  # neither may pass through a future
                outcome.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                outcome.set_exception(error)

    # Not a pool: abandoned calls would fill it, and would keep the process from ending.
    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    result = await asyncio.wrap_future(outcome)
    return await result if inspect.isawaitable(result) else result


async def _run(job: Job, events: asyncio.Queue[ToolProgress | ToolResult]) -> None:
    loop, thread = asyncio.get_running_loop(), threading.current_thread()

    def offer(event: ToolProgress) -> None:
        if events.qsize() < _MAX_BACKLOG:
            events.put_nowait(event)

    def report(text: str, fraction: float | None) -> None:
        fraction = None if fraction is None else min(1.0, max(0.0, float(fraction)))
        event = ToolProgress(job.call_id, encodable(str(text)), fraction)
        if threading.current_thread() is thread:
            offer(event)
        else:
            with suppress(RuntimeError):  # an abandoned thread can outlive the loop
                loop.call_soon_threadsafe(offer, event)

    _progress.set(report)
    text, failed = "The call was cancelled.", True
    try:
        with tool_trace(job.name, job.call_id) as trace:
            trace.capture("gen_ai.tool.call.arguments", lambda: job.arguments)
            async with asyncio.timeout(job.timeout) as limit:
                text, failed = _as_text(await job.run()), False
            trace.capture("gen_ai.tool.call.result", lambda: text)
    except (ToolError, InksetError) as error:
        text = str(error)
    except (Exception, SystemExit) as error:
        if limit.expired():
            text = f"{job.name} did not finish in {job.timeout:g} s. It may still take effect."
        else:
            log.exception("The tool %s raised an exception", job.name)
            text = f"{type(error).__name__}: {error}"
    finally:
        events.put_nowait(ToolResult(job.call_id, encodable(text), failed))


def _as_text(result: Any) -> str:
    if isinstance(result, str):
        return result
    try:
        return msgspec.json.encode(result, enc_hook=_as_builtin).decode()
    except (TypeError, ValueError):  # the work is done, so an odd value must not fail the call
        return str(result)


def _as_builtin(value: Any) -> Any:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)
