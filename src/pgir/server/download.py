"""A program that installs PostgreSQL and pgvector: download.py PREFIX MAJOR_VERSION."""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def download(prefix: Path, version: str) -> None:
    with tempfile.TemporaryDirectory(dir=prefix) as cache:
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {version}.*", "pgvector"],
            gateway=rattler.Gateway(cache_dir=Path(cache, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=Path(cache, "packages"), show_progress=False
        )


if __name__ == "__main__":
    try:
        asyncio.run(download(Path(sys.argv[1]), sys.argv[2]))
    except Exception as error:  # rattler's exceptions share no base class
        sys.exit(str(error))
