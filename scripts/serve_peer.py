"""RecTools' SASRec behind r3rec's own server: the same workers, guard, batching lane and JSON.

It runs in the peer's environment, with r3rec on PYTHONPATH. `serve_load.py` starts it.
"""

import argparse
import gc
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from r3rec.server.processes import listening, run_workers

BATCH, ROOM = 64, 256


def make_app(folder: Path) -> Any:
    import torch
    from peer_timing import recommend
    from rectools import Columns
    from rectools.models import SASRecModel
    from threadpoolctl import threadpool_limits

    from r3rec.server.guard import guarded_app, needing
    from r3rec.server.lane import Lane
    from r3rec.server.settings import Keys
    from r3rec.server.wire import read_json, reply

    warnings.simplefilter("ignore")
    threadpool_limits(1)
    torch.set_num_threads(1)
    model = SASRecModel.load(folder / "games.sasrec")

    def answer(requests: list[Any]) -> list[Any]:
        found = recommend(model, [request["history"] for request in requests])
        answers: list[Any] = [{"recommendations": []} for _ in requests]
        columns = (found[name].tolist() for name in (Columns.User, Columns.Item, Columns.Score))
        for user, item, score in zip(*columns, strict=True):
            answers[user]["recommendations"].append({"item_id": item, "score": score})
        return answers

    async def handle(request: Any) -> Any:
        return reply(await lane.do(await read_json(request)))

    async def handle_alone(request: Any) -> Any:
        return reply(await single.do(await read_json(request)))

    async def health(request: Any) -> Any:
        return reply({"status": "ready"})

    lane, app = Lane("recommend", answer, batch=BATCH, room=ROOM), guarded_app(Keys())
    app.add_api_route("/recommend", needing("read", handle), methods=["POST"])
    single = Lane("alone", answer, batch=1, room=ROOM)
    app.add_api_route("/alone", needing("read", handle_alone), methods=["POST"])
    app.add_api_route("/health", needing("none", health))
    answer([{"history": list(model.data_preparator.get_known_item_ids()[:3])}])
    gc.collect()
    gc.freeze()
    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--workers", type=int, required=True)
    arguments = parser.parse_args()
    with listening("127.0.0.1", arguments.port) as listener:
        run_workers(partial(make_app, arguments.folder), listener, arguments.workers)
