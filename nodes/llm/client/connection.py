"""The one `ChatOpenAI`, set up so that a call goes only where it was sent, and always ends."""

import ipaddress
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from r3rec.data.llm_settings import LLMSettings
from r3rec.nodes.llm.client.server_error import raise_error_in_success

REPLY_BYTES = 32 * 2**20


def connect(settings: LLMSettings) -> ChatOpenAI:
    key = settings.key()

    def keep_account_private(request: httpx2.Request) -> None:
        if not settings.uses_openai_account:
            _keep_only_protocol_headers(request, key)

    def limit_body(response: httpx2.Response) -> None:
        response.stream = _LimitedBody(response, time.monotonic() + settings.timeout)

    limits = httpx2.Limits(max_keepalive_connections=settings.concurrency)
    direct = is_loopback(urlsplit(settings.endpoint).hostname or "")
    client = httpx2.Client(
        event_hooks={
            "request": [keep_account_private],
            "response": [limit_body, raise_error_in_success],
        },
        limits=limits,
        # Given a transport, the client ignores the environment's proxies.
        transport=httpx2.HTTPTransport(limits=limits) if direct else None,
        follow_redirects=False,
    )
    return ChatOpenAI(
        model=settings.model,
        base_url=settings.endpoint,
        api_key=SecretStr(key or "none"),  # Given nothing, the class reads OPENAI_API_KEY.
        timeout=settings.timeout,
        max_retries=0,
        http_client=client,
        # Never used. Left to the class, it would be set up from the environment's proxies.
        http_async_client=httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport()),
        openai_proxy=None,
        use_responses_api=False,
        disable_streaming=True,
        cache=False,  # An application's global cache would keep failed replies.
    )


def is_loopback(host: str) -> bool:
    """Also 0.0.0.0, which servers print as their address, and short forms such as 127.1."""
    with suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host.removeprefix("::ffff:")))
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _keep_only_protocol_headers(request: httpx2.Request, key: str | None) -> None:
    """The SDK adds an organisation, a project and custom headers from the environment."""
    protocol = ("host", "accept", "content-", "connection", "user-agent", "x-stainless-")
    for name in [name for name in request.headers if not name.startswith(protocol)]:
        del request.headers[name]
    if key:
        request.headers["authorization"] = f"Bearer {key}"


class _LimitedBody(httpx2.SyncByteStream):
    """HTTP time-outs count silence, so a gateway that drips blank lines would never meet one."""

    def __init__(self, response: httpx2.Response, deadline: float) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        self._stream = response.stream
        self._deadline = deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            size += len(chunk)
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("The reply did not end in time.")
            if size > REPLY_BYTES:
                raise httpx2.ReadError("The reply is too long.")
            yield chunk

    def close(self) -> None:
        self._stream.close()
