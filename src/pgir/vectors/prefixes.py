"""The words that some models were trained to see before a query and before a passage."""

import re

_INSTRUCTION = "Represent this sentence for searching relevant passages: "
_WEB_SEARCH = (
    "Instruct: Given a web search query, retrieve relevant passages that answer the query\nQuery:"
)
_CODE_SEARCH = "Instruct: Given a search query, retrieve relevant code\nQuery:"
_KNOWN = {
    r"(multilingual-)?e5-(small|base|large)(-v2)?": ("query: ", "passage: "),
    r"bge-(small|base|large)-en(-v1\.5)?": (_INSTRUCTION, ""),
    r"bge-(small|base|large)-zh(-v1\.5)?": ("为这个句子生成表示以用于检索相关文章：", ""),
    r"mxbai-embed-large-v1": (_INSTRUCTION, ""),
    r"snowflake-arctic-embed-(xs|s|m|m-long|l)(-v1\.5)?": (_INSTRUCTION, ""),
    r"nomic-embed-text-v1(\.5)?(-q)?": ("search_query: ", "search_document: "),
    r"snowflake-arctic-embed-(m|l)-v2\.0": ("query: ", ""),
    r"embeddinggemma-300m(-onnx)?": ("task: search result | query: ", "title: none | text: "),
    r"qwen3-embedding-[\d.]+b(-q)?": (_WEB_SEARCH, ""),
    r"papr-embed-code-.*": (_CODE_SEARCH, ""),
    r"stella.en.(400m|1\.5b).v5(-doc-onnx)?": (_WEB_SEARCH.replace("\n", ".\n") + " ", ""),
    r"multilingual-e5-large-instruct": (_WEB_SEARCH + " ", ""),
}


def known_prefixes(model: str) -> tuple[str, str]:
    """A query's and a passage's, told from the last part of a hub name or of a folder's path."""
    name = re.split(r"[/\\]", model)[-1].lower()
    return next((pair for family, pair in _KNOWN.items() if re.fullmatch(family, name)), ("", ""))
