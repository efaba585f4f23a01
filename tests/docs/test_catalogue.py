"""The example's search page, started as its README says and asked as its script asks."""

import json
import os
import re
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
from docs.pages import ROOT

APP = ROOT / "examples/catalogue/app.py"


@pytest.fixture
def get(dsn):
    command, environment = [sys.executable, APP, "--port", "0"], os.environ | {"PGIR_DSN": dsn}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as app:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", app.stdout.readline())[1])

            def get(path):
                connection = HTTPConnection("127.0.0.1", port, timeout=30)
                connection.request("GET", path)
                with connection.getresponse() as response:
                    return response.status, response.read().decode()

            yield get
        finally:
            app.send_signal(signal.SIGTERM)


def test_typing_ticking_and_paging(get):
    def search(**form):
        return json.loads(get(f"/search?{urlencode(form, doseq=True)}")[1])

    products = list(map(json.loads, APP.with_name("products.jsonl").read_text().splitlines()))
    waterproof = [each for each in products if "waterproof" in str(each).lower()]
    assert 'src="search.js"' in get("/")[1]
    assert search()["total"] == len(products)

    pages = [search(q="waterprof", page=n) for n in range(1, search(q="waterprof")["pages"] + 1)]
    hits = [hit["id"] for page in pages for hit in page["hits"]]
    assert sorted(hits) == [each["id"] for each in waterproof]

    ticked = search(q="waterproo", category=["Shoes", "Bags"])
    assert ticked["total"] == sum(each["category"] in ("Shoes", "Bags") for each in waterproof)
    assert sum(ticked["facets"]["category"].values()) == len(waterproof)
    assert sum(ticked["facets"]["brand"].values()) == ticked["total"]

    (mug,) = search(q="enamel programmers")["hits"]
    assert set(re.findall("<.*?>", mug["snippet"])) == {"<mark>", "</mark>"}
    assert "&lt;script&gt;" in mug["snippet"]

    assert search(q='"(\\ -')["hits"] == []
    assert get("/search?page=last")[0] == get("/search?q=%00")[0] == 400
    assert get("/app.py")[0] == 404
