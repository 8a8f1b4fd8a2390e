"""The model behind the sidecar."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

import aiohttp
from yarl import URL

from monitors.verdict import NativeReading
from policies.errors import FairWitnessError
from service.gateway.errors import GatewayError

HOP_HEADERS = {
    *("accept-encoding", "connection", "content-encoding", "content-length", "date", "expect", "host"),
    *("keep-alive", "proxy-authenticate", "proxy-authorization", "server", "te", "trailer"),
    *("transfer-encoding", "upgrade"),
}
"""These describe one connection, so they are not passed on."""


class Call(NamedTuple):
    method: str
    path: str
    """After `/v1`, with any query."""
    headers: Mapping[str, str]
    body: bytes

    def redacted(self, error: str | bytes) -> str:
        """An upstream's error without the client's key, which some quote."""
        text = error.decode(errors="replace") if isinstance(error, bytes) else error
        for name in ("authorization", "api-key", "x-api-key"):
            if len(key := self.headers.get(name, "").rpartition(" ")[2]) >= 8:
                text = text.replace(key, "[key]")
        return text


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """With lower-case names."""
    chunks: AsyncIterator[bytes]
    native: Callable[[], Awaitable[NativeReading | None]] | None = None
    """For a hosted model, once its reply has ended."""


class Upstream(Protocol):
    def send(self, call: Call) -> AbstractAsyncContextManager[Answer]:
        """Raises `GatewayError` if the model cannot be reached, or breaks off."""

    async def close(self) -> None: ...


def passed_on(headers: Mapping[str, str]) -> dict[str, str]:
    lowered = {name.lower(): value for name, value in headers.items()}
    return {k: v for k, v in lowered.items() if k not in HOP_HEADERS and not k.startswith("x-fairwitness-")}


class Remote:
    """Any OpenAI-compatible server. The client's own key goes to it, and is kept nowhere."""

    def __init__(self, url: str, timeout: float) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise FairWitnessError(
                "--upstream must be a URL such as https://api.openai.com/v1, without credentials."
            )
        self.url, self.timeout = str(URL(url)).rstrip("/"), timeout
        self._session: aiohttp.ClientSession | None = None

    @asynccontextmanager
    async def send(self, call: Call) -> AsyncIterator[Answer]:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),  # Before servers' usual 5 s.
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=self.timeout),
            cookie_jar=aiohttp.DummyCookieJar(),  # One client's cookie must not follow another's request.
            proxy=_proxy_for(self.url),
        )
        try:
            async with self._session.request(
                call.method,
                URL(self.url + call.path, encoded=True),
                headers=passed_on(call.headers),
                data=call.body or None,
                allow_redirects=False,
            ) as response:
                yield Answer(response.status, passed_on(response.headers), response.content.iter_any())
        except TimeoutError:
            raise GatewayError(
                504, "upstream_timeout", f"The upstream {self.url} did not answer in time."
            ) from None
        except aiohttp.ClientError as error:
            what = "cannot be reached" if isinstance(error, aiohttp.ClientConnectorError) else "broke off"
            raise GatewayError(
                502, "upstream_unavailable", f"The upstream {self.url} {what} ({type(error).__name__})."
            ) from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def _proxy_for(url: str) -> str | None:
    """Read once: aiohttp's own look-up of HTTPS_PROXY costs a thread switch on every request."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return None if local or proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
