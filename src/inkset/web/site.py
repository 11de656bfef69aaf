"""The page's files over HTTP. They hold nothing of any user's, so anyone may have them."""

import gzip
import hashlib
import json
from base64 import b64encode
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from inkset.conversation.attachments import MAX_ATTACHMENT_BYTES
from inkset.display import labels
from inkset.web.markup import Html, html
from inkset.web.page import Page

_STATIC = files("inkset.web") / "static"
_MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_HEADERS = {
    "cache-control": "no-cache",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
}
# The statuses that the browser must show without being told.
_LABELS = {
    "connecting": labels.CONNECTING,
    "sending": labels.SENDING,
    "reconnecting": labels.RECONNECTING,
    "disconnected": labels.DISCONNECTED,
}
# Images may come from anywhere, because an answer's remote image is loaded on a click.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src {backend}; connect-src {backend} {socket}; "
    "img-src 'self' data: blob: https: http:; frame-src {backend}; base-uri {backend}; "
    "form-action 'none'; frame-ancestors 'self'"
)
_PREVIEW_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src {scripts}; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:; media-src data:; form-action 'none'; base-uri 'none'"
)


class _File(NamedTuple):
    plain: bytes
    zipped: bytes
    tag: str


class Site:
    """Every address in it is relative, so it works under any path and behind any proxy.

    With `backend`, the browser calls that URL instead of the server that it got the page from.
    """

    def __init__(self, page: Page, *, backend: str = "", tokens: bool = True) -> None:
        self._page = page
        self._backend = backend and backend.rstrip("/") + "/"
        self._tokens = tokens

    @property
    def routes(self) -> list[Route]:
        return [
            Route("/", self.document),
            Route("/c/{conversation}", self.document),
            Route("/page/preview", self.preview),
            Route("/page/{name}.{extension}", self.file),
        ]

    async def document(self, request: Request) -> Response:
        page, backend = self._page, self._backend
        folder = f"{request.base_url}page" if backend else "page"
        content = html(
            _read("page.html"),
            base=backend or ("../" if request.path_params else "./"),
            folder=folder,
            preloads=[
                html('<link rel="modulepreload" href="{}/{}">', folder, name)
                for name in _names()
                if name.endswith(".js")
            ],
            app_css=bool(page.css or backend)
            and Html('<link rel="stylesheet" href="page/app.css">'),
            title=page.title,
            log=page.event_log and "open",
            tokens=self._tokens and "yes",
            largest_file=MAX_ATTACHMENT_BYTES,
            labels=json.dumps(_LABELS),
        )
        policy = _POLICY.format(
            backend=f"'self' {backend}".strip(), socket=backend.replace("http", "ws", 1)
        )
        return _reply(request, content, "text/html", {"content-security-policy": policy})

    async def preview(self, request: Request) -> Response:
        """The frame in which an artifact is drawn: it has no origin, and may load nothing."""
        content = _read("preview.html")
        script = content.partition("<script>")[2].partition("</script>")[0]
        ours = f"'sha256-{b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
        scripts = "'unsafe-inline'" if self._page.preview_scripts else ours
        policy = _PREVIEW_POLICY.format(scripts=scripts)
        return _reply(request, content, "text/html", {"content-security-policy": policy})

    async def file(self, request: Request) -> Response:
        name = "{name}.{extension}".format_map(request.path_params)
        if name != "app.css" and name not in _names():
            return PlainTextResponse("The page has no such file.", 404)
        content = self._page.css if name == "app.css" else _read(name)
        return _reply(request, content, _MEDIA_TYPES[request.path_params["extension"]], {})


@cache
def _names() -> list[str]:
    names = (file.name for file in _STATIC.iterdir())
    return sorted(name for name in names if name.rpartition(".")[2] in _MEDIA_TYPES)


@cache
def _read(name: str) -> str:
    return (_STATIC / name).read_text("utf-8")


@lru_cache(maxsize=64)
def _packed(content: str) -> _File:
    plain = content.encode()
    return _File(plain, gzip.compress(plain), f'W/"{hashlib.sha256(plain).hexdigest()[:16]}"')


def _reply(request: Request, content: str, media_type: str, headers: dict[str, str]) -> Response:
    file = _packed(content)
    headers = {**_HEADERS, **headers, "etag": file.tag, "vary": "accept-encoding"}
    if request.headers.get("if-none-match") == file.tag:
        return Response(None, 304, headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(file.zipped, 200, headers | {"content-encoding": "gzip"}, media_type)
    return Response(file.plain, 200, headers, media_type)
