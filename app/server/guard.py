"""What every request passes: who may send it, how large it may be, and its measurement."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from r3rec.server import metrics
from r3rec.server.settings import ADMIN_KEY, Access, Keys, is_loopback
from r3rec.server.wire import MAX_BODY, Refusal, too_large

Handler = Callable[[Request], Awaitable[Response]]
MOST_IN_HAND = 2048
"""Whatever they wait for, be it their own body."""
_PROXY_HEADERS = frozenset({b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"})
_ALWAYS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def guarded_app(keys: Keys, **options: Any) -> FastAPI:
    """It has no routes yet. FastAPI's own pages load scripts from a CDN, so they are off."""
    quiet: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry=quiet, **options)
    app.add_middleware(Guard, keys=keys)
    app.add_exception_handler(HTTPException, _no_such_route)
    return app


def needing(access: Access, handler: Handler) -> Handler:
    async def endpoint(request: Request) -> Response:
        granted = request.scope["access"]
        if access != "none" and granted == "none":
            raise Refusal("unauthorized", "Send a valid key, as Authorization: Bearer KEY.")
        if access == "admin" and granted != "admin":
            raise Refusal("forbidden", f"This needs the admin key, which {ADMIN_KEY} sets.")
        return await handler(request)

    return endpoint


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app, self._keys, self._in_hand = app, keys, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0

        async def send_on(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], message["headers"] + _ALWAYS
            await send(message)

        self._in_hand += 1
        try:
            self._admit(scope)
            await self._app(scope, receive, send_on)
        except Exception as error:
            await Refusal.of(error).response()(scope, receive, send_on)
        finally:
            self._in_hand -= 1
            route = getattr(scope.get("route"), "name", "none")
            metrics.count_request(route, status, time.perf_counter() - started)

    def _admit(self, scope: Scope) -> None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        # With keys, the name does not matter: a page on a rebound name holds none.
        if not (self._keys or (is_loopback(_name(host)) and _PROXY_HEADERS.isdisjoint(headers))):
            raise Refusal(
                "forbidden_host",
                f"Without {ADMIN_KEY}, only localhost is served, and through no proxy.",
            )
        is_the_page = scope["path"] == "/" and scope["method"] == "GET"  # any site may link to it
        if not is_the_page and _is_from_another_site(headers, host):
            raise Refusal("forbidden_origin", "Call this from your site's server, not its pages.")
        if int(headers.get(b"content-length", 0)) > MAX_BODY:
            raise too_large()
        if self._in_hand > MOST_IN_HAND:
            raise Refusal("overloaded", "The server has too many requests in hand.")
        scope["access"] = self._keys.access(headers.get(b"authorization", b""))


def _name(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdigit() else host).removeprefix("[").removesuffix("]")


def _is_from_another_site(headers: dict[bytes, bytes], host: str) -> bool:
    """By the browser's word, which also holds behind a proxy. An older one says only the origin."""
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    origin = headers.get(b"origin")
    return origin is not None and origin.decode("latin-1").lower().partition("://")[2] != host


async def _no_such_route(request: Request, error: Any) -> Response:
    if error.status_code != 405:
        return Refusal("not_found", "There is no such route. See /openapi.json.").response()
    routes: Any = request.app.routes
    allowed = {
        m for own in routes if own.path_regex.match(request.scope["path"]) for m in own.methods
    }
    response = Refusal("method_not_allowed", f"Use {' or '.join(sorted(allowed))}.").response()
    response.headers["allow"] = ", ".join(sorted(allowed))
    return response
