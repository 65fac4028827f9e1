"""What each route does. The work is done in lanes, so the event loop only reads and writes."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from r3rec.data import limits
from r3rec.data.errors import InputError
from r3rec.recommender import Recommender
from r3rec.server import metrics, upkeep
from r3rec.server.answers import PATIENCE, Answers
from r3rec.server.browsing import Browser
from r3rec.server.lane import Lane, one_by_one
from r3rec.server.settings import ServerSettings
from r3rec.server.wire import Refusal, read_json, reply
from r3rec.stores import erasure, posts

MOST_EVENTS = 10_000
MOST_ITEMS = 1_000
EDITS_WAITING = 64


class Service:
    def __init__(self, recommender: Recommender, settings: ServerSettings) -> None:
        self._recommender, self._index = recommender, recommender.index
        self._answers, self._browser = Answers(recommender, settings), Browser(self._index)
        # A write has no patience to run out of: an erasure keeps writers out for seconds.
        store = partial(posts.store, self._index)
        self._events = Lane("events", store, batch=MOST_EVENTS, room=5 * MOST_EVENTS)
        self._edits = Lane("edits", one_by_one, batch=1, room=EDITS_WAITING)
        self._lookups = Lane("lookups", one_by_one, batch=1, room=64, patience=PATIENCE)
        self._checks = Lane("checks", one_by_one, batch=1, room=64)

    async def recommend(self, request: Request) -> Response:
        body = await read_json(request)
        answers = await self._answers.to(body if isinstance(body, list) else [body])
        if isinstance(body, list):
            return reply([own.body if isinstance(own, Refusal) else own for own in answers])
        return answers[0].response() if isinstance(answers[0], Refusal) else reply(answers[0])

    async def add_events(self, request: Request) -> Response:
        rows = _rows(await read_json(request), MOST_EVENTS)
        added = await self._events.do(rows, max(len(rows), 1))
        metrics.EVENTS.labels("stored").inc(added.events)
        metrics.EVENTS.labels("skipped").inc(added.skipped_events)
        return reply(added)

    async def add_items(self, request: Request) -> Response:
        rows = _rows(await read_json(request), MOST_ITEMS)
        return reply(await self._edits.do(partial(posts.store_items, self._index, rows)))

    async def remove_item(self, request: Request) -> Response:
        await self._edit_one(self._recommender.remove, request)
        return reply({"item_id": request.path_params["id"], "removed": True})

    async def restore_item(self, request: Request) -> Response:
        await self._edit_one(self._recommender.restore, request)
        return reply({"item_id": request.path_params["id"], "removed": False})

    async def delete_user(self, request: Request) -> Response:
        events = await self._edit_one(partial(erasure.withdraw, self._index), request)
        return reply({"events": events, "erasure": "pending"}, 202)

    async def refit(self, request: Request) -> Response:
        await self._edits.do(partial(upkeep.ask_for_refit, self._index))
        return reply({"refit": "pending"}, 202)

    async def info(self, request: Request) -> Response:
        def info() -> dict[str, Any]:
            # In this order, a task that ends meanwhile is not taken for done before it shows.
            status = upkeep.status()
            return self._recommender.info() | {"upkeep": status}

        return reply(await self._lookups.do(info))

    async def health(self, request: Request) -> Response:
        await self._checks.do(lambda: self._index.snapshot().revision)
        return reply({"status": "ready"})

    async def metrics(self, request: Request) -> Response:
        return Response(await self._checks.do(self._exposition), media_type=metrics.CONTENT_TYPE)

    async def find_items(self, request: Request) -> Response:
        return reply(await self._lookups.do(partial(self._browser.items, _search_text(request))))

    async def find_users(self, request: Request) -> Response:
        return reply(await self._lookups.do(partial(self._browser.users, _search_text(request))))

    async def facets(self, request: Request) -> Response:
        return reply(await self._lookups.do(self._browser.facets))

    async def profile(self, request: Request) -> Response:
        body = await read_json(request)
        return reply(await self._lookups.do(partial(self._browser.profile, body)))

    async def _edit_one(self, edit: Callable[[list[str]], Any], request: Request) -> Any:
        def call() -> Any:
            try:
                return edit([request.path_params["id"]])
            except InputError as error:
                code: Any = "not_found" if error.field == "id" else "conflict"
                message = str(error).replace(str(self._index.folder), "the index")
                raise Refusal(code, message, "id") from None

        return await self._edits.do(call)

    def _exposition(self) -> bytes:
        with self._index.reading() as database:
            fit, place = database.manifest().fit, database.head().cursor.place
            pending = len(database.withdrawn())
        fitted_at, status = datetime.fromisoformat(fit.time).timestamp(), upkeep.status()
        return metrics.exposition(
            {
                "events_since_fit": ("Events added since the last fit.", place - fit.cursor.place),
                "fit_timestamp_seconds": ("When the last fit began.", fitted_at),
                "erasures_pending": ("Deleted users who are still on the disk.", pending),
                "upkeep_running": ("Whether a refit or erasure runs.", bool(status["running"])),
                "upkeep_failures": ("Refits or erasures that failed in a row.", status["failures"]),
            }
        )


def _rows(body: Any, most: int) -> list[Any]:
    rows = [body] if isinstance(body, dict) else body
    if not isinstance(rows, list):
        raise InputError("The body must be a list of rows.")
    if len(rows) > most:
        raise Refusal("too_large", f"A post may have {most:,} rows. Send them in parts.")
    return rows


def _search_text(request: Request) -> str:
    if len(text := request.query_params.get("q", "").strip()) > limits.ID_LENGTH:
        raise InputError(f"A search may have {limits.ID_LENGTH} characters.", "q")
    return text
