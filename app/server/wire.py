"""JSON in and out, and the errors that a client can get."""

import asyncio
import logging
import traceback
from typing import Any, Literal, Self, TypedDict

import orjson
from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from r3rec.data.errors import InputError, StoreError

MAX_BODY = 4 * 2**20
BODY_SECONDS = 30
Code = Literal[
    "invalid_json", "unauthorized", "forbidden", "forbidden_host", "forbidden_origin", "not_found",
    "method_not_allowed", "body_timeout", "conflict", "too_large", "unsupported_media_type",
    "invalid_input", "internal", "overloaded", "unavailable",
]  # fmt: skip
STATUS: dict[Code, int] = {
    "invalid_json": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "forbidden_host": 403,
    "forbidden_origin": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "body_timeout": 408,
    "conflict": 409,
    "too_large": 413,
    "unsupported_media_type": 415,
    "invalid_input": 422,
    "internal": 500,
    "overloaded": 503,
    "unavailable": 503,
}
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    503: {"retry-after": "1"},
}
log = logging.getLogger("r3rec")


class Error(TypedDict):
    """`error` is for people and may be reworded. `field` is a path such as `history.0.rating`."""

    error: str
    code: Code
    field: str | None


class Refusal(Exception):
    def __init__(self, code: Code, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.code, self.body = code, Error(error=message, code=code, field=field)

    @classmethod
    def of(cls, error: Exception) -> Self | Refusal:
        """A client learns no path, and the log no message that could quote a request."""
        if isinstance(error, Refusal):
            return error
        if isinstance(error, InputError):
            return cls("invalid_input", str(error), error.field)
        if isinstance(error, StoreError):
            log.error("%s", error)
            return cls("unavailable", "The index cannot be used now. The server's log says why.")
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("A request failed with %s:\n%s", type(error).__name__, frames)
        return cls("internal", "The server failed. Its log says where.")

    def response(self) -> Response:
        status = STATUS[self.code]
        return reply(self.body, status, _HEADERS.get(status))


def too_large() -> Refusal:
    return Refusal("too_large", f"A body may have {MAX_BODY // 2**20} MiB. Send it in parts.")


def reply(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, "application/json")


async def read_json(request: Request) -> Any:
    # A page of another site can send a form or plain text without asking first, but not this type.
    if (
        request.headers.get("content-type", "").partition(";")[0].strip().lower()
        != "application/json"
    ):
        raise Refusal("unsupported_media_type", "Send Content-Type: application/json.")
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    raise too_large()
    except TimeoutError, ClientDisconnect:
        raise Refusal(
            "body_timeout", f"The body did not arrive in {BODY_SECONDS} seconds."
        ) from None
    try:  # orjson would round a long numeric id
        return from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal("invalid_json", f"The body is not JSON: {error}.") from None
