"""The `Model` for OpenAI-compatible servers: connections, retries and time-outs."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from io import BytesIO
from math import ceil, inf
from time import monotonic
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from inkset.agents.model import Context, ContextOverflow, Settings, Traits
from inkset.agents.openai import failures
from inkset.agents.openai.endpoint import Endpoint
from inkset.agents.openai.gathering import Gathering
from inkset.agents.openai.reader import StreamReader
from inkset.agents.openai.request import request_body
from inkset.agents.openai.traits import OLLAMA_UNASKED, compatible_traits, ollama_traits
from inkset.agents.openai.watchdog import Watchdog
from inkset.agents.reentrant import Reentrant
from inkset.conversation.errors import InksetError
from inkset.conversation.events import Event, Status

_CONNECT_TIMEOUT = 10.0
_TRAITS_TIMEOUT = 3.0
_USAGE_GRACE = 3.0  # for the usage and `[DONE]` that follow a finish reason
_BODY_END_GRACE = 0.2  # for the end of the body, without which a connection cannot be reused
_MAX_ERROR_BYTES = 64 * 1024
_LARGE_BODY = 1024 * 1024  # past which aiohttp wants a file, to write it in pieces


class _Passing(Exception):
    """A failure before any output, which another attempt may not meet."""

    def __init__(self, error: InksetError, headers: Mapping[str, str] | None = None) -> None:
        self.error = error
        self.headers = headers or {}


class OpenAIModel(Reentrant):
    def __init__(self, endpoint: Endpoint, settings: Settings, *, ollama: bool = False) -> None:
        super().__init__()
        self._endpoint = endpoint
        self._settings = settings
        self._ask_traits = ollama_traits if ollama else compatible_traits
        self._traits, self._traits_final = OLLAMA_UNASKED if ollama else Traits(), False

    async def _open(self, stack: AsyncExitStack) -> None:
        endpoint = self._endpoint
        self._url = endpoint.at("chat/completions")
        self._proxy = endpoint.proxy()  # once: aiohttp's `trust_env` costs a thread per request
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        # Not the session's headers, which aiohttp would also show to a proxy.
        self._headers = {**headers, **endpoint.headers(), **self._settings.headers}
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=60, ssl=endpoint.trust()),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        self._session = await stack.enter_async_context(session)

    async def traits(self) -> Traits:
        if not (self._traits_final or self._endpoint.is_openai or self._endpoint.is_azure):
            try:
                async with asyncio.timeout(_TRAITS_TIMEOUT):
                    asking = self._ask_traits(self._ask, self._endpoint.name)
                    self._traits, self._traits_final = await asking
            except TimeoutError:
                self._traits_final = True  # or every turn would wait as long
            except aiohttp.ClientError:
                pass  # not up yet: the next turn asks again
        return self._traits

    async def stream(self, context: Context) -> AsyncGenerator[Event | str, None]:
        body = request_body(context, self._endpoint, self._settings)
        silence = self._settings.silence_timeout
        for attempt in range(self._settings.retries + 1):
            reader = StreamReader(return_reasoning=bool(context.tools))
            deadline = monotonic() + self._settings.first_token_timeout
            heard, broken, last = False, None, []
            try:
                response = await self._post(body, deadline)
                expire = partial(response.content.set_exception, TimeoutError())
                watchdog = Watchdog(deadline, silence, expire)
                read, feed = response.content.readany, reader.feed
                gathering = Gathering(response)
                try:
                    if attempt:
                        yield Status("")
                    while piece := await read():
                        if events := feed(piece):
                            heard, watchdog.deadline = True, inf  # a slow consumer is no silence
                            for event in events:
                                yield event
                            gathering.after_read(len(piece), now := monotonic())
                            watchdog.deadline = now + silence
                        if reader.finish or reader.done:
                            if reader.error:
                                break
                            watchdog.shorten(_BODY_END_GRACE if reader.done else _USAGE_GRACE)
                except TimeoutError:
                    broken = self._timed_out(heard)
                except aiohttp.ClientError:
                    message = "The connection to the model server broke before the answer's end."
                    broken = InksetError("truncated", message)
                    last = feed(_unread(response.content))
                    if not (heard or last or reader.finish or reader.done):
                        raise _Passing(broken) from None
                finally:
                    gathering.close()
                    watchdog.cancel()
                    response.close()  # at the body's end its connection has gone back to the pool
            except _Passing as passing:
                wait = self._wait_after(passing, attempt)
                yield Status(f"{passing.error.message} Trying again in {ceil(wait)} s.")
                await asyncio.sleep(wait)
                continue
            for event in last + reader.end(broken):
                yield event
            if reader.error:
                raise self._fit_to_show(reader.error)
            return

    async def _post(self, body: bytes, deadline: float) -> aiohttp.ClientResponse:
        try:
            async with asyncio.timeout(deadline - monotonic()):
                response = await self._request(self._url, body)
                if response.status < 300:
                    return response
                said = await _start_of_body(response)
        except aiohttp.ClientConnectorCertificateError as error:
            cause = f"its certificate is not trusted ({error.certificate_error})"
            raise self._unreachable(cause, "SSL_CERT_FILE can name your own authority.") from None
        except aiohttp.ClientHttpProxyError as error:
            raise self._unreachable(f"the proxy answered {error.status}", "") from None
        except aiohttp.ClientProxyConnectionError:
            cause, advice = "the proxy does not answer", "Check HTTPS_PROXY and HTTP_PROXY."
            raise _Passing(self._unreachable(cause, advice)) from None
        except aiohttp.ClientError as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            advice = "Start the model server, or pass --base-url."
            raise _Passing(self._unreachable(cause, advice)) from None
        except TimeoutError:
            raise self._timed_out(heard=False) from None
        refusal = failures.error_in_response(response.status, said)
        refusal = self._fit_to_show(refusal, failures.advice_for(response.status))
        if refusal.code == "provider_error" and failures.may_pass(response.status, said):
            raise _Passing(refusal, response.headers)
        raise refusal

    async def _request(self, url: URL, body: bytes | None) -> aiohttp.ClientResponse:
        return await self._session.request(
            "POST" if body else "GET",
            url,
            data=BytesIO(body) if body and len(body) > _LARGE_BODY else body,
            headers=self._headers,
            proxy=self._proxy,
            allow_redirects=False,
        )

    async def _ask(self, path: str, question: dict[str, str] | None) -> Any:
        body = msgspec.json.encode(question) if question else None
        async with await self._request(self._endpoint.at(path), body) as response:
            if response.status == 503:  # llama.cpp, while it loads
                response.raise_for_status()
            with suppress(ValueError):
                return msgspec.json.decode(await response.read()) if response.ok else None

    def _wait_after(self, passing: _Passing, attempt: int) -> float:
        error, wait = passing.error, failures.retry_wait(attempt, passing.headers)
        if wait > failures.MAX_RETRY_WAIT:
            message = f"{error.message} It asks us to wait {wait:.0f} s."
            raise InksetError(error.code, message) from None
        if attempt == self._settings.retries:
            raise error from None
        return wait

    def _timed_out(self, heard: bool) -> InksetError:
        message = (
            f"The model fell silent for {self._settings.silence_timeout:g} s."
            if heard
            else f"The model did not start to answer in {self._settings.first_token_timeout:g} s."
        )
        return InksetError("provider_timeout", message)

    def _unreachable(self, cause: str, advice: str) -> InksetError:
        message = f"Nothing answers at {self._endpoint.shown}: {cause}. {advice}"
        return InksetError("provider_unreachable", message.strip())

    def _fit_to_show(self, error: InksetError, advice: str = "") -> InksetError:
        secrets = (value.split()[-1] for value in self._settings.headers.values() if value.strip())
        message = self._endpoint.fit_to_show(error.message, *secrets)
        message = (
            f"{message if message.endswith(tuple('.!?…')) else message + '.'} {advice}".strip()
        )
        if isinstance(error, ContextOverflow):
            return ContextOverflow(message, error.context_window)
        return InksetError(error.code, message)


def _unread(content: aiohttp.StreamReader) -> bytes:
    """What arrived before a connection broke, which aiohttp withholds once it has an error."""
    content.set_exception(None)  # type: ignore[arg-type]
    return content.read_nowait()


async def _start_of_body(response: aiohttp.ClientResponse) -> bytes:
    try:
        return await response.content.readexactly(_MAX_ERROR_BYTES)
    except asyncio.IncompleteReadError as short:
        return short.partial
    finally:
        response.close()
