import polars as pl

from r3rec.data.reading import read_dataset
from r3rec.data.sample import sample_events, sample_items, write_sample


def test_the_seed_decides_the_events():
    assert sample_events(1, 20).equals(sample_events(1, 20))
    assert not sample_events(1, 20).equals(sample_events(2, 20))


def test_the_files_read_as_the_frames_do(tmp_path):
    write_sample(tmp_path)
    files = read_dataset(tmp_path / "events.csv", tmp_path / "items.csv")
    frames = read_dataset(sample_events(), sample_items())
    assert files.dataset.events.equals(frames.dataset.events)
    assert files.dataset.items.equals(frames.dataset.items)
    assert files.dataset.items["title"].n_unique() == files.dataset.items.height > 300
    assert not files.stand_ins["title"]


def test_shoppers_like_and_dislike_whole_shelves():
    events = sample_events().join(sample_items(), "item_id")
    spread = events.group_by("user_id", "categories").agg(pl.col("rating").std())["rating"].mean()
    assert spread < 0.7 * events["rating"].std()
    assert 0.1 < (events["rating"] <= 2).mean() < 0.3


def test_an_accessory_follows_its_product():
    events = sample_events().with_columns(next=pl.col("item_id").shift(-1).over("user_id"))
    after_machine = events.filter(item_id="p1")["next"].drop_nulls()
    assert after_machine.mode().to_list() == ["p2"]
