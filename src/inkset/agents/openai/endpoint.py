"""Where a model is served, which key may go there, and the way there."""

import os
import ssl
import urllib.request
from contextlib import suppress
from dataclasses import dataclass, field

from yarl import URL

from inkset.agents.model import Settings
from inkset.agents.text import encodable
from inkset.conversation.addresses import needs_no_proxy
from inkset.conversation.errors import InksetError

OPENAI_URL = "https://api.openai.com/v1"
OLLAMA_PORT = 11434
_MAX_MESSAGE = 600


@dataclass(frozen=True)
class Endpoint:
    name: str
    url: URL = field(repr=False)
    key: str | None = field(default=None, repr=False)

    @property
    def shown(self) -> str:
        return str(self.url.with_user(None).with_query(None))

    @property
    def is_openai(self) -> bool:
        host = self.url.host or ""
        return host == "api.openai.com" or host.endswith(".api.openai.com")

    @property
    def is_azure(self) -> bool:
        return (self.url.host or "").endswith((".azure.com", ".azure.us", ".azure.cn"))

    def at(self, path: str) -> URL:
        """A path under the base URL, or from its root if it starts with a slash."""
        base = self.url.path.rstrip("/")
        whole = base.removesuffix("/v1") + path if path.startswith("/") else f"{base}/{path}"
        return self.url.with_path(whole, keep_query=True)

    def headers(self) -> dict[str, str]:
        if not self.key or self.url.user:  # aiohttp sends a URL's own user and password
            return {}
        bearer = {"Authorization": f"Bearer {self.key}"}
        return bearer | {"api-key": self.key} if self.is_azure else bearer

    def proxy(self) -> str | None:
        if needs_no_proxy(self.url.host or ""):
            return None
        proxies = urllib.request.getproxies()
        proxy = proxies.get(self.url.scheme) or proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(f"{self.url.host}:{self.url.port}"):
            return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not proxy.startswith(("http://", "https://")):
            message = f"Only HTTP proxies can be used. Add {self.url.host} to NO_PROXY, or set one."
            raise InksetError("bad_config", message)
        return proxy

    def trust(self) -> ssl.SSLContext | bool:
        """OpenSSL reads `SSL_CERT_FILE` and `SSL_CERT_DIR`. The other two are conventions."""
        if self.url.scheme != "https":
            return True
        context = ssl.create_default_context()
        for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            if bundle := os.environ.get(variable):
                try:
                    context.load_verify_locations(bundle)
                except OSError as error:
                    message = f"{variable} names {bundle}, which cannot be loaded: {error}"
                    raise InksetError("bad_config", message) from None
        return context

    def fit_to_show(self, message: str, *other_secrets: str) -> str:
        """A message that quotes a server, which may itself quote our key."""
        secrets = (self.key, self.url.password, *self.url.query.values(), *other_secrets)
        for secret in secrets:
            if secret and len(secret) >= 6:  # shorter ones are placeholders, such as "none"
                message = message.replace(secret, "[hidden]")
        return encodable(message if len(message) <= _MAX_MESSAGE else message[:_MAX_MESSAGE] + "…")


def openai_endpoint(name: str, settings: Settings) -> Endpoint:
    own = os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
    url = checked_url(settings.base_url or own)
    key = settings.api_key or (os.environ.get("INKSET_API_KEY") if settings.base_url else None)
    if not key and url.origin() in (URL(OPENAI_URL).origin(), checked_url(own).origin()):
        key = os.environ.get("OPENAI_API_KEY")
    endpoint = Endpoint(name, url, _checked_key(key))
    if endpoint.is_openai and not key:
        message = f"openai:{name} needs a key. Set OPENAI_API_KEY, or pass --base-url."
        raise InksetError("bad_config", message)
    return endpoint


def ollama_endpoint(name: str, settings: Settings) -> Endpoint:
    if settings.base_url:
        url, key = checked_url(settings.base_url), os.environ.get("INKSET_API_KEY")
    else:
        host, key = os.environ.get("OLLAMA_HOST") or "localhost", None
        url = checked_url(host if "://" in host else f"http://{host}")
        if "://" not in host and url.explicit_port is None:
            url = url.with_port(OLLAMA_PORT)
        if url.host in ("0.0.0.0", "::"):  # the variable also says where Ollama listens
            url = url.with_host("localhost")
    url = url if url.path.rstrip("/").endswith("/v1") else url / "v1"
    return Endpoint(name, url, _checked_key(settings.api_key or key))


def checked_url(text: str) -> URL:
    with suppress(ValueError):
        if (url := URL(text.strip())).scheme in ("http", "https") and url.host:
            return url
    raise InksetError("bad_config", "A base URL looks like http://localhost:8080/v1.")


def _checked_key(key: str | None) -> str | None:
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InksetError("bad_config", "The API key has a character that no key has.")
    return key or None
