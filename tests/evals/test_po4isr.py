import json
from pathlib import Path

import numpy as np
import pytest
from po4isr_double import title, write_benchmark
from scipy.stats import spearmanr

from r3rec.data.errors import InputError
from r3rec.evals.peer import export_splits, read_peers
from r3rec.evals.po4isr import SEEDS, load_benchmark
from r3rec.evals.po4isr_files import chain_windows, split_titles


def sessions_of(benchmark):
    grouped = benchmark.dataset.events.group_by("user_id", maintain_order=True).agg("item_id")
    return [[int(item) for item in row] for row in grouped["item_id"]]


def test_titles_may_hold_quotes_commas_and_numbers():
    titles = ['12" Pan", "Red"', 'Vol. 2."Live", 7."x', "Plain"]
    listed = ", ".join(f'{n}."{text}"' for n, text in enumerate(titles, 1))
    assert split_titles(f" [{listed}]") == titles


def test_only_full_windows_that_slide_by_one_are_chained():
    rows = [list(row) for row in ("abc", "bcd", "cde", "de", "ef", "xyz")]
    assert ["".join(row) for row in chain_windows(rows, 3)] == ["abcde", "de", "ef", "xyz"]


def test_windows_and_whole_sequences_give_the_same_films(tmp_path):
    whole = list(range(1, 26))
    loaded = []
    for name, rows in {"windows": [whole[n : n + 20] for n in range(6)], "whole": [whole]}.items():
        folder = write_benchmark(tmp_path / name, "ml-1m", [*rows, [40, 41]])
        (folder / "ml-1m").mkdir()
        (folder / "ml-1m" / "movies.dat").write_text(
            f"7::{title(1)} (Épopée) (1990)::Drama|War\n8::{title(1)} (1999)::Comedy|Drama\n",
            encoding="latin-1",
        )
        loaded.append(load_benchmark("ml-1m", folder / "po4isr" / "Dataset"))
    assert [sessions_of(benchmark) for benchmark in loaded] == [[whole, [40, 41]]] * 2
    assert loaded[0].dataset.items.filter(item_id="1").row(0)[:3] == ("1", title(1), ["Drama"])
    assert not loaded[0].notes and "stand-in" in loaded[1].notes[0]


def test_a_pickle_that_is_not_an_array_is_refused_unrun(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    write_benchmark(tmp_path)
    np.save(tmp_path / "po4isr/Dataset/games/ID/train.npy", np.array([Touch()], dtype=object))
    with pytest.raises(InputError, match="not an array"):
        load_benchmark("games", tmp_path)
    assert not (tmp_path / "ran").exists()


def test_missing_files_are_named(tmp_path):
    with pytest.raises(InputError, match="holds no games benchmark"):
        load_benchmark("games", tmp_path)
    (write_benchmark(tmp_path) / "po4isr/Dataset/games/ID/valid.npy").unlink()
    with pytest.raises(InputError, match=r"valid\.npy"):
        load_benchmark("games", tmp_path)


def test_a_peer_is_read_only_for_the_splits_that_it_ranked(tmp_path):
    benchmark = load_benchmark("games", write_benchmark(tmp_path / "a"))
    other = load_benchmark("games", write_benchmark(tmp_path / "b", train=[[1, 2], [3, 4, 5]]))
    with pytest.raises(InputError, match="missing"):
        read_peers(benchmark, "test", tmp_path)
    splits = json.loads(export_splits(benchmark, tmp_path).read_text())
    places = [[number, 0] for number in range(len(splits["test"]))]
    ranks = {"test": {"slate": places, "catalogue": places}}
    system = {"name": "Peer", "chosen": {"width": 3}, "tried": [{}], "ranks": ranks}
    content = {"digest": splits["digest"], "systems": [system]}
    (tmp_path / "games.ranks.json").write_text(json.dumps(content))
    (peer,) = read_peers(benchmark, "test", tmp_path)
    assert peer.ranks["slate"].above.tolist() == list(range(100))
    assert peer.ranks["catalogue"].above.tolist() == list(range(20))
    with pytest.raises(InputError, match="other splits"):
        read_peers(other, "test", tmp_path)


@pytest.mark.parametrize(
    ("name", "validation", "test"),
    [("ml-1m", 1000, 1000), ("games", 1000, 1000), ("bundle", 100, 238)],
)
def test_the_real_slates_are_whole(real_data, name, validation, test):
    benchmark = load_benchmark(name, real_data)
    catalogue = set(benchmark.dataset.items["item_id"])
    assert len(benchmark.validation) == validation
    assert {seed: len(trials) for seed, trials in benchmark.test.items()} == dict.fromkeys(
        SEEDS, test
    )
    assert set(benchmark.dataset.events["item_id"]) <= catalogue
    for trial in benchmark.validation + benchmark.trials("test"):
        assert trial.candidates.count(trial.target) == 1
        assert {*trial.seen, *trial.candidates} <= catalogue


def test_the_real_games_give_no_hint_of_their_ids(real_data):
    items = load_benchmark("games", real_data).dataset.items
    assert abs(spearmanr(items["item_id"].cast(int), range(items.height)).statistic) < 0.03
    assert not (items["title"] == items["item_id"]).any()


def test_the_real_bundle_trains_on_no_held_out_session(real_data):
    benchmark = load_benchmark("bundle", real_data)
    trained = benchmark.dataset.events.group_by("user_id").agg("item_id")["item_id"].to_list()
    held_out = {(*t.seen, t.target) for t in benchmark.validation + benchmark.test[0]}
    assert len(trained) == 2108
    assert held_out.isdisjoint(map(tuple, trained))
