"""Django names a model's fields, and SQL its columns. A path into JSON may follow either."""

import re
from typing import Any


def column_of(model: Any, path: str) -> str:
    field, dot, inside = path.partition(".")
    return f"{model._meta.get_field(field).column}{dot}{inside}"


def field_of(model: Any, path: str) -> str:
    column, dot, inside = path.partition(".")
    fields = {field.column: field.name for field in model._meta.concrete_fields}
    return f"{fields.get(column, column)}{dot}{inside}"


def sort_in_columns(model: Any, sort: str) -> str:
    """In "author desc, title", the first word of each part is a field."""
    return re.sub(r"(^|,)\s*([^\s,]+)", lambda part: part[1] + column_of(model, part[2]), sort)
