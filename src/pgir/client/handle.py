"""An index, for the layers below the public one."""

from typing import Any, TypeAlias

IndexHandle: TypeAlias = Any
