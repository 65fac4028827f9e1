"""The page, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from served import ADMIN, READ

MARKUP = '<svg/onload=document.title="ran">Zither & "Sons" <3'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which(os.environ.get("R3REC_CHROMIUM", "chromium"))):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, shop):
    """No test may make it throw, break its policy, or ask another host."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on(
        "request", lambda own: own.url.startswith((shop.url, "data:")) or faults.append(own.url)
    )
    page.goto(shop.url)
    yield page
    page.close()
    assert faults == []


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).press("Enter")


def unlock(page, key=READ):
    enter(page, "Key", key)
    expect(page.locator(".card")).to_have_count(10)


def shows(page, in_python, **request):
    found = in_python.recommend(**request)["recommendations"]
    assert found
    expect(page.locator(".card h3")).to_have_text([own["title"] for own in found])
    expect(page.locator(".card .why")).to_have_text([own["rationale"] for own in found])
    expect(page.locator(".card .verdict")).to_contain_text([own["verdict"] for own in found])
    return found


def add_item(page, words):
    page.get_by_role("searchbox", name="Search for items").fill(words)
    page.locator("#found button", has_text=words).first.click()


def test_it_asks_for_the_key_and_only_the_admin_key_lists_users(page):
    enter(page, "Key", "a wrong key")
    expect(page.get_by_text("That key was refused.")).to_be_visible()
    unlock(page)
    expect(page.get_by_role("button", name="Random")).to_be_hidden()
    page.get_by_role("button", name="Change key").click()
    unlock(page, ADMIN)
    page.get_by_role("button", name="Random").click()
    expect(page.get_by_label("User id")).not_to_be_empty()
    page.reload()
    expect(page.locator(".card")).to_have_count(10)
    assert ADMIN not in page.content() + page.url


def test_a_user_gets_their_taste_and_each_shelf(page, shop, in_python):
    unlock(page)
    user = next(
        f"u{n}"
        for n in range(1, 99)
        if in_python.recommend(user_id=f"u{n}", shelf="again")["recommendations"]
    )
    enter(page, "User id", user)
    best = shows(page, in_python, user_id=user)[0]
    moved = best["evidence"]["contributions"]
    strongest = max(moved, key=lambda reason: abs(moved[reason])).replace("_", " ")
    expect(page.locator(".card .moves .name").first).to_have_text(strongest)
    profile = shop.post("/profile", {"user_id": user})
    expect(page.locator("#intents .name")).to_have_text(list(profile["intents"]))
    expect(page.locator("#history li")).to_have_count(len(profile["events"]))
    for shelf in ("similar", "together", "again", "trending"):
        page.locator(f"[data-shelf={shelf}]").click()
        shows(page, in_python, user_id=user, shelf=shelf)


def test_a_history_a_query_an_avoided_word_and_a_filter_change_the_list(page, in_python):
    unlock(page)
    add_item(page, "Brenna Espresso Machine")
    request = {"history": ["p1"]}
    lists = [shows(page, in_python, **request)]
    expect(page.locator("#liked")).to_contain_text("espresso")
    for variety in (1, 0):
        page.get_by_label("Variety").fill(str(variety))
        shows(page, in_python, **(request := request | {"variety": variety}))
    page.get_by_label("Query").fill("camping")
    lists.append(shows(page, in_python, **(request := request | {"query": "camping"})))
    enter(page, "A word, category or item to avoid", "tent")
    lists.append(shows(page, in_python, **(request := request | {"avoid": ["tent"]})))
    page.get_by_label("Filter by").select_option("price")
    enter(page, "Filter value", "15")
    lists.append(shows(page, in_python, **request, where={"price": {"$lte": 15}}))
    assert len({tuple(own["item_id"] for own in found) for found in lists}) == 4
    page.get_by_label("Remove: price").click()
    shows(page, in_python, **request)
    page.get_by_label("Dislike: Brenna").click()
    expect(page.locator("#disliked")).to_contain_text("espresso")


def test_titles_stay_text_and_fit_a_phone(page, shop):
    long = f"{MARKUP} {'x' * 90}"
    rows = [{"item_id": f"z{n}", "title": f"{long} {n}", "brand": MARKUP} for n in "ab"]
    shop.post("/items", rows)
    page.set_viewport_size({"width": 360, "height": 740})
    unlock(page)
    add_item(page, "Zither")
    page.locator("[data-shelf=similar]").click()
    expect(page.locator(".card h3").first).to_contain_text(MARKUP)
    expect(page.locator("#history")).to_contain_text(MARKUP)
    assert page.locator("main svg").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
