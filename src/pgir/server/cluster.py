"""Creating, starting and stopping the embedded server."""

import hashlib
import logging
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from psycopg import pq
from psycopg.conninfo import make_conninfo

from pgir.errors import ServerError
from pgir.server import host
from pgir.server.binaries import VERSIONS, install_binaries

_PORT = 5432  # only names the socket file: the server opens no TCP port
_SOCKET = f".s.PGSQL.{_PORT}"
_LONGEST_SOCKET_PATH = 103  # macOS; Linux allows 107
_PATIENCE_SECONDS = 300  # crash recovery after a large load can take minutes


class Server:
    """The PostgreSQL server of one folder, which runs until it is stopped.

    `home` defaults to $PGIR_HOME. `version` is the major version of a new server. `downloads` is
    a folder to share between servers; `programs` is an installed PostgreSQL's `bin` folder to use
    instead. `settings` go into the configuration.
    """

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        version: int | None = None,
        downloads: Path | None = None,
        programs: Path | None = None,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        if sys.platform == "win32":
            raise ServerError(
                "the embedded server does not run on Windows",
                "Start one with Docker Compose, and name it with --dsn or PGIR_DSN.",
            )
        home = home or os.environ.get("PGIR_HOME") or platformdirs.user_data_dir("pgir")
        self.home = Path(home).expanduser().resolve()
        self._version = version
        self._downloads = downloads or self.home
        self._programs = programs
        self._settings = settings or {}

    @property
    def folder(self) -> Path:
        return (self.home / "server").resolve()

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def log(self) -> Path:
        return self.folder / "log"

    @property
    def version(self) -> int:
        """The major version, which the data decides once there is some."""
        stamp = self.data / "PG_VERSION"
        return int(stamp.read_text()) if stamp.exists() else self._version or VERSIONS[-1]

    @property
    def bin(self) -> Path:
        """The folder of psql, pg_dump and the rest."""
        with self._explaining_os_errors():
            return self._programs or install_binaries(self._downloads, self.version)

    @property
    def dsn(self) -> str:
        return make_conninfo(
            host=str(self._socket_folder), port=_PORT, user="postgres", dbname="postgres"
        )

    @property
    def pid(self) -> int | None:
        """The server's process id, or None unless it is running."""
        with self._explaining_os_errors():
            if self._ping() not in (pq.Ping.OK, pq.Ping.REJECT):
                return None
            return int((self.data / "postmaster.pid").read_text().partition("\n")[0])

    def start(self) -> str:
        """Download, create, recover and start the server, as far as needed. Return its DSN."""
        with self._explaining_os_errors():
            if not self._is_ready():
                self.home.mkdir(parents=True, exist_ok=True)
                with host.locked(self.home / "control.lock"):
                    self._wait_until(lambda: self._is_ready() or not self._has_processes())
                    if not self._is_ready():
                        self._launch()
        if self._version not in (None, self.version):
            raise ServerError(
                f"{self.home} holds a PostgreSQL {self.version} server, not {self._version}",
                "Set PGIR_HOME to another folder for another version.",
            )
        return self.dsn

    def stop(self) -> bool:
        """Shut down cleanly, ending open sessions. Return whether the server was running."""
        return self._end(signal.SIGINT)

    def kill(self) -> bool:
        """Crash the server, as `kill -9` does. Return whether it was running."""
        return self._end(signal.SIGKILL)

    def destroy(self) -> None:
        """Stop the server and delete its data. The binaries stay."""
        self._end(signal.SIGQUIT)
        shutil.rmtree(self._socket_folder, ignore_errors=True)
        host.remove_folder(self.home / "server")

    def _end(self, how: signal.Signals) -> bool:
        with self._explaining_os_errors():
            if not self.home.exists():
                return False
            with host.locked(self.home / "control.lock"):
                pid = self.pid
                if pid is not None:
                    os.kill(pid, how)
                self._wait_until(lambda: not self._has_processes())
                return pid is not None

    def _launch(self) -> None:
        programs = self.bin
        host.make_reachable_folder(self.home / "server")
        if not self.data.exists():
            self._create_data(programs)
        self._prepare_socket_folder()
        self._write_settings()
        # Every server process inherits this lock. It, not a process id that another program may
        # have been given since, tells whether the server lives.
        with host.locked(self.folder / "running.lock") as lock, host.open_private(self.log) as log:
            (self.data / "postmaster.pid").unlink(missing_ok=True)
            (self._socket_folder / f"{_SOCKET}.lock").unlink(missing_ok=True)
            host.run_as_server(
                [programs / "pg_ctl", "start", "--no-wait", "--silent", "--pgdata", self.data],
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
            )
        self._wait_until(lambda: self._is_ready() or not self._has_processes())
        if not self._is_ready():
            last_lines = self.log.read_text(errors="replace").splitlines()[-3:]
            raise ServerError(
                "\n".join(["the embedded server did not start:", *last_lines]),
                f"Its log is {self.log}.",
            )

    def _create_data(self, programs: Path) -> None:
        # Built aside and renamed, so that an interruption leaves no half-made data folder.
        draft = self.folder / "data.new"
        host.remove_folder(draft)
        host.make_private_folder(draft)
        characters = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        options = ["--username=postgres", "--auth-local=trust", "--auth-host=reject"]
        options += ["--encoding=UTF8", "--locale=C", f"--lc-ctype={characters}"]
        if self._settings.get("fsync") == "off":
            options.append("--no-sync")
        result = host.run_as_server(
            [programs / "initdb", *options, draft],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        if result.returncode != 0:
            cause = result.stderr.decode(errors="replace").strip()
            raise ServerError(f"cannot create the embedded server: {cause}")
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write("include '../pgir.conf'\n")
            configuration.flush()
            os.fsync(configuration.fileno())
        draft.rename(self.data)

    def _write_settings(self) -> None:
        megabytes = host.memory_bytes() // 2**20
        # A build's worker can take 600 MB, and together they get up to half of the memory.
        builders = min(host.cores(), megabytes // 1200, 8)
        settings = {
            "listen_addresses": "",
            "port": str(_PORT),
            "unix_socket_directories": f'"{self._socket_folder}"',
            "shared_buffers": f"{min(megabytes // 4, 8192)}MB",
            "effective_cache_size": f"{megabytes * 3 // 4}MB",
            "maintenance_work_mem": f"{min(megabytes // 16, 1024)}MB",
            "work_mem": f"{min(max(megabytes // 256, 4), 64)}MB",
            "max_parallel_maintenance_workers": str(builders),
            "max_worker_processes": "16",
            "max_wal_size": "4GB",
            "random_page_cost": "1.1",
            **self._settings,
        }
        lines = ["# Rewritten at every start. Use ALTER SYSTEM to change a setting."]
        lines += ["{} = '{}'".format(name, v.replace("'", "''")) for name, v in settings.items()]
        path = self.folder / "pgir.conf"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        path.chmod(0o644)

    @property
    def _socket_folder(self) -> Path:
        beside_data = self.folder / "socket"
        # libpq would read a comma as the start of a second host.
        if len(bytes(beside_data / _SOCKET)) <= _LONGEST_SOCKET_PATH and "," not in str(
            beside_data
        ):
            return beside_data
        return Path("/tmp", f"pgir-{hashlib.sha256(bytes(self.folder)).hexdigest()[:16]}")

    def _prepare_socket_folder(self) -> None:
        # Whoever can enter this folder is the database's superuser.
        if not os.path.lexists(self._socket_folder):
            host.make_private_folder(self._socket_folder)
        found = self._socket_folder.lstat()
        if found.st_uid != host.server_account()[0] or found.st_mode & 0o077:
            raise ServerError(
                f"the socket folder {self._socket_folder} is not private to the server",
                "Remove it; pgir will make it again.",
            )

    def _has_processes(self) -> bool:
        return host.is_locked(self.folder / "running.lock")

    def _ping(self) -> int:
        if not self._has_processes():
            return pq.Ping.NO_ATTEMPT
        return pq.PGconn.ping(os.fsencode(f"{self.dsn} connect_timeout=10"))

    def _is_ready(self) -> bool:
        return self._ping() == pq.Ping.OK

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        began, announced = time.monotonic(), False
        while not condition():
            waited = time.monotonic() - began
            if waited > 5 and not announced:
                logging.getLogger("pgir").info("Waiting for the server; its log is %s", self.log)
                announced = True
            if waited > _PATIENCE_SECONDS:
                raise ServerError(
                    f"the embedded server in {self.home} neither answers nor ends",
                    f"See {self.log}, and end any postgres processes that it left behind.",
                )
            time.sleep(0.02)

    @contextmanager
    def _explaining_os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ServerError(
                f"cannot use {self.home} for the embedded server: {error}",
                "Set PGIR_HOME to a folder of your own.",
            ) from error
