"""A search page over a small catalogue, served on this computer only."""

import argparse
import json
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import pgir

HERE = Path(__file__).parent
FACETS = ["category", "brand"]
PAGE_SIZE = 5


def load(db: pgir.Database) -> pgir.Index:
    return db.load(
        "example_catalogue",
        HERE / "products.jsonl",
        fields=["name", "description"],
        weights=[3, 1],
        attributes=FACETS,
        replace=True,
    )


def results(products: pgir.Index, form: dict[str, list[str]]) -> dict[str, Any]:
    query = form.get("q", [""])[0].lstrip() or None
    number = max(1, int(form.get("page", ["1"])[0]))
    ticked = {facet: form[facet] for facet in FACETS if facet in form}
    page = products.page(
        query,
        k=PAGE_SIZE,
        skip=(number - 1) * PAGE_SIZE,
        mode="instant",
        filter=ticked,
        facets=FACETS,
        field="description",
    )
    # Ticking one brand must not hide the others, so a facet is counted without its own ticks.
    facets = dict(page.facets)
    for facet, values in ticked.items():
        others = {other: ticked[other] for other in ticked if other != facet}
        counts = products.facets(query, [facet], mode="instant", filter=others)[facet]
        facets[facet] = dict.fromkeys(values, 0) | counts
    return {
        "total": page.total,
        "page": number,
        "pages": -(-page.total // PAGE_SIZE),
        "facets": facets,
        "hits": [{**hit.row, "snippet": hit.snippet} for hit in page.hits],
    }


def make_server(products: pgir.Index, port: int) -> ThreadingHTTPServer:
    # The threads share one connection. A real site would give pgir.connect a pool.
    one_at_a_time = threading.Lock()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments, directory=str(HERE / "static"))

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            if url.path != "/search":
                return super().do_GET()
            try:
                with one_at_a_time:
                    body = json.dumps(results(products, parse_qs(url.query))).encode()
            except (ValueError, pgir.InputError) as error:
                return self.send_error(HTTPStatus.BAD_REQUEST, explain=str(error))
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            with suppress(ConnectionError):  # the browser drops a request at the next keystroke
                self.wfile.write(body)

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    port = parser.parse_args().port
    with pgir.connect() as db, make_server(load(db), port) as server:
        print(f"Open http://127.0.0.1:{server.server_port}/ and type. Ctrl-C stops it.", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
