"""The table of routes. The app and its OpenAPI schema are both made from it."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from fastapi import FastAPI
from pydantic import Field, TypeAdapter
from starlette.requests import Request as HTTPRequest
from starlette.responses import Response

from r3rec.data import limits
from r3rec.data.request import Request
from r3rec.data.result import Result
from r3rec.data.rows import EventRow, ItemRow
from r3rec.server.answers import MOST_REQUESTS
from r3rec.server.browsing import Facets, FoundItem, Profile
from r3rec.server.guard import Handler, guarded_app, needing
from r3rec.server.service import MOST_EVENTS, MOST_ITEMS, Service
from r3rec.server.settings import Access, Keys
from r3rec.server.upkeep import Status
from r3rec.server.wire import Error, reply
from r3rec.stores.edits import Added

PAGE = {
    "/": ("index.html", "text/html"),
    "/explorer.css": ("explorer.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("explorer", "api", "views")},
}
PAGE_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "referrer-policy": "no-referrer",
}


class Removal(TypedDict):
    item_id: str
    removed: bool


class Deletion(TypedDict):
    events: int
    erasure: Literal["pending"]


class Refit(TypedDict):
    refit: Literal["pending"]


class Health(TypedDict):
    status: Literal["ready"]


class Info(TypedDict):
    """With all else that `r3rec info --json` prints."""

    events: int
    users: int
    items: int
    events_since_fit: int
    fitted_at: str
    erasures_pending: int
    refit_pending: bool
    upkeep: Status


class Route(NamedTuple):
    method: str
    path: str
    access: Access
    handler: Callable[[Service, HTTPRequest], Awaitable[Response]]
    summary: str
    answer: Any
    body: Any = None
    status: int = 200


def _one_or_many(kind: Any, most: int) -> Any:
    return Annotated[list[kind], Field(max_length=most)] | kind


ROUTES = (
    Route("POST", "/recommend", "read", Service.recommend,
          "Rank items and say why. A list of requests gets a list, in which each fails alone.",
          Result | list[Result | Error], _one_or_many(Request, MOST_REQUESTS)),
    Route("POST", "/events", "admin", Service.add_events,
          "Store events, all or none. They count in the next request.",
          Added, _one_or_many(EventRow, MOST_EVENTS)),
    Route("POST", "/items", "admin", Service.add_items,
          "Store new or changed items. What a row leaves out stays as it was.",
          Added, _one_or_many(ItemRow, MOST_ITEMS)),
    Route("DELETE", "/items/{id}", "admin", Service.remove_item,
          "Take an item out of every result, until it is restored.", Removal),
    Route("POST", "/items/{id}/restore", "admin", Service.restore_item,
          "Bring a removed item back.", Removal),
    Route("DELETE", "/users/{id}", "admin", Service.delete_user,
          "Take a user out of every answer. The erasure from disk follows.", Deletion, status=202),
    Route("POST", "/refit", "admin", Service.refit,
          "Train again in another process, and switch when it is done.", Refit, status=202),
    Route("GET", "/info", "read", Service.info, "What the index holds, and what is pending.", Info),
    Route("GET", "/metrics", "read", Service.metrics, "Metrics for Prometheus.", str),
    Route("GET", "/health", "none", Service.health, "Whether it is ready for requests.", Health),
    Route("POST", "/profile", "read", Service.profile,
          "A request's history, intents, likes and dislikes.", Profile, Request),
    Route("GET", "/items", "read", Service.find_items,
          "Search for items by their id, or by words of their title.", list[FoundItem]),
    Route("GET", "/users", "admin", Service.find_users,
          "Some users' ids: those that begin with q, or any.", list[str]),
    Route("GET", "/facets", "read", Service.facets,
          "The categories and attributes to filter by.", Facets),
)  # fmt: skip


def create_app(service: Service, keys: Keys) -> FastAPI:
    app, schema = guarded_app(keys), openapi()
    for route in ROUTES:
        name, path = route.handler.__name__, route.path.replace("{id}", "{id:path}")
        endpoint = needing(route.access, getattr(service, name))
        app.add_api_route(path, endpoint, methods=[route.method], name=name)

    async def describe(request: HTTPRequest) -> Response:
        return reply(schema)

    app.add_api_route("/openapi.json", describe, name="openapi")
    for path, (name, media_type) in PAGE.items():
        app.add_api_route(path, _file(name, media_type), name="page")
    return app


def _file(name: str, media_type: str) -> Handler:
    content = (files("r3rec.server") / "page" / name).read_bytes()

    async def endpoint(request: HTTPRequest) -> Response:
        return Response(content, headers=PAGE_HEADERS, media_type=media_type)

    return endpoint


def openapi() -> dict[str, Any]:
    """FastAPI could infer it only by checking each request twice, and failing a list as a whole."""
    types: dict[Any, Any] = {"error": Error}
    for route in ROUTES:
        types |= {(route.handler, "answer"): route.answer, (route.handler, "body"): route.body}
    found, shared = TypeAdapter.json_schemas(
        [(key, "validation", TypeAdapter(kind)) for key, kind in types.items()],
        ref_template="#/components/schemas/{model}",
    )

    def content(key: Any) -> dict[str, Any]:
        media_type = "text/plain" if types[key] is str else "application/json"
        return {"content": {media_type: {"schema": found[key, "validation"]}}}

    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES:
        operation: dict[str, Any] = {
            "operationId": route.handler.__name__,
            "summary": route.summary,
            "description": f"Key: {route.access}.",
            "security": [] if route.access == "none" else [{"key": []}],
            "parameters": _parameters(route),
            "responses": {
                str(route.status): {"description": "Done", **content((route.handler, "answer"))},
                "4XX": {"description": "The request is at fault", **content("error")},
                "503": {"description": "Try again shortly", **content("error")},
            },
        }
        if route.body:
            operation["requestBody"] = {"required": True, **content((route.handler, "body"))}
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "r3rec", "version": version("r3rec")},
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _parameters(route: Route) -> list[dict[str, Any]]:
    text = {"type": "string", "maxLength": limits.ID_LENGTH}
    if "{id}" in route.path:
        return [{"name": "id", "in": "path", "required": True, "schema": text | {"minLength": 1}}]
    is_search = route.handler in (Service.find_items, Service.find_users)
    return [{"name": "q", "in": "query", "schema": text}] if is_search else []
