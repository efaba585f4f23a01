"""Search libraries that run inside the Python process, so that no query pays for a round trip.

Each is given the server's stop words and the Snowball stemmer, stores no positions, and returns
keys. Their times include analysing the query. Those that cannot be imported are left out.
"""

import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import harness
import indexes
from queries import Queries


def build_tantivy(rows, stop_words, folder):
    import tantivy
    from tantivy import Filter, Occur, Query

    analyzer = (
        tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
        .filter(Filter.lowercase())
        .filter(Filter.custom_stopword(stop_words))
        .filter(Filter.stemmer("english"))
        .build()
    )
    fields = tantivy.SchemaBuilder()
    fields.add_integer_field("id", fast=True)
    fields.add_text_field("body", tokenizer_name="english", index_option="freq")
    schema = fields.build()
    index = tantivy.Index(schema, str(folder))
    index.register_tokenizer("english", analyzer)
    writer = index.writer(heap_size=10**9, num_threads=2)
    for key, text in rows:
        writer.add_document(tantivy.Document(id=key, body=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(query):
        terms = [
            (Occur.Should, Query.term_query(schema, "body", term, "freq"))
            for term in set(analyzer.analyze(query))
        ]
        # Counting the matches would turn its pruning off.
        hits = searcher.search(Query.boolean_query(terms), 10, count=False).hits
        keys = searcher.fast_field_values("id", [address for _, address in hits])
        return [(key, score) for key, (score, _) in zip(keys, hits, strict=True)]

    return "tantivy", search


def build_bm25s(rows, stop_words, folder):
    import bm25s
    import Stemmer

    analysis = {"stopwords": stop_words, "stemmer": Stemmer.Stemmer("english")}
    # "auto" is numba, its fastest form, if that is installed.
    index = bm25s.BM25(k1=1.2, b=0.75, backend="auto")
    texts = [text for _, text in rows]
    index.index(bm25s.tokenize(texts, show_progress=False, **analysis), show_progress=False)
    index.save(folder, show_progress=False)
    keys = [key for key, _ in rows]

    def search(query):
        (terms,) = bm25s.tokenize(query, return_ids=False, show_progress=False, **analysis)
        known = [term for term in set(terms) if term in index.vocab_dict]
        if not known:
            return []
        (places,), (scores,) = index.retrieve([known], k=10, show_progress=False)
        return [(keys[at], score) for at, score in zip(places, scores, strict=True) if score > 0]

    return f"bm25s ({index.backend})", search


def build_libraries(rows, stop_words, temporary):
    harness.print_table(["Build", "Seconds", "MB on disk"])
    for build in [build_tantivy, build_bm25s]:
        folder = Path(temporary, build.__name__)
        folder.mkdir()
        start = time.perf_counter()
        try:
            name, search = build(rows, stop_words, folder)
        except ImportError as error:
            print(f"{error}, so a library is left out")
            continue
        size = sum(file.stat().st_size for file in folder.iterdir()) / 2**20
        harness.print_row([name, time.perf_counter() - start, size])
        yield name, search


def compare(searches, queries):
    """Each system's mean time, and the share of pgir's hits that it has too."""
    hits = {
        name: {(query, row[0]) for query in queries for row in search(query)}
        for name, search in searches.items()
    }
    for name, search in searches.items():
        ms = mean(harness.milliseconds(search, query) for query in queries)
        yield f"{ms:.2f} ({len(hits[name] & hits['pgir']) / len(hits['pgir']):.0%})"


def main():
    options = harness.parser(__doc__).parse_args()
    with harness.database(options.dsn, options) as (owner, reader), TemporaryDirectory() as folder:
        indexes.install(owner, indexes.PGIR)
        indexes.ensure(owner, indexes.pgir_index("docs"))
        queries, rows = Queries(owner, options), harness.run(owner, "SELECT id, body FROM docs")
        top_ten = "SELECT id, score FROM docs.search(%s)"
        searches = {"pgir": lambda query: harness.run(reader, top_ten, [query])}
        searches.update(build_libraries(rows, sorted(queries.stop_words), folder))
        harness.print_table(["Mean ms (hits in common)", *searches])
        for kind in [queries.web, queries.questions, queries.sentences]:
            harness.print_row([kind.__name__, *compare(searches, kind())])


if __name__ == "__main__":
    main()
