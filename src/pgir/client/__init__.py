"""Calling the SQL: connections, arguments, rows and results."""
