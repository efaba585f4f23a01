"""all-MiniLM-L6-v2 itself, on a few dozen model-written texts. The first run downloads it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from alembic import command
from alembic.config import Config
from click.testing import CliRunner
from huggingface_hub import snapshot_download
from onnxruntime import InferenceSession

import pgir
from pgir.cli import commands

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLE = Path(__file__).parents[2] / "examples" / "multi_tenant"
SUBJECTS = {
    "kitten": "A kitten naps on the sofa",
    "car": "The mechanic repaired the car's engine",
    "bread": "She baked a loaf of sourdough",
    "storm": "Thunder and heavy rain hit the coast",
    "bank": "The central bank raised interest rates",
    "goal": "The striker scored in the final minute",
}
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
ROWS = [
    {"id": f"{id} {day}", "text": f"{text} on {day}."}
    for id, text in SUBJECTS.items()
    for day in DAYS
]


def test_embed_search_and_evaluate_from_the_command_line(client, pgvector, dsn):
    def run(*arguments):  # in this process, which loads the model once
        return CliRunner().invoke(commands, [*map(str, arguments), "--dsn", dsn])

    def as_json(*arguments):
        return json.loads(run(*arguments, "--format", "json").stdout)

    index = client.load("news", ROWS)
    done = as_json("embed", "news")
    assert (done["embedded"], done["model"], done["dimensions"]) == (30, MINILM, 384)
    (best,) = as_json("search", "news", "sleepy cat Friday", "--model", "hybrid", "-k", 1)
    assert (best["id"], best["dense_rank"]) == ("kitten Friday", 1)
    refused = run("search", "news", "cat", "--model", "dense", "--mode", "all")
    assert "mode does not go with the model 'dense'" in str(refused.exception)

    # No query shares a word with its answers.
    queries = {"kitten": "sleepy cat", "car": "automobile fixing", "storm": "bad weather"}
    qrels = {id: [f"{id} {day}" for day in DAYS] for id in queries}
    result = index.evaluate(queries, qrels, ["bm25", "dense", "hybrid"], ["P@5"], store=False)
    assert [means["P@5"] for means in result.values()] == [0, 1, 1]


@pytest.fixture
def export():
    """The folder that the model's files were downloaded to."""
    pgir.load_model(MINILM)
    repository, wanted = "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"
    return Path(snapshot_download(repository, allow_patterns=wanted, local_files_only=True))


def test_a_vector_is_the_normalised_mean_of_the_first_256_tokens(export):
    vocabulary = json.loads((export / "tokenizer.json").read_bytes())["model"]["vocab"]
    words = ["cat"] * 128 + ["storm"] * 126 + ["bread"] * 100
    text = " ".join(words)
    ids = numpy.array([[vocabulary[token] for token in ["[CLS]", *words[:254], "[SEP]"]]])
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    mean = InferenceSession(export / "onnx" / "model.onnx").run(None, inputs)[0][0].mean(axis=0)
    made = pgir.load_model(MINILM)([text, "short"])[0]
    assert numpy.allclose(made, mean / numpy.linalg.norm(mean), atol=1e-5)


def test_a_folder_is_read_with_its_own_settings(export, client, pgvector, tmp_path, monkeypatch):
    folder = tmp_path / "model"
    folder.mkdir()
    for path in export.iterdir():
        (folder / path.name).symlink_to(path)
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 4}')
    monkeypatch.chdir(tmp_path)
    index = client.load("news", ROWS[:2])
    assert (index.embed("model"), index.vectors().model) == (2, str(folder))
    cut = index.embed_query("sleepy cat on the sofa")
    assert numpy.allclose(cut, pgir.load_model(MINILM)(["sleepy cat"])[0], atol=1e-5)

    (tmp_path / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    with pytest.raises(pgir.InputError, match="has no onnx/model.onnx"):
        index.embed(tmp_path)
    (tmp_path / "model.onnx").touch()
    with pytest.raises(pgir.InputError, match="layer that fastembed cannot run"):
        index.embed(tmp_path)


def test_the_multi_tenant_example(pgvector, admin, dsn, monkeypatch):
    monkeypatch.setenv("PGIR_DSN", dsn)
    monkeypatch.syspath_prepend(EXAMPLE)
    admin.execute("ALTER EXTENSION vector SET SCHEMA public")
    config = Config(EXAMPLE / "alembic.ini")
    command.upgrade(config, "head")
    app = [sys.executable, "app.py", "7", "how do I get my money back?"]
    lines = subprocess.check_output(app, cwd=EXAMPLE, text=True).splitlines()
    # Tenant 8 has the better match, by words too.
    assert len(lines) == 3 and "Refunds" in lines[0] and "store credit" not in "".join(lines)
    command.check(config)  # raises if autogenerate would change anything
