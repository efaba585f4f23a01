"""Running an example as its reader would, in the current folder and environment."""

import ast
import asyncio
import io
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict

# Every departure from the shell commands as written: what is replaced, and by what.
STAND_INS = {
    # The suite's own environment has the package and all its extras.
    r"^pip install .*": "",
    r"\buv run( --with \S+)* ": "",
    # These are the suite, which cannot run itself. It has a short soak.
    r"^.*(\bpytest\b|\.ci/run|tests/soak\.py).*": "",
    # There may be no Docker, and the rest of such a block talks to its container.
    r"^docker (.|\n)*": "",
    # It serves until it is stopped. test_catalogue.py starts it and uses it.
    r"^python examples/catalogue/app\.py.*": "",
    # The reader's own server.
    r"postgresql://\S+": '"$SUPERUSER_DSN"',
    # The reader has done the lab by now.
    r"^pgir lab check 1 ": r"cp labs/01-boolean/solution.sql lab01/answer.sql; \g<0>",
    # It embeds a corpus and times thousands of searches, whatever their size.
    r"^.*benchmarks/vectors\.py.*": "",
    # A catalogue has two columns of text, as the small corpus has.
    r"books\.tsv": "wiki.tsv",
    # The other benchmarks run small: of a repeated option, the last counts.
    r"benchmarks/(?!enlarge|reshape)\w+\.py[^#>|\n]*": (
        r"\g<0> --queries 3 --query-folder queries "
    ),
    r"benchmarks/surface\.py[^#>|\n]*": r"\g<0> --only ^stats ",
    r"benchmarks/writes\.py[^#>|\n]*": r"\g<0> --writes 10 --inserts 20 --seconds 0.05 ",
    r"benchmarks/connections\.py[^#>|\n]*": r"\g<0> --indexes 2 ",
}


def run_sql(db, code):
    """The results, a line a row as psql prints them. A query that finds nothing teaches nothing."""
    lines = []
    for cursor in db.execute(code).results():
        if cursor.description is not None:
            result = cursor.pgresult
            assert result.ntuples, "a query returns no rows"
            lines.append(" | ".join(column.name for column in cursor.description))
            for row in range(result.ntuples):
                cells = (result.get_value(row, at) or b"" for at in range(result.nfields))
                lines.append(b" | ".join(cells).decode())
    return "\n".join(lines)


def run_python(names, code):
    """What it prints. As in a notebook, `names` carry over and `await` may stand anywhere."""
    with redirect_stdout(io.StringIO()) as printed:
        compiled = compile(code, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if waiting := eval(compiled, names):
            asyncio.run(waiting)
    return printed.getvalue()


def run_js(code):
    """What it prints, with node-postgres installed and the server in libpq's variables."""
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    subprocess.run(["npm", "install", "--prefix=.", "--no-audit", "--silent", "pg"], check=True)
    login = conninfo_to_dict(os.environ["SUPERUSER_DSN"])
    login["database"] = login.pop("dbname")
    environment = os.environ | {f"PG{name.upper()}": value for name, value in login.items()}
    command = ["node", "--input-type=module", "--eval", code]
    return subprocess.check_output(command, env=environment, text=True)


def run_sh(setenv, code):
    """Its standard output. What it exports stays set."""
    code = code.replace("\\\n", " ")
    for pattern, stand_in in STAND_INS.items():
        code = re.sub(pattern, stand_in, code, flags=re.MULTILINE)
    with tempfile.NamedTemporaryFile() as exported:
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", f"{code}\nenv -0 > {exported.name}"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        for entry in Path(exported.name).read_text().split("\0")[:-1]:
            name, _, value = entry.partition("=")
            if os.environ.get(name) != value:
                setenv(name, value)
    return done.stdout
