import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from r3rec.data.text import clean_categories, clean_text, id_spellings


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("<p>Tea &amp;amp; <b>Cake</b>s</p><p>for&nbsp;two</p>", "Tea & Cakes for two"),
        ("&lt;i&gt;Dune&lt;/i&gt; &#8211; Part 1", "Dune – Part 1"),
        ('Mug <span class="a-size-med', "Mug"),
        ('<span class="a-size-medium a-color-secondary', ""),
        ('class="title">Mug</sp', "Mug"),
        ('" />Mug', "Mug"),
        ("Mug<script>alert(1)</script><!-- note -->", "Mug"),
        ("\x1b[31mRed\x1b[0m\x00 Mug\u202e\n", "Red Mug"),
        ("var start = (new Date()).getTime();\nvar x", ""),
        ("Cafe\u0301", "Café"),
    ],
)
def test_markup_leaves_text_clean(raw, clean):
    assert clean_text(raw) == clean


@pytest.mark.parametrize(
    "title",
    [
        "I <3 NY",
        "Ages <5 and >2",
        "AT&T R&D",
        "Salt&notes",
        'Screen 27" > 24"',
        "Vector<T>",
        '12"> Pizza Pan',
        "6'> Garden Cane",
        "var x = 1; The Novel",
        "The <script> Handbook",
        "👩‍🔧",
    ],
)
def test_titles_that_only_look_like_markup_stay(title):
    assert clean_text(title) == title


@given(st.text())
def test_clean_text_is_one_line_without_control_characters(text):
    assert all(unicodedata.category(char) != "Cc" for char in clean_text(text))


@pytest.mark.parametrize(
    ("raw", "names"),
    [
        ("Action|Sci-Fi| action ", ["Action", "Sci-Fi"]),
        ("(no genres listed)", []),
        ("Home &gt; Kitchen", ["Home", "Kitchen"]),
        ("['Toys', \"Kids' Games\"]", ["Toys", "Kids' Games"]),
        ("[[Food,Coffee, Tea & Cocoa],[Food,Gifts]]", ["Food", "Coffee, Tea & Cocoa", "Gifts"]),
        (
            "[{'id': 1, 'name': 'Drama'}, {'id': 2, 'name': \"Kids' Films\"}]",
            ["Drama", "Kids' Films"],
        ),
        (["Cards", "Ships free in a gift box.", "N/A"], ["Cards"]),
    ],
)
def test_categories(raw, names):
    assert clean_categories(raw) == names


def test_id_spellings():
    assert id_spellings("17850.0")[:2] == ("17850.0", "17850")
    assert "7" not in id_spellings("007")
    assert "1.1" not in id_spellings("1.10")


def test_serving_needs_no_polars():
    modules = ["feedback", "language", "times", "text", "reading.options", "reading.requests"]
    imports = "; ".join(f"import r3rec.data.{module}" for module in modules)
    code = f"import sys; {imports}; assert 'polars' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
