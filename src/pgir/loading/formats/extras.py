"""Libraries that only some inputs need."""

from importlib import import_module
from typing import Any

from pgir.errors import InputError


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this input needs {module.partition('.')[0]}, which is not installed",
            f"Install it: pip install 'pgir[{extra}]'",
        ) from None
