"""The examples, and the Python blocks of the docs, run as they stand."""

import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from llm_server import LLMServer

from r3rec.data.sample import sample_events, sample_items

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture
def shop_folder(sample_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample_events().head(800).write_csv("events.csv")  # a short log keeps the docs' builds quick
    sample_items().write_csv("items.csv")
    shutil.copytree(sample_index, "shop.index")


def run_example(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_a_pages_code_runs(page, shop_folder):
    names = {}
    for block in BLOCK.findall(page.read_text()):
        exec(compile(block, page.name, "exec"), names)
    assert len(names) > 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_method_page_names_functions_that_exist():
    named = re.findall(r"`([\w/]+\.py)` \| `(\w+)`", (ROOT / "docs" / "method.md").read_text())
    assert len(named) > 10
    for path, name in named:
        assert re.search(rf"(def|class) {name}\b", (ROOT / path).read_text()), (path, name)


def test_the_subgraph_example(shop_folder, monkeypatch, capsys):
    monkeypatch.setenv("R3REC_INDEX", "shop.index")
    run_example(monkeypatch, "subgraph.py")
    lines = capsys.readouterr().out.splitlines()
    assert "similar_users   neighbours" in lines
    assert lines[-1].startswith("reply           Try ")


def test_the_prompt_example(shop_folder, monkeypatch, capsys):
    with LLMServer() as server:
        monkeypatch.setenv("R3REC_LLM_MODEL", "m")
        monkeypatch.setenv("R3REC_LLM_URL", server.url)
        run_example(monkeypatch, "prompt_study.py", "shop.index", "12")
    assert len(server.calls) == 24
    assert capsys.readouterr().out.strip()
