import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from shop import files_holding, history, ids, scores, state_of, stored_item, tiny_events, tiny_items

from r3rec import InputError, Recommender, StoreError
from r3rec.signals.numeric.arrays import Ragged
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk.generation import read_frozen
from r3rec.stores.disk.truth import text_of

ITEMS = tiny_items()["item_id"].to_list()
USERS = tiny_events()["user_id"].unique(maintain_order=True).to_list()
LATER = 1_770_000_000
KAYAK = {"item_id": "007", "title": "Inflatable Sea Kayak", "categories": "Boats"}


def liked(user, *items):
    return [{"user_id": user, "item_id": item, "timestamp": LATER, "rating": 5} for item in items]


def sketch_of(snapshot, user):
    """A user's row, their vector and terms in the memory, and what they liked."""
    memory, (_, row) = (
        snapshot.memory,
        snapshot.log.find(user) or (None, len(snapshot.memory.homes)),
    )
    if row >= len(memory.homes) or memory.homes[row] < 0:
        return None
    own = memory.parts[memory.homes[row]].select(np.array([memory.places[row]]))
    return row, own.vectors.vectors(), own.terms, own.liked.values


def test_an_added_event_reaches_the_next_request(live):
    first = ids(live.recommend(user_id=USERS[0]))[0]
    assert live.add(liked(USERS[0], first)).events == 1
    assert first not in ids(live.recommend(user_id=USERS[0], k=100))
    assert live.info()["events_since_fit"] == 1


@pytest.mark.parametrize("view", ["dense", "sparse"])
def test_an_added_user_is_found_in_each_view(live, view):
    live.add(liked("newcomer", "007"), [KAYAK])
    snapshot = live.index.snapshot()
    row, vector, terms, _ = sketch_of(snapshot, "newcomer")
    query = (vector, Ragged.of([[]])) if view == "dense" else (0 * vector, terms)
    assert snapshot.memory.search(*query, np.array([-1]), snapshot.settings).users[0, 0] == row
    assert row not in snapshot.memory.search(*query, np.array([row]), snapshot.settings).users


def test_a_new_item_is_retrieved_filtered_and_kept_apart_from_its_number(live):
    live.add(items=[KAYAK, {"item_id": "7", "title": "Kayak Paddle", "categories": "Boats"}])
    assert ids(live.recommend(history=["007"]))[0] == "7"
    assert sorted(ids(live.recommend(include_categories=["boats"]))) == ["007", "7"]


def test_a_changed_item_shows_its_new_text_and_keeps_what_the_file_left_out(live):
    before = live.recommend(candidates=ITEMS[:1])["recommendations"][0]["evidence"]
    live.add(items=[{"item_id": ITEMS[0], "title": "Walnut Chess Set"}])
    live.add(liked("someone", ITEMS[0]))
    (after,) = live.recommend(candidates=ITEMS[:1])["recommendations"]
    assert after["title"] == "Walnut Chess Set"
    assert any("chess" in phrase for phrase in after["evidence"]["keyphrases"])
    assert after["evidence"]["categories"] == before["categories"]
    assert after["evidence"]["signals"]["popularity"] > before["signals"]["popularity"] > 0


def test_adding_the_same_file_twice_changes_nothing_but_repeated_rows_count(live):
    rows = liked("twice", ITEMS[0], ITEMS[0])
    assert live.add(rows).events == 2
    revision = live.index.snapshot().revision
    for again in (live.add(rows), live.add(tiny_events(), tiny_items())):
        assert (again.events, again.items) == (0, 0)
    assert live.index.snapshot().revision == revision


def test_a_removed_item_is_in_no_result_or_evidence_until_restored(live):
    gone = tiny_events()["item_id"].mode().sort()[0]
    title = stored_item(live, gone)["title"]
    live.remove(gone)
    for step in (lambda: None, lambda: live.add(tiny_events(), tiny_items()), live.refit):
        step()
        for user in USERS:
            shown = json.dumps(live.recommend(user_id=user, k=100, allow_repeats=True))
            assert f'"{gone}"' not in shown
            assert title not in shown
        steps = live.graph.stream({"user_id": USERS[0], "candidates": ITEMS}, stream_mode="updates")
        assert f'"{gone}"' not in json.dumps(list(steps))
        assert title not in json.dumps(live.index.frozen_slates())
    live.restore(gone)
    assert ids(live.recommend(candidates=[gone])) == [gone]
    assert any(item == gone for user in USERS for item, _ in history(live, user))


def test_forget_erases_a_user_from_every_file_and_old_exports_do_not_revive_them(live):
    memory, folder = live.index.snapshot().derived.memory, live.index.folder
    place = next(last for first, last in memory.holders if first < 0)
    user = live.index.snapshot().log.fitted.user_ids[memory.sketches.users[place]]
    (row,) = np.flatnonzero(memory.holders[:, 1] == place)
    collection = live.index.snapshot().memory.dense._view._collection
    in_chroma = collection.get(str(row), include=["embeddings"])["embeddings"].astype(np.float32)
    traces = [user.encode(), memory.sketches.vectors.codes[place].tobytes(), in_chroma.tobytes()]
    assert all(files_holding(folder, trace) for trace in traces)

    assert live.forget(user) == len(tiny_events().filter(user_id=user))
    assert live.add(tiny_events()).events == 0
    assert not any(files_holding(folder, trace) for trace in traces)
    assert "no user" in live.recommend(user_id=user)["warnings"][0]
    Recommender.build(tiny_events(), tiny_items(), index=folder, replace=True)
    assert not files_holding(folder, user.encode())
    assert live.add(liked(user, ITEMS[0])).events == 1


def test_forget_reaches_the_frozen_slates(sample_index, tmp_path):
    recommender = Recommender.open(shutil.copytree(sample_index, tmp_path / "copy"))
    record = read_frozen(recommender.index.folder, recommender.index.snapshot().generation)[0]
    users, sketch = [record.user_id, record.neighbour_ids[0]], record.slate["case"]["sketches"][0]
    recommender.forget(users)
    slates = recommender.index.frozen_slates()
    assert slates
    assert record.slate not in slates
    assert not files_holding(recommender.index.folder, sketch.encode())
    assert not any(files_holding(recommender.index.folder, f'"{user}"'.encode()) for user in users)


def test_an_unknown_id_changes_nothing(live):
    before = live.info()
    for write, known in ((live.remove, ITEMS[0]), (live.forget, USERS[0])):
        with pytest.raises(InputError, match="'typo'"):
            write([known, "typo"])
    assert live.info() == before


def test_refit_learns_from_added_events(live):
    live.add([row for n in range(30) for row in liked(f"fan{n}", "007")], [KAYAK])
    live.refit()
    assert ids(live.recommend())[0] == "007"
    assert live.info()["events_since_fit"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_writes_leaves_the_stores_of_a_fresh_build(live, tmp_path, seed):
    draw = random.Random(seed)
    rows, removed = tiny_events().to_dicts(), set()
    writes = ["add"] * 6 + ["remove"] * 2 + ["forget"] * (seed > 0)
    for write in draw.sample(writes, len(writes)):
        if write == "add":
            time = draw.choice(rows)["timestamp"]
            new = [
                {"user_id": user, "item_id": item, "timestamp": time, "rating": draw.randint(1, 5)}
                for user in [draw.choice([*USERS, "new"])]
                for item in draw.sample(ITEMS, 3)
            ]
            live.add(new)
            rows += new
        elif write == "remove":
            removed.add(item := draw.choice(ITEMS))
            live.remove(item)
        else:
            live.forget(user := draw.choice(USERS))
            rows = [row for row in rows if row["user_id"] != user]
    fresh = Recommender.build(pl.DataFrame(rows), tiny_items(), index=tmp_path / "fresh")
    fresh.remove(removed)
    if seed:  # as after any new generation, the statistics leave out what was removed
        fresh.refit()
        live.refit()

    def stores(recommender):
        snapshot, found = recommender.index.snapshot(), {}
        catalogue, everyone = snapshot.catalogue, snapshot.settings.changed({"neighbours": 100})
        for user in [*USERS, "new"]:
            found[user] = [history(recommender, user)]
            if sketch := sketch_of(snapshot, user):
                row, vector, terms, liked = sketch
                assert row in snapshot.memory.search(vector, terms, np.array([-1]), everyone).users
                found[user] += map(catalogue.phrases, snapshot.memory.words(row))
                found[user] += [sorted(catalogue.ids[item] for item in liked)]
        people = snapshot.popularity.of_items(catalogue.rows(ITEMS))[0]
        return found, people.tolist()

    assert stores(live) == stores(Recommender.open(live.index.folder))
    assert stores(live) == stores(fresh)


def test_threads_share_a_recommender_while_it_is_written_to(live):
    expected = set(ITEMS[1:6])

    def read(_):
        return set(scores(live.graph.invoke({"history": ITEMS[:1], "candidates": ITEMS[1:6]})))

    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(live.add, liked(f"w{n}", ITEMS[n])) for n in range(8)]
        writes.append(pool.submit(live.forget, USERS[0]))
        reads = list(pool.map(read, range(150)))
    assert all(found == expected for found in reads)
    assert [write.result().events for write in writes[:8]] == [1] * 8
    assert all(live.index.snapshot().log.find(f"w{n}") for n in range(8))


def test_a_reader_sees_another_processs_writes_whole(live):
    script = f"""
from r3rec import Recommender
writer = Recommender.open({str(live.index.folder)!r})
for turn in range(6):
    event = {{"user_id": "pairs", "timestamp": {LATER} + turn}}
    writer.add([{{**event, "item_id": item}} for item in {ITEMS[:2]}])
    if turn == 3:
        writer.forget({USERS[0]!r})
"""
    with subprocess.Popen([sys.executable, "-c", script]) as writer:
        while writer.poll() is None:
            assert len(state_of(live, user_id="pairs")["events"]) % 2 == 0
            assert live.graph.invoke({"history": ITEMS[:2]})["recommendations"]
    assert writer.returncode == 0
    assert len(state_of(live, user_id="pairs")["events"]) == 12
    assert live.index.snapshot().log.find(USERS[0]) is None


def test_a_second_writer_is_refused_once_it_has_waited(live, monkeypatch):
    monkeypatch.setattr(folders, "WAIT_SECONDS", 0.05)
    with live.index.writing(), ThreadPoolExecutor(1) as pool:
        refusal = pool.submit(live.remove, ITEMS[0]).exception()
    assert isinstance(refusal, StoreError)
    assert "Another process is writing" in str(refusal)


def test_a_rebuild_encodes_only_what_changed(live, monkeypatch):
    from r3rec.stores.items.encoder import Encoder

    encoded, encode = [], Encoder.encode
    before = np.array(live.index.snapshot().catalogue.table.columns["text"])

    def recording(self, texts, report=None):
        encoded.extend(texts)
        return encode(self, texts, report)

    monkeypatch.setattr(Encoder, "encode", recording)
    live.add(items=[KAYAK])
    assert encoded
    assert all(word in "inflatable sea kayak. boats" for word in map(str.lower, encoded))
    encoded.clear()
    live.refit()
    Recommender.build(tiny_events(), tiny_items(), index=live.index.folder, replace=True)
    assert encoded == []
    assert np.array_equal(live.index.snapshot().catalogue.table.columns["text"], before)


def test_stand_in_text_fills_blanks_but_overrules_nothing(live):
    def stored(item_id):
        return text_of(stored_item(live, item_id))

    before = stored(ITEMS[0])
    live.add(items=[{"item_id": ITEMS[0], "categories": "Sale"}])
    live.add(items=[{"item_id": ITEMS[0], "title": before["title"], "brand": "Acme"}])
    assert stored(ITEMS[0]) == {**before, "categories": ["Sale"]}
    live.add(items=[{"item_id": ITEMS[0], "title": "", "description": "Strong and malty"}])
    assert stored(ITEMS[0]) == {**before, "categories": ["Sale"], "description": "Strong and malty"}

    live.add(liked("someone", "bare"))
    live.add([{"user_id": "someone", "item_id": "bare", "product_name": "Brass Bell"}])
    assert stored("bare")["title"] == "Brass Bell"


def test_an_index_without_ratings_takes_its_scale_from_the_first_rated_file(tmp_path):
    def rated(*ratings):
        return [
            {"user_id": "u", "item_id": i, "rating": r}
            for i, r in zip(ITEMS, ratings, strict=False)
        ]

    recommender = Recommender.build(items=tiny_items(), index=tmp_path / "index")
    assert recommender.info()["rating_scale"] is None
    with pytest.raises(InputError, match="--rating-scale"):
        recommender.add(rated(1))
    recommender.add(rated(0, 1))
    recommender.refit()
    recommender.add(rated(1))
    assert history(recommender, "u") == [(ITEMS[1], 1), (ITEMS[0], 1)]
    # That refit left a single sketch, whose files Chroma rewrites whenever it opens them.
    assert Recommender.open(tmp_path / "index").info()["rating_scale"] == [0, 1]


def test_erasure_holds_against_other_columns_and_a_damaged_manifest(live):
    live.forget(USERS[0])
    live.remove(ITEMS[0])
    assert (
        live.add(tiny_events().filter(user_id=USERS[0]).with_columns(event=pl.lit("buy"))).events
        == 0
    )
    (live.index.folder / "manifest.json").write_text("{")
    Recommender.build(tiny_events(), tiny_items(), index=live.index.folder, replace=True)
    assert not files_holding(live.index.folder, USERS[0].encode())
    assert live.info()["removed_items"] == 1


def test_a_paused_run_does_not_return_what_was_removed_meanwhile(live):
    graph = live.graph_builder().compile(InMemorySaver(), interrupt_after=["candidates"])
    thread, best = {"configurable": {"thread_id": "1"}}, ids(live.recommend(user_id=USERS[0]))[0]
    graph.invoke({"user_id": USERS[0]}, thread)
    live.remove(best)
    assert best not in ids(graph.invoke(None, thread))


def test_the_last_item_cannot_be_removed(live):
    with pytest.raises(InputError, match="at least one item"):
        live.remove(ITEMS)
