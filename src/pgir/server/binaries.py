"""Installing PostgreSQL and pgvector from conda-forge, once."""

import logging
import subprocess
import sys
from pathlib import Path

from pgir.errors import ServerError
from pgir.server import host

# conda-forge builds older versions without ICU, which the analyzers need.
VERSIONS = (17, 18)

# Conda writes the install path into each binary, in a field of this size.
_LONGEST_PREFIX = 255


def install_binaries(folder: Path, version: int) -> Path:
    """Return the `bin` folder of a major version, downloading it into `folder` if need be."""
    if version not in VERSIONS:
        raise ServerError(
            f"there is no embedded PostgreSQL {version}",
            f"Choose a major version from {VERSIONS[0]} to {VERSIONS[-1]}.",
        )
    folder.mkdir(parents=True, exist_ok=True)
    prefix = folder / f"postgresql-{version}"
    with host.locked(folder / "download.lock") as lock:
        # The marker names the place, because the binaries do not work once moved.
        marker = prefix / "installed-in"
        if not marker.exists() or marker.read_bytes() != bytes(prefix.resolve()):
            host.remove_folder(prefix)
            _download(host.make_reachable_folder(prefix), version, lock.fileno())
            marker.write_bytes(bytes(prefix.resolve()))
    return prefix.resolve() / "bin"


def _download(prefix: Path, version: int, lock: int) -> None:
    # initdb and pg_ctl hand their own path to a shell, in double quotes.
    if len(bytes(prefix)) > _LONGEST_PREFIX or set(str(prefix)) & set('"$`\\\n'):
        raise ServerError(
            f"PostgreSQL cannot be installed in {prefix}",
            'Set PGIR_HOME to a path of at most 240 bytes, without " $ ` or \\.',
        )
    logging.getLogger("pgir").info("Downloading PostgreSQL %s (first use only) ...", version)
    # A process of its own has its own umask, and no event loop running as a notebook's has.
    result = subprocess.run(
        [sys.executable, Path(__file__).with_name("download.py"), prefix, str(version)],
        umask=0o022,
        pass_fds=[lock],
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise ServerError(
            f"cannot download PostgreSQL {version} from conda-forge: {result.stderr.strip()}",
            "Check the network, or use a server of your own with --dsn or PGIR_DSN.",
        )
