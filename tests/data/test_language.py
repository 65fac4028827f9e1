import polars as pl
import pytest

from r3rec.data.language import MULTILINGUAL_ENCODER, default_encoder
from r3rec.data.reading import read_dataset
from r3rec.data.sample import sample_items
from r3rec.data.settings import Settings
from r3rec.signals.paper.keyphrases import pmi_chunks
from r3rec.signals.paper.terms import TermCounts, words_and_pairs, words_in


def encoder(titles):
    return default_encoder(pl.DataFrame({"title": titles.split(","), "description": ""}))


@pytest.mark.parametrize("language", ["de", "hi", "zh"])
def test_other_languages_get_the_multilingual_encoder(read, language):
    items = read(items=f"non-english/{language}.csv").dataset.items
    assert default_encoder(items) == MULTILINGUAL_ENCODER


@pytest.mark.parametrize(
    "titles",
    [
        "",
        "Mug,Tea",
        "Latte,Cappuccino,Espresso,Croissant,Panini,Americano,Mocha,Tiramisu,Bagel,Iced Tea",
        "Nike,Adidas,Puma,Gucci,Prada,Versace,Chanel,Dior,Hermès,Lancôme,Bosch,Miele,Xiaomi,Zara",
        "Samsung Galaxy S24 Ultra,Sony WH-1000XM5,Nikon Z6 II,Lenovo ThinkPad X1,Asus ZenBook 14",
    ],
)
def test_names_and_brands_stay_english(titles):
    assert encoder(titles) == Settings().encoder


def test_the_sample_is_english():
    assert default_encoder(read_dataset(None, sample_items()).dataset.items) == Settings().encoder


@pytest.mark.parametrize(
    ("events", "items"),
    [
        (None, "ml-1m/movies.dat"),
        (None, "ml-latest-small/movies.csv"),
        (None, "beauty/items.csv.gz"),
        (None, "amazon-gift-cards/meta_Gift_Cards.json.gz"),
        ("online-retail", None),
    ],
)
def test_the_real_catalogues_are_english(real_data, events, items):
    dataset = read_dataset(events and real_data / events, items and real_data / items).dataset
    assert default_encoder(dataset.items) == Settings().encoder


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("कॉफी फिल्टर पेपर", ["कॉफी", "फिल्टर", "पेपर"]),
        ("户外露营帐篷2L", ["户外", "露营", "帐篷", "2l"]),
        ("ステンレスのやかん", ["ステンレス", "の", "やかん"]),
        ("Men's R&D Café ½", ["men's", "r&d", "café", "½"]),
    ],
)
def test_words_are_cut_rightly(text, words):
    assert words_in(text) == words


@pytest.mark.parametrize(
    ("title", "others", "phrases"),
    [
        ("यात्रा का बैग", 0, ["यात्रा", "बैग"]),
        ("儿童的积木玩具", 0, ["儿童", "积木玩具"]),
        ("Taza con asa", 0, ["taza", "asa"]),
        ("Con Air", 100, ["con air"]),
    ],
)
def test_phrases_are_whole_words_without_stop_words(title, others, phrases):
    counts = TermCounts.of(map(words_and_pairs, [title, *["Thing"] * others]))
    assert pmi_chunks(title, counts) == phrases
