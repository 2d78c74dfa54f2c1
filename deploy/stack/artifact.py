"""The folder that AgentCore runs: the project, a launcher, and Shelduck with DuckDB's extensions for ARM64."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import yaml

from stack.settings import Deployment

PYTHON = "3.12"

_REPOSITORY = Path(__file__).parents[2]
_LAUNCHER = """\
import os
import sys

from shelduck.cli import main

project = os.path.join(os.path.dirname(os.path.abspath(__file__)), "project")
protocol = os.environ["SHELDUCK_PROTOCOL"]
sys.exit(main(["agentcore", "serve", "-p", project, "--host", "0.0.0.0", "--protocol", protocol]))
"""
_LAKE_KINDS = {"s3", "iceberg", "s3tables", "glue", "ducklake"}
_LAKE = ("httpfs", "aws", "avro", "iceberg")
_EXTENSIONS = {
    "s3": _LAKE[:2],
    "iceberg": _LAKE,
    "s3tables": _LAKE,
    "glue": _LAKE,
    "ducklake": ("httpfs", "aws", "ducklake", "postgres-scanner"),
    "postgres": ("postgres-scanner",),
    "mysql": ("mysql-scanner",),
    "sqlite": ("sqlite-scanner",),
}


@contextlib.contextmanager
def built(deployment: Deployment, *, libraries: bool) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder)
        shutil.copytree(deployment.config.root, code / "project", ignore=shutil.ignore_patterns(".*"))
        _give_store(code / "project" / "shelduck.yaml")
        (code / "main.py").write_text(_LAUNCHER)
        if libraries:
            platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_26", "_2_27", "_2_28")]
            install = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--no-compile"]
            where = [
                *platforms,
                f"--python-version={PYTHON}",
                f"--target={code}",
                "-c",
                _REPOSITORY / "constraints.txt",
            ]
            subprocess.run([*install, *where, *requirements(deployment)], check=True)
        yield code


def _give_store(settings: Path) -> None:
    """A runtime's disk does not last and the audit log must, so a project with no store gets the stack's table."""
    root = yaml.compose(settings.read_bytes())
    if all(key.value != "store" for key, _ in root.value):
        root.value += yaml.compose("store: {type: dynamodb, table: '${SHELDUCK_STORE_TABLE}', cloudwatch: true}").value
        settings.write_bytes(yaml.serialize(root, encoding="utf-8", allow_unicode=True))


def requirements(deployment: Deployment) -> list[str]:
    """A runtime in a VPC can download nothing, so every extension that the sources need comes as a wheel."""
    settings = deployment.config.settings
    kinds = {str(source.__struct_config__.tag) for source in settings.sources.values()}
    extensions = {name for kind in kinds for name in _EXTENSIONS.get(kind, ())}
    locations = (location for table in settings.tables.values() for location in table.locations.values())
    extras = {"agentcore", "excel", *({"trino"} & kinds), *({"postgres"} & {settings.store.type})}
    if kinds & _LAKE_KINDS or any("s3://" in str(location.files) for location in locations):
        extras.add("lake")
    if settings.model and settings.model.provider:
        extras.add("local" if settings.model.provider == "local" else "agent")
    wheels = [f"duckdb-extension-{name}=={duckdb.__version__}" for name in sorted(extensions)]
    return [f"{_REPOSITORY}[{','.join(sorted(extras))}]", f"duckdb=={duckdb.__version__}", *wheels]
