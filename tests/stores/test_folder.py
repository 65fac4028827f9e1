import json
import shutil
import subprocess
import sys

import pytest
from shop import stored_item, tiny_events, tiny_items

from r3rec import InputError, Recommender, Settings, StoreError
from r3rec.data.reading import read_dataset
from r3rec.graph.index.writes import build_index
from r3rec.stores.index import Index


def contents(folder):
    return {
        p: p.read_bytes()
        for p in folder.rglob("*")
        if p.is_file() and p.suffix not in (".lock", ".sqlite-shm", ".sqlite-wal")
    }


@pytest.fixture
def folder(tiny_index, tmp_path):
    return shutil.copytree(tiny_index, tmp_path / "copy.index")


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_build_never_overwrites_a_folder_that_is_not_an_index(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(StoreError, match="is not an index"):
        Recommender.build(tiny_events(), index=tmp_path, replace=True)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_build_replaces_an_index_only_when_told_to(folder):
    with pytest.raises(StoreError, match="--replace"):
        Recommender.build(tiny_events(), index=folder)
    rebuilt = Recommender.build(tiny_events().head(30), tiny_items(), index=folder, replace=True)
    assert rebuilt.info()["events"] == 30
    assert len(list(folder.glob("generation-*"))) == 1


def test_a_failed_build_leaves_things_as_they_were(folder, tmp_path):
    before = contents(folder)
    (tmp_path / "empty").mkdir()
    broken = Settings(encoder=str(tmp_path / "empty"))
    for target in (folder, tmp_path / "new"):
        with pytest.raises(InputError, match="Cannot load the encoder"):
            Recommender.build(tiny_events(), index=target, settings=broken, replace=True)
    assert contents(folder) == before
    assert not (tmp_path / "new").exists()


def test_a_newer_format_is_refused(folder):
    (folder / "manifest.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(StoreError, match="Upgrade r3rec"):
        Recommender.open(folder)


@pytest.mark.parametrize(
    "pattern", ["*/derived/items.columns.text.npy", "*/chroma/*/data_level0.bin"]
)
def test_one_changed_byte_is_refused_and_refit_mends_it(folder, pattern):
    (path,) = folder.glob(pattern)
    data = bytearray(path.read_bytes())
    data[300] ^= 1
    path.write_bytes(data)
    with pytest.raises(StoreError, match="r3rec refit"):
        Recommender.open(folder)
    Recommender(Index(folder)).refit()
    assert Recommender.open(folder).info()["events"] == len(tiny_events())


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("manifest.json", "backup"),
        ("truth.sqlite", "backup"),
        ("*/chroma/chroma.sqlite3", "refit"),
    ],
)
def test_a_truncated_file_is_refused_with_advice(folder, pattern, advice):
    (path,) = folder.glob(pattern)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(StoreError, match=advice):
        Recommender.open(folder)


def test_a_lost_manifest_does_not_cost_the_events(folder):
    (folder / "manifest.json").unlink()
    with pytest.raises(StoreError, match="--replace"):
        Recommender.build(tiny_events(), index=folder)
    assert list(folder.glob("truth.sqlite"))


@pytest.mark.parametrize("spoil", ["! cat /dev/zero > disk/filler", "mount -o remount,ro disk"])
def test_an_index_on_a_full_or_read_only_disk_still_answers(folder, tmp_path, spoil):
    private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mkdir -p disk; mount -t tmpfs -o size=16m none disk"
    if not shutil.which("unshare") or subprocess.run([*private, mount], cwd=tmp_path).returncode:
        pytest.skip("needs mount namespaces")
    twice = "from r3rec import Recommender as R; import json; R.open('disk/copy.index').close(); "
    twice += "print(json.dumps(R.open('disk/copy.index').recommend(history=['p1'])))"
    ask = f'"$0" -c "{twice}"'
    script = f"{mount}; cp -r copy.index disk; {spoil}; {ask}"
    answer = subprocess.check_output([*private, script, sys.executable], cwd=tmp_path)
    assert json.loads(answer) == Recommender.open(folder).recommend(history=["p1"])


def test_a_zeroed_page_of_the_database_is_called_damage_or_does_no_harm(live, tmp_path):
    live.add(items=[{"item_id": "long", "title": "Saga", "description": "and then " * 2000}])
    user, database = tiny_events()["user_id"][0], (live.index.folder / "truth.sqlite").read_bytes()
    outcomes = []
    for start in range(0, len(database), 4096):
        copy = shutil.copytree(live.index.folder, tmp_path / str(start))
        (copy / "truth.sqlite").write_bytes(
            database[:start] + bytes(4096) + database[start + 4096 :]
        )
        try:
            with Recommender.open(copy) as recommender:
                recommender.forget(user)
                assert stored_item(recommender, "long") == stored_item(live, "long")
        except StoreError as error:
            assert "is damaged" in str(error)
            outcomes.append(start)
        shutil.rmtree(copy)
    assert len(outcomes) > 0.8 * len(database) / 4096


def test_a_refit_that_mends_a_damaged_file_keeps_the_tags(tmp_path):
    dataset = read_dataset(tiny_events(), tiny_items()).dataset
    index = build_index(
        dataset,
        tmp_path / "index",
        Settings(),
        tagger=lambda items: [["zebra stripes"]] * len(items),
    )
    next(index.folder.glob("*/derived/fields.json")).write_text("")
    Recommender(Index(index.folder)).refit()
    best = Recommender.open(index.folder).recommend()["recommendations"]
    assert any("zebra stripes" in item["evidence"]["keyphrases"] for item in best)
    with index.reading() as database:
        assert all(item["tags"] == ["zebra stripes"] for item in database.truth().items)
