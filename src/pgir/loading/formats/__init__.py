"""Readers of documents, queries, judgments and runs."""
