"""Running a pretrained model, from the Hugging Face hub or from a folder, with fastembed."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from pgir.errors import Error, InputError
from pgir.extras import require

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_CROSS_ENCODER = "Xenova/ms-marco-MiniLM-L-6-v2"

# fastembed's own entry cuts texts shorter than the 256 tokens behind the model's published scores.
_EXPORTS = {DEFAULT_MODEL.lower(): ("Xenova/all-MiniLM-L6-v2", 256)}
_ONNX_FILES = ["onnx/model.onnx", "model.onnx"]
_NEEDED_FILES = ["*.json", *_ONNX_FILES, *(f"{name}_data" for name in _ONNX_FILES)]
_POOLINGS = {"mean_tokens": "MEAN", "cls_token": "CLS", "lasttoken": "LAST_TOKEN"}
_OTHER_WAYS = "Name a hub model or a folder with an ONNX export, or pass a function from Python."


class Pretrained:
    """Call it with passages. Some models run a task of their own for `queries`."""

    def __init__(self, loaded: Any) -> None:
        self._loaded = loaded

    def __call__(self, texts: list[str]) -> list[Any]:
        return list(self._loaded.embed(texts))

    def queries(self, texts: list[str]) -> list[Any]:
        return list(self._loaded.query_embed(texts))


@lru_cache(maxsize=4)
def load_model(model: str = DEFAULT_MODEL) -> Pretrained:
    """A function from texts to NumPy vectors, which adds no prefix. A folder's path is absolute."""
    require("embed")
    from fastembed import TextEmbedding
    from huggingface_hub.constants import HF_HUB_CACHE

    built_in = {entry["model"].lower() for entry in TextEmbedding.list_supported_models()}
    with _loading(model):
        if os.path.isabs(model):
            loaded = _from_folder(model, Path(model))
        elif model.lower() in _EXPORTS:
            repository, tokens = _EXPORTS[model.lower()]
            loaded = _from_folder(model, _download(repository), tokens)
        elif model.lower() in built_in:
            loaded = TextEmbedding(model, cache_dir=HF_HUB_CACHE)
        else:
            loaded = _from_folder(model, _download(model))
    return Pretrained(loaded)


@lru_cache(maxsize=4)
def load_cross_encoder(model: str) -> Callable[[str, list[str]], list[float]]:
    """A function from a query and texts to their scores. A folder's path is absolute."""
    require("embed")
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder
    from huggingface_hub.constants import HF_HUB_CACHE

    built_in = {entry["model"].lower() for entry in TextCrossEncoder.list_supported_models()}
    with _loading(model):
        if model.lower() in built_in:
            loaded = TextCrossEncoder(model, cache_dir=HF_HUB_CACHE)
        else:
            folder = Path(model) if os.path.isabs(model) else _download(model)
            entry, path = _registry_name(), str(folder)
            TextCrossEncoder.add_custom_model(
                entry, ModelSource(hf=entry), model_file=_required_onnx_file(model, folder)
            )
            loaded = TextCrossEncoder(entry, cache_dir=path, specific_model_path=path)
    # A batch is padded to its longest text, which on a CPU costs more than batching saves.
    return lambda query, texts: list(loaded.rerank(query, texts, batch_size=1))


@contextmanager
def _loading(model: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as error:  # the hub, the tokenizer and ONNX Runtime share no narrower class
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f'cannot load model "{model}": {cause}', _OTHER_WAYS) from error


def _registry_name() -> str:
    """fastembed runs only what is in its registry, which takes a name once."""
    return f"pgir/{uuid4()}"


def _download(repository: str) -> Path:
    from huggingface_hub import snapshot_download

    # A search should not wait for the hub, nor pick up other weights than the stored vectors had.
    with suppress(OSError):
        folder = Path(
            snapshot_download(repository, allow_patterns=_NEEDED_FILES, local_files_only=True)
        )
        tokenizer = (folder / name for name in ("tokenizer.json", "tokenizer_config.json"))
        if _onnx_file(folder) and all(path.exists() for path in tokenizer):
            return folder
    return Path(snapshot_download(repository, allow_patterns=_NEEDED_FILES))


def _from_folder(model: str, folder: Path, tokens: int | None = None) -> Any:
    """Follows sentence-transformers' files on pooling and length, where the folder has them."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    onnx_file = _required_onnx_file(model, folder)
    steps = {step["type"].rpartition(".")[2] for step in _read(folder / "modules.json")}
    pooling = _pooling(_read(folder / "1_Pooling" / "config.json"))
    if pooling is None or steps - {"Transformer", "Pooling", "Normalize"}:
        raise InputError(f'model "{model}" has a layer that fastembed cannot run', _OTHER_WAYS)

    entry = _registry_name()
    normalises = not steps or "Normalize" in steps
    TextEmbedding.add_custom_model(
        entry, PoolingType[pooling], normalises, ModelSource(hf=entry), dim=0, model_file=onnx_file
    )
    loaded: Any = TextEmbedding(entry, cache_dir=str(folder), specific_model_path=str(folder))
    tokenizer = loaded.model.tokenizer
    # Some exports pad to a fixed length, below that of the texts which the model can read.
    tokenizer.enable_padding(**(tokenizer.padding | {"length": None}))
    if tokens := tokens or _read(folder / "sentence_bert_config.json").get("max_seq_length"):
        tokenizer.enable_truncation(max_length=tokens)
    return loaded


def _pooling(config: dict[str, Any]) -> str | None:
    modes = [
        value if key == "pooling_mode" else key.removeprefix("pooling_mode_")
        for key, value in config.items()
        if key.startswith("pooling_mode") and value
    ]
    if len(modes) > 1:
        return None
    mode = modes[0] if modes else "mean"
    return next((kind for name, kind in _POOLINGS.items() if name.startswith(mode)), None)


def _onnx_file(folder: Path) -> str | None:
    return next((name for name in _ONNX_FILES if (folder / name).exists()), None)


def _required_onnx_file(model: str, folder: Path) -> str:
    if onnx_file := _onnx_file(folder):
        return onnx_file
    lack = f"has no {' or '.join(_ONNX_FILES)}" if folder.is_dir() else "is not a folder here"
    raise InputError(f'model "{model}" {lack}', _OTHER_WAYS)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
