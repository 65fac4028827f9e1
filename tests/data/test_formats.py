"""However a table was saved, it reads the same."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from readings import events_of, items_of

from r3rec.data.errors import InputError
from r3rec.data.reading import read_dataset

CLEAN = """user_id,item_id,timestamp,rating
17850,007,2024-03-25 14:30:00,4.5
17850,7,2024-03-02 09:00:00,1
12,café,2024-04-01 00:00:00,3
12,café,2024-04-01 00:00:00,3
"""
TYPED = {
    "user_id": [17850.0, 17850.0, 12.0, 12.0],
    "item_id": ["007", "7", "café", "café"],
    "timestamp": [
        datetime(2024, 3, 25, 14, 30),
        datetime(2024, 3, 2, 9),
        *[datetime(2024, 4, 1)] * 2,
    ],
    "rating": [4.5, 1.0, 3.0, 3.0],
}
RECORDS = list(csv.DictReader(io.StringIO(CLEAN)))
HEADER, BODY = CLEAN.split("\n", 1)
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(buffer):
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("export/events.csv", CLEAN)
        archive.writestr("README.txt", "An export.")


def workbook(buffer):
    with xlsxwriter.Workbook(buffer) as book:
        book.add_worksheet("About").write_row(0, 0, ["Exported by", "the shop"])
        sheet = book.add_worksheet("Orders")
        sheet.write(0, 0, "March orders")
        pl.DataFrame(TYPED).write_excel(book, sheet, position="B3")
        pl.DataFrame({"sku": ["007"], "name": ["Mug"]}).write_excel(book, "Products")


SAVED = {
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "windows-1252": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace("4.5", "4,5"),
    "pipes": CLEAN.replace(",", "|"),
    "double colons": CLEAN.replace(",", "::"),
    "spaces": CLEAN.replace(",", " , "),
    "no header": BODY,
    "other names": "Customer ID,SKU,Order Date (UTC),STARS\n" + BODY,
    "title and totals": f"Orders, March\nShop:,Ours\n\n{CLEAN},,,\n  \nTotal,,,11.5\n",
    "joined files": CLEAN.replace("\n12,", f"\n{HEADER}\n12,", 1),
    "spreadsheet ids": CLEAN.replace("17850", "17850.0").replace("007", '"=""007"""'),
    "local dates": CLEAN.replace("2024-03-25", "25/3/24").replace("2024-03-02", "2/3/24"),
    "date and time": CLEAN.replace("timestamp", "date,time").replace(" ", ","),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": written(zipped),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json array": json.dumps(RECORDS, indent=2),
    "wrapped json": json.dumps({"events": RECORDS}),
    "parquet": written(pl.DataFrame(TYPED).write_parquet),
    "gzipped parquet": gzip.compress(written(pl.DataFrame(TYPED).write_parquet)),
    "xlsx": written(workbook),
}
FRAMES = {
    "polars": pl.DataFrame(TYPED),
    "zoned": pl.DataFrame(TYPED).with_columns(
        pl.col("timestamp").dt.convert_time_zone("Asia/Tokyo")
    ),
    "pandas": pd.DataFrame(TYPED),
    "pandas objects": pd.DataFrame(TYPED).astype(object).set_index("user_id"),
    "pandas extension types": pd.DataFrame(TYPED).convert_dtypes().astype({"item_id": "category"}),
    "dicts": pl.DataFrame(TYPED).to_dicts(),
}


def test_the_clean_file(read):
    assert events_of(read(CLEAN)) == [
        ("17850", "007", 1711377000, 1),
        ("17850", "7", 1709370000, -1),
        ("12", "café", 1711929600, 0),
        ("12", "café", 1711929600, 0),
    ]


@pytest.mark.parametrize("name", SAVED)
def test_saved_forms(read, name):
    assert read(SAVED[name]).dataset.events.equals(read(CLEAN).dataset.events)


@pytest.mark.parametrize("name", FRAMES)
def test_frames(read, name):
    assert read_dataset(FRAMES[name], None).dataset.events.equals(read(CLEAN).dataset.events)


def test_one_workbook_holds_both_tables(read):
    reading = read(SAVED["xlsx"], SAVED["xlsx"])
    assert items_of(reading)[0] == ("007", "Mug", [], "")


def test_a_spreadsheets_day_numbers(read):
    events = read("user,item,date\nu,a,45376.604166667\n").dataset.events
    assert events["timestamp"].to_list() == [1711377000]


def test_a_folder_is_read_in_natural_order(save, tmp_path):
    save("user,item\nu,later\n", "day10.csv")
    save("user,item\nu,earlier\n", "day2.csv")
    save("About these files", "README.txt")
    reading = read_dataset(tmp_path, None)
    assert reading.dataset.events["item_id"].to_list() == ["earlier", "later"]
    assert any("not tables: 1" in note for note in reading.notes)


def far_cell(buffer):
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item"])
        sheet.write("XFD1048576", "x")


def repeated_text(buffer):
    pl.select(user=pl.repeat("x" * 100_000, 2_000), item=pl.lit("a")).write_parquet(buffer)


REFUSED = {
    "the file is empty": b"",
    "no column for the item .* among: user, thing": "user,thing\nu,a\n",
    "no column for the user": "item,rating\na,1\n",
    "row 3, column rating: 'good' is not a number": "user,item,rating\nu,a,1\nu,b,good\n",
    "row 2, column event: 'poke' is an unknown event type": "user,item,event\nu,a,poke\n",
    "row 2, column 3: 3 fields": "user,item\nu,a,b\n",
    "line 2: a quote": 'user,item\nu,"a\nu,b\n',
    "row 2, column item: '9.78031E.12' is an id that was rounded": "user,item\nu,9.78031E+12\n",
    "row 2, column time: .* rounded": "user,item,time\nu,a,1.71138E+12\n",
    "row 2, column user: the cell is empty": "user,item\n,a\n",
    "two different columns are named item": "user,item,item\nu,a,b\n",
    "line 2: not valid JSON": '{"user": 1, "item": 2}\n{"user": 1,\n',
    "damaged": gzip.compress(CLEAN.encode())[:-9],
    "Parquet file is damaged": SAVED["parquet"][:-20],
    "row 2, column item: longer than the limit of 512": "user,item\nu," + "a" * 513,
    "over the limit of 100,000": "user,item\n\nu," + "a" * 1_000_000,
    "longer than the limit of 100,000": "user,item,item_name\nu,a," + "a" * 1_000_000,
    "limit of 2,000 columns": "user,item" + ",x" * 3_000,
    "limit of 32 levels": '{"user": 1, "item": 2, "x": ' + "[" * 40 + "]" * 40 + "}",
    "unpacks to over": gzip.compress(bytes(2**20)) * 100,
    "200 times its size": written(repeated_text),
    "a sheet spans more": written(far_cell),
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_error_names_the_file_and_the_cause(read, message):
    with pytest.raises(InputError, match=rf"events\.csv.*{message}"):
        read(REFUSED[message])


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: no such file"):
        read_dataset(tmp_path / "gone.csv", None)


words = st.text("abé漢 ,;|:\"'\\", max_size=8).map(lambda text: " ".join(f"w{text}w".split()))


@reuses_folder
@given(
    st.dictionaries(st.from_regex(r"0{0,2}[1-9][a-c]?", fullmatch=True), words, min_size=1),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_catalogue_survives_any_dialect(read, titles, delimiter, quoting, encoding):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([("id", "title"), *titles.items()])
    items = read(items=text.getvalue().encode(encoding)).dataset.items
    assert items.select("item_id", "title").rows() == list(titles.items())


@settings(reuses_folder, max_examples=150)
@given(
    st.sampled_from([name for name in SAVED if "parquet" not in name]),
    st.integers(0, 400),
    st.integers(0, 30),
    st.binary(max_size=3) | st.text(',;"\n{}[]*^$:0-', max_size=4).map(str.encode),
)
@example("pipes", 0, 400, b"x")
def test_a_damaged_file_is_read_or_refused_in_one_line(read, name, start, length, patch):
    data = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    start %= len(data)
    data = data[:start] + patch + data[start + length :]
    for source in ({"events": data}, {"items": data}):
        try:
            dataset = read(**source).dataset
        except InputError as error:
            assert str(error).isprintable()
        else:
            assert set(dataset.events["item_id"]) <= set(dataset.items["item_id"])
            assert dataset.items["item_id"].is_unique().all()
