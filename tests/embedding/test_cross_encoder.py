"""A cross-encoder in a folder, run by fastembed. This one scores a pair by its text's tokens."""

import json

import onnx
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

MODEL = """<ir_version: 9, opset_import: ["": 17]>
count (int64[B, T] input_ids, int64[B, T] attention_mask, int64[B, T] token_type_ids)
    => (float[B, 1] logits) <int64[1] axes = {1}> {
    in_text = Cast <to = 1> (token_type_ids)
    logits = ReduceSum(in_text, axes)
}"""


@pytest.fixture
def folder(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"[PAD]": 0, "[UNK]": 1}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    for name, settings in {
        "config.json": {"pad_token_id": 0},
        "tokenizer_config.json": {"model_max_length": 8, "pad_token": "[PAD]"},
        "special_tokens_map.json": {"pad_token": "[PAD]"},
    }.items():
        (tmp_path / name).write_text(json.dumps(settings))
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "model.onnx")
    return tmp_path


def test_from_python_and_the_command_line(folder, client, run_pgir, dsn):
    notes = client.load("notes", ["cat", "cat and dog", "cat " + 50 * "dog "])
    # The model reads eight tokens, of which the query takes one.
    expected = [(3, 7), (2, 3), (1, 1)]
    assert [(hit.id, hit.score) for hit in notes.search("cat", rerank=folder)] == expected

    model = f"bm25+rerank(model={folder})"
    shown = run_pgir("search", "notes", "cat", "--model", model, "--format", "json", PGIR_DSN=dsn)
    assert [(hit["id"], hit["score"]) for hit in json.loads(shown.stdout)] == expected
