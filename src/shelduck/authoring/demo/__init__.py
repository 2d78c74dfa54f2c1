"""Writes the example project: a shop whose orders run up to today."""

import contextlib
import datetime as dt
import os
import shutil
import tempfile
import zlib
from pathlib import Path

import duckdb
import msgspec

from shelduck.errors import ConfigError
from shelduck.sql.text import bind, literal
from shelduck.sql.tree import OFFLINE

_HERE = Path(__file__).parent
_MANIFEST = ".shelduck-demo"
_TABLES = ("customers", "products", "orders", "order_items", "stock")


def write_demo(folder: str | os.PathLike[str], today: dt.date | None = None) -> list[str]:
    """Write it into a new or empty folder, or bring an earlier demo up to date.

    Only files that an earlier run wrote, and that are unchanged, are replaced. Returns the changed ones, which stay.
    """
    root = Path(folder)
    before = _written_before(root)
    with tempfile.TemporaryDirectory() as scratch:
        fresh = Path(scratch, "demo")
        shutil.copytree(_HERE / "project", fresh, copy_function=shutil.copyfile)
        _generate(fresh / "data", today or dt.datetime.now(dt.UTC).date())
        files = {path.relative_to(fresh).as_posix(): _digest(path) for path in fresh.rglob("*") if path.is_file()}
        for name, digest in before.items():
            path = root / name
            if path.is_file() and path.resolve().is_relative_to(root.resolve()) and _digest(path) == digest:
                path.unlink()
                if path.parent != root:
                    with contextlib.suppress(OSError):
                        path.parent.rmdir()
        root.mkdir(parents=True, exist_ok=True)
        (root / _MANIFEST).write_bytes(msgspec.json.encode(files))
        kept = sorted(name for name in files if os.path.lexists(root / name))
        for name in files.keys() - kept:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(fresh / name, root / name)
    return kept


def _written_before(root: Path) -> dict[str, int]:
    if not root.exists() or (root.is_dir() and not any(root.iterdir())):
        return {}
    try:
        return msgspec.json.decode((root / _MANIFEST).read_bytes(), type=dict[str, int])
    except (OSError, msgspec.DecodeError):
        raise ConfigError(f"{root} exists and is not a Shelduck demo. Name a new or empty folder.") from None


def _generate(folder: Path, today: dt.date) -> None:
    folder.mkdir()
    with duckdb.connect(config=OFFLINE) as db:
        db.execute(bind((_HERE / "data.sql").read_text(encoding="utf-8"), {"today": today}))
        for table in _TABLES:
            db.execute(f"COPY {table} TO {literal(str(folder / f'{table}.parquet'))}")
        db.execute(f"COPY visits TO {literal(str(folder / 'visits'))} (FORMAT parquet, PARTITION_BY day)")


def _digest(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
