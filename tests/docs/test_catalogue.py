"""The example's search page: what it finds, and how it behaves in a real browser."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from docs.pages import ROOT
from playwright.sync_api import expect, sync_playwright

import pgir

APP = ROOT / "examples/catalogue/app.py"
PRODUCTS = list(map(json.loads, APP.with_name("products.jsonl").read_bytes().splitlines()))
SIZES = {"desktop": {"width": 1100, "height": 750}, "phone": {"width": 360, "height": 700}}


def having(word):
    return [each for each in PRODUCTS if word in str(each).lower()]


@pytest.fixture(scope="module")
def server(new_server, tmp_path_factory):
    """The embedded server, as the README has the reader use it. One test restarts it."""
    server = new_server(tmp_path_factory.mktemp("shop"), fsync="off")
    try:
        server.start()
        yield server
    finally:
        server.destroy()


@pytest.fixture(scope="module")
def site(server):
    command = [sys.executable, APP, "--port", "0"]
    environment = os.environ | {"PGIR_DSN": "", "PGIR_HOME": str(server.home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as app:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", app.stdout.readline())[0]
        finally:
            app.terminate()


@pytest.fixture
def products(site, server):
    with pgir.connect(server.dsn) as db:
        yield db.index("example_catalogue")


def names(page):
    return [hit.row["name"] for hit in page.hits]


BOOTS = {"Leather hiking boots", "Winter boots"}
RED_SHOES = {"Trail running shoes", "Road running shoes", "Approach shoes"}


@pytest.mark.parametrize("mode", ["instant", "web"])
def test_the_wanted_product_comes_first(products, mode):
    cases = {
        "waterproof boots": BOOTS,
        "waterprof boots": BOOTS,
        "boots 🥾": BOOTS,
        "rain jacket for hiking cheap": {"Rain jacket"},
        "2 person tent": {"Two-person tent"},
        "sleepingbag": {"Down sleeping bag", "Summer sleeping bag"},
        "headlamp": {"Head torch"},
        "down": {"Down jacket", "Down sleeping bag"},
        "watterproof jacket": {"Rain jacket"},
    }
    if mode == "instant":
        cases |= {"red sho": RED_SHOES}
        cases |= dict.fromkeys(["watterproof jak", "waterpr jacket"], {"Rain jacket"})
    first = {query: names(products.page(query, 1, mode=mode)) for query in cases}
    assert {q: found for q, found in first.items() if not cases[q] & set(found)} == {}


@pytest.mark.parametrize("mode", ["instant", "web"])
def test_a_word_that_is_spelt_right_brings_no_guesses(products, mode):
    socks = products.page("sock", mode=mode, facets=["category"])
    assert (names(socks), socks.facets) == (["Wool hiking socks"], {"category": {"Clothing": 1}})
    assert products.page("stove", mode=mode, selected={"category": ["Shoes"]}).total == 0
    for word, column in [("Fellgate", "brand"), ("Kitchen", "category")]:
        found = products.page(word, 50, mode=mode)
        assert {hit.id for hit in found.hits} == {each["id"] for each in having(word.lower())}
        assert found.hits[0].row[column] == word


def with_a_typo(name, rng):
    """One letter is left out, doubled, replaced, or swapped with the next."""
    at = rng.choice([at for at, letter in enumerate(name) if letter.isalpha()])
    before, letter, after = name[:at], name[at], name[at + 1 :]
    other = rng.choice("abcdefghijklmnopqrstuvwxyz")
    return before + rng.choice(
        [after, 2 * letter + after, other + after, after[:1] + letter + after[1:]]
    )


def test_typing_a_name_never_gives_an_empty_page(products):
    rng = random.Random(1)
    typed = [each["name"] for each in PRODUCTS]
    typed += [with_a_typo(name, rng) for name in typed]
    keystrokes = sorted({text[:end].lower() for text in typed for end in range(1, len(text) + 1)})
    empty = products.connection.execute(
        "SELECT array_agg(text) FROM unnest(%s::text[]) AS text"
        " WHERE NOT EXISTS (SELECT FROM example_catalogue.search(text, 1, mode => 'instant'))",
        [keystrokes],
    )
    assert len(keystrokes) > 700 and empty.fetchone() == (None,)


def get(url):
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
            return json.load(response)
    except HTTPError as error:
        return error.code


def test_an_address_that_makes_no_sense_still_gives_a_page(site):
    first = get(f"{site}search")
    assert (first["total"], first["page"], first["pages"]) == (len(PRODUCTS), 1, 8)
    for nonsense in ["page=abc", "page=-1", "page=" + 50 * "9", "sort=sold", "from=nan", "q=%00"]:
        assert get(f"{site}search?{nonsense}") == first, nonsense
    assert get(f"{site}search?page=99") == get(f"{site}search?page=8")
    for text in ["q=%22(%5C+-", "q=%ff%ed%a0%80", "q=" + 9000 * "a", "brand=%00'", "to=9.5"]:
        assert get(f"{site}search?{text}")["page"] == 1, text
    assert get(f"{site}app.py") == 404


def test_the_pool_outlives_a_restart_of_the_database(site, server):
    def search(_=None):
        return get(f"{site}search?q=tent")

    with ThreadPoolExecutor(8) as visitors:
        before, *_ = visitors.map(search, range(16))  # so that the pool has several connections
    server.stop()
    server.start()
    assert search() == before
    server.stop()
    try:
        assert search() == 503
    finally:
        server.start()
    assert search() == before


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it


@pytest.fixture
def tab(browser, request):
    size = getattr(request, "param", "desktop")
    with browser.new_context(viewport=SIZES[size], has_touch=size == "phone") as context:
        tab, surprises = context.new_page(), []
        tab.on("pageerror", lambda error: surprises.append(error))
        tab.on("dialog", lambda dialog: surprises.append(dialog.message) or dialog.dismiss())
        yield tab
    assert surprises == []


def listed(tab):
    expect(tab.locator("form")).to_have_attribute("aria-busy", "false")
    return tab.locator("h2").all_inner_texts()


@pytest.mark.parametrize("tab", SIZES, indirect=True)
def test_a_visit(site, tab):
    waterproof, status = having("waterproof"), tab.get_by_role("status")
    tab.goto(site)
    everything = listed(tab)
    tab.keyboard.type("watterproof")
    first = listed(tab)
    expect(status).to_contain_text(f"{len(waterproof)} found. Showing results for “waterproof”")
    expect(tab.locator("h2 mark").first).to_have_text("Waterproof")

    # Next stays where it is, and Back gives the last page seen.
    next = tab.get_by_role("button", name="Next")
    place = next.bounding_box()
    next.click()
    second = listed(tab)
    next.click()
    assert len({*first, *second, *listed(tab)}) == min(18, len(waterproof))
    assert next.bounding_box() == place
    tab.go_back()
    expect(tab.locator("h2")).to_have_text(second)

    is_phone = tab.viewport_size == SIZES["phone"]
    if is_phone:
        tab.get_by_text("Filters").first.click()
    shoes = tab.locator("label", has_text="Shoes")
    assert shoes.bounding_box()["height"] >= (44 if is_phone else 24)
    shoes.click()
    listed(tab)
    tab.locator("label", has_text="Bags").click()
    tab.get_by_label("Highest price").fill("170")
    tab.get_by_label("Sort by").select_option("dearest")
    chosen = [each for each in waterproof if each["category"] in ("Shoes", "Bags")]
    wanted = sorted((each for each in chosen if each["price"] <= 170), key=lambda e: -e["price"])
    assert listed(tab) == [each["name"] for each in wanted]
    dearest = str(max(each["price"] for each in chosen))
    expect(tab.get_by_label("Highest price")).to_have_attribute("placeholder", dearest)
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.reload()
    assert listed(tab) == [each["name"] for each in wanted]

    tab.get_by_role("searchbox").fill("stove")
    assert listed(tab) == []
    tab.get_by_role("button", name="Clear the filters").click()
    assert listed(tab) == ["Gas stove"]

    tab.evaluate("history.go(2 - history.length)")  # the first entry is the blank tab
    expect(tab.locator("h2")).to_have_text(everything)
    expect(tab.get_by_role("searchbox")).to_have_value("")


def test_markup_shows_as_text_and_an_empty_page_offers_a_way_on(site, tab):
    tab.goto(f"{site}?q=enamel+programmers")
    assert listed(tab) == ["Enamel mug <b>50% off</b>"]
    expect(tab.locator("li p")).to_contain_text('<script>alert("tea")</script>')
    tab.goto(f"{site}?q=tent&brand=<img src=x onerror=alert(1)>")
    assert listed(tab) == [] and tab.locator("img").count() == 0
    tab.get_by_role("button", name="See the best sellers").click()
    best = sorted(PRODUCTS, key=lambda each: -each["sold"])[:6]
    assert listed(tab) == [each["name"] for each in best]


def test_a_slow_or_failed_search_says_so(site, tab):
    tab.goto(site)
    listed(tab)
    held = []
    tab.route("**/search?*", lambda route: held.append(route))
    tab.get_by_role("searchbox").fill("stove")
    expect(tab.get_by_role("status")).to_have_text("Searching…")
    held[0].fulfill(status=503)
    assert listed(tab) == []
    expect(tab.get_by_role("status")).to_have_text("The search is not answering.")
    tab.unroute("**/search?*")
    tab.get_by_role("button", name="Try again").click()
    assert listed(tab) == ["Gas stove"]
