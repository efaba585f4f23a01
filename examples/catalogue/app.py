"""A shop's search page over a small catalogue, served on this computer only."""

import argparse
import json
import logging
import os
import re
from contextlib import suppress
from dataclasses import asdict
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import psycopg
from psycopg_pool import ConnectionPool

import pgir
from pgir.server import Server

HERE = Path(__file__).parent
FACETS = ["category", "brand"]
# The visitor chooses among these, and so cannot sort by a column that the shop keeps to itself.
SORTS = {"popular": "sold desc", "cheapest": "price", "dearest": "price desc"}
PAGE_SIZE = 6


def load(db: pgir.Database) -> pgir.Index:
    return db.load(
        "example_catalogue",
        HERE / "products.jsonl",
        fields=["name", "brand", "category", "description"],
        weights=[3, 2, 2, 1],
        attributes=[*FACETS, "price", "sold"],
        replace=True,
    )


def results(products: pgir.Index, form: dict[str, list[str]]) -> dict[str, Any]:
    """Anyone can edit the address, so a value that makes no sense counts as left out."""
    given = {name: values[0] for name, values in form.items()}
    selected: dict[str, Any] = {facet: form[facet] for facet in FACETS if facet in form}
    for name, comparison in [("from", ">="), ("to", "<=")]:
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", given.get(name, "")):
            selected.setdefault("price", {})[comparison] = float(given[name])

    def page(number: int) -> pgir.Page:
        return products.page(
            given.get("q", "").lstrip() or None,
            mode="instant",
            k=PAGE_SIZE,
            skip=(number - 1) * PAGE_SIZE,
            sort=SORTS.get(given.get("sort", "")),
            facets=FACETS,
            ranges={"price": []},
            selected=selected,
            columns=["price"],
        )

    number = int(given["page"]) if re.fullmatch(r"[1-9][0-9]{0,8}", given.get("page", "")) else 1
    found = page(number)
    last = max(1, -(-found.total // PAGE_SIZE))
    if number > last:
        number, found = last, page(last)
    return asdict(found) | {"page": number, "pages": last}


def open_pool(dsn: str) -> ConnectionPool[Any]:
    """A pool that outlives a restart of the database."""

    def check(connection: psycopg.Connection[Any]) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.OperationalError:
            pool.check()  # The others are dead too, and the pool would try them a second apart.
            raise

    # While the database is away, a request fails soon, and the next one tries to connect again.
    pool: ConnectionPool[Any] = ConnectionPool(
        dsn,
        min_size=1,
        max_size=8,
        kwargs={"autocommit": True},
        check=check,
        timeout=3,
        reconnect_timeout=1,
        open=False,
    )
    return pool


def make_server(products: pgir.Index, port: int) -> ThreadingHTTPServer:
    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments, directory=str(HERE / "static"))

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            if url.path != "/search":
                return super().do_GET()
            # PostgreSQL's text cannot hold NUL.
            form = parse_qs(url.query.replace("%00", "+").replace("\0", "+"))
            try:
                body = json.dumps(results(products, form), default=str).encode()
            except pgir.Error as error:
                logging.error("The search failed: %s", error)
                return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
            with suppress(ConnectionError):  # The browser drops a request at the next keystroke.
                self.send_response(HTTPStatus.OK)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(body)

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    port = parser.parse_args().port
    with pgir.connect() as db:
        loaded = load(db)
    dsn = os.environ.get("PGIR_DSN") or Server().dsn
    with open_pool(dsn) as pool, make_server(loaded.using(pool), port) as server:
        print(f"Open http://127.0.0.1:{server.server_port}/ and type. Ctrl-C stops it.", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
