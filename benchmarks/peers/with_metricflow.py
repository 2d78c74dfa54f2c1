"""MetricFlow's engine with no dbt around it, which spares it dbt's start-up."""

import sys
from types import SimpleNamespace

import duckdb
from metricflow.engine.metricflow_engine import MetricFlowEngine, MetricFlowQueryRequest
from metricflow.protocols.sql_client import SqlEngine
from metricflow.sql.render.duckdb_renderer import DuckDbSqlPlanRenderer
from metricflow_semantic_interfaces.parsing.dir_to_model import parse_yaml_files_to_validation_ready_semantic_manifest
from metricflow_semantic_interfaces.parsing.objects import YamlConfigFile
from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup
from timing import peer_main

MODEL = """
semantic_model:
  name: lineitem
  node_relation: {schema_name: main, alias: lineitem}
  defaults: {agg_time_dimension: shipped}
  primary_entity: line
  measures: [{name: revenue, agg: sum, expr: l_extendedprice * (1 - l_discount), create_metric: true}]
  dimensions:
    - {name: shipped, type: time, expr: l_shipdate, type_params: {time_granularity: day}}
    - {name: mode, type: categorical, expr: l_shipmode}
---
project_configuration:
  time_spines: [{node_relation: {schema_name: main, alias: days}, primary_column: {name: day, time_granularity: day}}]
"""
files = [YamlConfigFile(filepath="model.yaml", contents=MODEL)]
manifest = parse_yaml_files_to_validation_ready_semantic_manifest(files).semantic_manifest
client = SimpleNamespace(sql_engine_type=SqlEngine.DUCKDB, sql_plan_renderer=DuckDbSqlPlanRenderer())
engine = MetricFlowEngine(SemanticManifestLookup(manifest), client)


def one_table(day):
    since = f"{{{{ TimeDimension('metric_time', 'day') }}}} >= '{day}'"
    request = MetricFlowQueryRequest.create(
        metric_names=["revenue"], group_by_names=["line__mode"], where_constraints=[since]
    )
    return engine.explain(request).sql_statement.sql


def answer(day):
    duckdb.execute(f"create view lineitem as from '{sys.argv[1]}/lineitem.parquet'")
    return duckdb.execute(one_table(day)).fetchall()


peer_main({"one": one_table}, answer)
