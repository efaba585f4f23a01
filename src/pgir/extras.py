"""The optional parts of the package, and the message for one that is not installed."""

from importlib.util import find_spec

from pgir.errors import InputError

# What each extra of pyproject.toml is for, and the modules that it brings.
EXTRAS = {
    "django": ("the Django integration", ["django"]),
    "documents": (
        "reading Markdown, PDF or Word, or cutting a file into passages",
        ["mammoth", "markdown_it", "pypdfium2", "selectolax", "semantic_text_splitter"],
    ),
    "embed": ("running a pretrained model", ["fastembed"]),
    "eval": ("evaluation", ["ir_measures", "jinja2", "numpy", "scipy"]),
    "excel": ("reading a workbook", ["python_calamine", "openpyxl"]),
    "html": ("reading HTML", ["selectolax"]),
    "ir-datasets": ("reading from ir_datasets", ["ir_datasets"]),
    "langchain": ("the LangChain integration", ["langchain_core"]),
    "llama-index": ("the LlamaIndex integration", ["llama_index"]),
    "parquet": ("reading Parquet", ["pyarrow"]),
    "plot": ("a plot", ["matplotlib"]),
}


class MissingExtra(InputError, ImportError):
    """Importing an adapter fails as any optional import does."""


def require(extra: str) -> None:
    """Call this before importing a module that only an extra brings."""
    purpose, modules = EXTRAS[extra]
    if missing := [module for module in modules if find_spec(module) is None]:
        raise MissingExtra(
            f"{purpose} needs {missing[0]}, which is not installed",
            # pgir is installed from its source. Given its name, pip would look on PyPI.
            f"In your clone of pgir, run: pip install '.[{extra}]'",
        )
