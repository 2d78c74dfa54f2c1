"""Imports MetricFlow's own test manifest (dbt Labs, Apache-2.0) and compares rows with the `metricflow` package.

    python benchmarks/metricflow_rows.py DATA --python OTHER_PYTHON

DATA holds manifest/ and tables/. OTHER_PYTHON has `metricflow` and `duckdb`, and only writes each query's SQL.
Every imported metric is compared in total, by day, week and month, and by each dimension that both can reach.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import duckdb
import yaml

TYPES = {"STRING": "VARCHAR", "TIME": "TIMESTAMP", "FLOAT": "DOUBLE", "INT": "BIGINT", "BOOLEAN": "BOOLEAN"}
SPINE = """project_configuration:
  time_spines:
    - {node_relation: {schema_name: main, alias: spine}, primary_column: {name: ds, time_granularity: day},
       custom_granularities: [{name: alien_day}]}
"""


def their_queries(data: Path, names: list[str]) -> list[list]:
    """[metric, a grain or a dimension, SQL]. Of a dimension's several paths, the shortest is taken."""
    from types import SimpleNamespace

    from metricflow.engine.metricflow_engine import MetricFlowEngine, MetricFlowQueryRequest
    from metricflow.protocols.sql_client import SqlEngine
    from metricflow.sql.render.duckdb_renderer import DuckDbSqlPlanRenderer
    from metricflow_semantic_interfaces.parsing.dir_to_model import parse_yaml_files_to_semantic_manifest
    from metricflow_semantic_interfaces.parsing.objects import YamlConfigFile
    from metricflow_semantic_interfaces.transformations.semantic_manifest_transformer import (
        PydanticSemanticManifestTransformer,
    )
    from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup

    paths = [*(data / "manifest/semantic_models").glob("*.yaml"), data / "manifest/metrics.yaml"]
    texts = [SPINE, *(path.read_text().replace("$source_schema", "main") for path in paths)]
    files = [YamlConfigFile(filepath=str(at), contents=text) for at, text in enumerate(texts)]
    manifest = PydanticSemanticManifestTransformer.transform(
        parse_yaml_files_to_semantic_manifest(files).semantic_manifest
    )
    client = SimpleNamespace(sql_engine_type=SqlEngine.DUCKDB, sql_plan_renderer=DuckDbSqlPlanRenderer())
    engine, found = MetricFlowEngine(SemanticManifestLookup(manifest), client), []
    for metric in {metric.name for metric in manifest.metrics}.intersection(names):
        groups = {"": [], **{grain: [f"metric_time__{grain}"] for grain in ("day", "week", "month")}}
        for one in sorted(engine.simple_dimensions_for_metrics([metric]), key=lambda one: len(one.entity_links)):
            if one.type.value == "categorical":
                groups.setdefault(one.name, [one.dunder_name])
        for label, by in groups.items():
            request = MetricFlowQueryRequest.create(metric_names=[metric], group_by_names=by)
            found.append([metric, label, engine.explain(request).sql_statement.sql])
    return found


def load_tables(data: Path, folder: Path) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect()
    folder.mkdir()
    for file in (data / "tables").glob("*.yaml"):
        table = yaml.safe_load(file.read_text())["table_snapshot"]
        name, columns = table["table_name"], table["column_definitions"]
        db.execute(f"CREATE TABLE {name} ({', '.join(c['name'] + ' ' + TYPES[c['type']] for c in columns)})")
        db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", table["rows"])
        db.table(name).write_parquet(str(folder / f"{name}.parquet"))
    return db


def compare(data: Path, python: str, folder: Path) -> Counter:
    from defog import holds

    import shelduck

    db, tally = load_tables(data, folder / "data"), Counter()
    command = ["import", data / "manifest", "-p", folder, "--data", folder / "data"]
    subprocess.run([sys.executable, "-m", "shelduck", *command], check=True)
    with shelduck.open(folder) as project, project.session() as session:
        asked = [python, __file__, data, "--sql-for", *project.config.semantic.metrics]
        queries = json.loads(subprocess.run(asked, check=True, stdout=subprocess.PIPE).stdout)
        tally["metrics"] = len({metric for metric, *_ in queries})
        for metric, by, sql in queries:
            try:
                rows = session.metric(metric, by=[by] if by else []).rows
            except shelduck.QueryError as error:
                tally["queries refused"] += 1
                print(f"refused: {error}")
                continue
            same = holds(rows, theirs := db.execute(sql).fetchall())
            tally["queries with the same rows" if same else "queries that differ"] += 1
            if not same:
                print(f"{metric} by {by}\n  ours:   {rows}\n  theirs: {theirs}")
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--sql-for", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.sql_for:
        print(json.dumps(their_queries(options.data, options.sql_for)))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            print(dict(compare(options.data, options.python, Path(scratch))))
