"""What the server needs of its host: an unprivileged account, folders it can reach, and locks."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

# Holds root's files when they would otherwise lie in a folder that only root can enter.
SYSTEM_FOLDER = Path("/var/lib/pgir")


def server_account() -> tuple[int, int]:
    """The user and group ids to run as: the caller's, but PostgreSQL refuses root."""
    if os.geteuid() != 0:
        return os.geteuid(), os.getegid()
    import pwd

    nobody = pwd.getpwnam("nobody")
    return nobody.pw_uid, nobody.pw_gid


def run_as_server(
    command: Sequence[str | Path], **options: Any
) -> subprocess.CompletedProcess[bytes]:
    """Run a program as the server's account, cut off from the caller's terminal and settings."""
    if os.geteuid() == 0:
        user, group = server_account()
        options |= {"user": user, "group": group, "extra_groups": []}
    return subprocess.run(
        command,
        env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
        cwd="/",
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        **options,
    )


def make_reachable_folder(path: Path) -> Path:
    """Make a folder that the server's account can enter, or else a link to one; return it."""
    if not path.exists():
        path.unlink(missing_ok=True)  # a link whose folder was deleted
        if os.geteuid() != 0 or run_as_server(["test", "-x", path.parent]).returncode == 0:
            path.mkdir()
        else:
            if not SYSTEM_FOLDER.exists():
                SYSTEM_FOLDER.mkdir(exist_ok=True)
                SYSTEM_FOLDER.chmod(0o755)
            path.symlink_to(tempfile.mkdtemp(prefix=f"{path.name}-", dir=SYSTEM_FOLDER))
        path.chmod(0o755)
    return path.resolve()


def make_private_folder(path: Path) -> None:
    """Make a folder that only the server's account can enter."""
    path.mkdir(mode=0o700)
    os.chown(path, *server_account(), follow_symlinks=False)


def remove_folder(path: Path) -> None:
    """Undo `make_reachable_folder`."""
    if path.exists():
        shutil.rmtree(path.resolve())
    path.unlink(missing_ok=True)


def open_private(path: Path) -> IO[bytes]:
    return open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))


@contextmanager
def locked(path: Path) -> Iterator[IO[bytes]]:
    """Lock a file, until the block and every process that inherits the file have ended."""
    import fcntl

    with open_private(path) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def is_locked(path: Path) -> bool:
    import fcntl

    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def memory_bytes() -> int:
    """The machine's memory, or the container's limit where that is lower."""
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        limit = Path("/sys/fs/cgroup", name)
        if limit.exists() and (text := limit.read_text().strip()).isdigit():
            sizes.append(int(text))
    return min(sizes)


def cores() -> int:
    """How many processors this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
