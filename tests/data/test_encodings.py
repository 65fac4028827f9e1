"""A catalogue in a code page is read right, or refused with the cause."""

import pytest
from readings import values

from r3rec.data.errors import InputError
from r3rec.data.reading.requests import read_requests

TITLES = {
    "cp1252": ["Crème brûlée dish", "Men’s wool socks", "Gift voucher £20", "Jalapeño sauce"],
    "cp1251": ["Чайник из нержавеющей стали", "Полотенце для ванной", "Набор столовых приборов"],
    "cp932": ["ステンレスのやかん", "やわらかいバスタオル", "木のスプーンとフォークのセット"],
}


def catalogue(titles):
    return "item_id,title\n" + "".join(f"{n},{title}\n" for n, title in enumerate(titles))


@pytest.mark.parametrize("english", [0, 20_000])
@pytest.mark.parametrize("encoding", TITLES)
def test_a_code_page_is_told_from_the_text_wherever_that_stands(read, encoding, english):
    titles = ["A plain mug"] * english + TITLES[encoding]
    reading = read(items=catalogue(titles).encode(encoding))
    assert reading.dataset.items["title"].to_list() == titles
    assert any(f"Files read as {encoding}" in note for note in reading.notes)


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Wałęsa", "cp1250"), ("Dřevěná lžíce na vaření", "cp1250"), ("Чай", "cp1251")],
)
def test_too_little_text_is_asked_about_not_guessed(read, title, encoding):
    items = catalogue(["A plain mug", title]).encode(encoding)
    with pytest.raises(InputError, match=rf"items\.csv: .*cannot be told.*--encoding {encoding}"):
        read(items=items)
    assert read(items=items, encoding=encoding).dataset.items["title"][1] == title


@pytest.mark.parametrize("encoding", TITLES)
def test_files_joined_from_two_encodings_are_refused(read, encoding):
    items = catalogue(TITLES[encoding] * 9).encode(encoding) + "99,Größe Ω\n".encode()
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read(items=items)


def test_a_named_code_page_does_not_garble_the_other_file_which_is_utf_8(read):
    items = catalogue(["Wałęsa"]).encode("cp1250")
    dataset = read("user_id,item_id\nMichał,0\n", items, encoding="cp1250").dataset
    assert (dataset.events["user_id"][0], dataset.items["title"][0]) == ("Michał", "Wałęsa")


def test_utf_16_without_its_mark_is_named(read):
    with pytest.raises(InputError, match="--encoding utf-16-le"):
        read(items=catalogue(["Mug"]).encode("utf-16-le"))


def test_a_request_file_is_not_sent_to_an_option_that_it_lacks(save):
    with pytest.raises(InputError, match=r"save the file as UTF-8$"):
        read_requests(save('{"user_id": "Wałęsa"}'.encode("cp1250")))


def test_an_index_remembers_the_code_page_that_was_named(read):
    built = read(items=catalogue(["Wałęsa"]).encode("cp1250"), encoding="cp1250")
    for day in (catalogue(["Łódź"]), "item_id,title,price\n0,Łódź,4\n"):
        assert values(read(items=day.encode("cp1250"), onto=built), "title") == {"0": "Łódź"}
        assert values(read(items=day.encode("utf-8"), onto=built), "title") == {"0": "Łódź"}


@pytest.mark.parametrize(("title", "encoding"), [("Чай", "cp1251"), ("Чай", "utf-16-le")])
def test_a_small_file_is_read_as_the_first_one_was(read, title, encoding):
    named = {"encoding": encoding} if "utf" in encoding else {}
    built = read(items=catalogue(TITLES["cp1251"]).encode(encoding), **named)
    for text in (title, "Mug"):
        assert values(read(items=catalogue([text]).encode(encoding), onto=built), "title") == {
            "0": text
        }


def test_another_export_that_shows_its_own_code_page_keeps_it(read):
    built = read(items=catalogue(TITLES["cp1252"]).encode("cp1252"), encoding="cp1252")
    other = catalogue(TITLES["cp1251"]).replace("item_id", "sku").encode("cp1251")
    assert list(values(read(items=other, onto=built), "title").values()) == TITLES["cp1251"]
