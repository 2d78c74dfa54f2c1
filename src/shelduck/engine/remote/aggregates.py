"""The aggregates and window functions that have a faithful translation."""

from shelduck.engine.remote.values import FLOATING, WHOLE, Types, Untranslatable, Value, digits, engine_type

RANKS = ("row_number", "rank", "dense_rank", "rank_dense", "percent_rank", "cume_dist", "ntile")
NEIGHBOURS = ("lag", "lead", "first_value", "last_value")
_SPREADS = ("stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop")


def aggregate(types: Types, name: str, operands: list[Value], *, distinct: bool, only: str, over: str) -> Value:
    """`only` is the condition of its FILTER, and `over` its window. Each of these skips NULLs."""
    if name in ("count", "count_star") and not operands:
        name, operands = "count", [Value("1", "INTEGER")]
    if name == "approx_quantile" and len(operands) == 2 and operands[1].source and not (distinct or over):
        measured, share = (types.cast(operand, "DOUBLE").sql for operand in operands)  # an estimate in either engine
        estimate = f"approx_percentile({f'IF({only}, {measured})' if only else measured}, {share})"
        return types.cast(Value(estimate, "DOUBLE"), types.call(name, operands))
    if len(operands) != 1 or (distinct and over):
        raise Untranslatable(f"the aggregate {name} in this form")
    value, kind = operands[0], types.call(name, operands)
    x = f"IF({only}, {value.plain})" if only else value.plain

    def of(function: str, argument: str = x) -> str:
        return f"{function}({'DISTINCT ' * distinct}{argument}){over}"

    total = of("sum", f"CAST({x} AS {'DECIMAL(38,0)' if value.type in WHOLE else 'DOUBLE'})")
    total = of("sum") if value.type.startswith("DECIMAL") else total
    numeric = value.type in FLOATING or digits(value.type)
    if name == "max" and value.may_be_nan:
        sql = f"IF({of('bool_or', f'is_nan({x})')}, nan(), {of('max')})"
    elif name in ("count", "min", "max") or (name in ("bool_and", "bool_or") and value.type == "BOOLEAN"):
        sql = of(name)
    elif name == "any_value":
        sql = of("min")
    elif name in ("count_if", "countif", "sum") and value.type == "BOOLEAN":
        sql = of("sum", f"CAST({x} AS BIGINT)")
    elif name in ("sum", "fsum") and numeric:
        sql = total
    elif name in ("avg", "mean", "favg") and numeric:
        sql = f"CAST({total} AS DOUBLE) / {of('count')}"
    elif name in _SPREADS and numeric:
        sql = of(name, f"CAST({x} AS DOUBLE)")
    elif name == "approx_count_distinct":
        sql = of("approx_distinct")
    elif name == "median" and kind == "DOUBLE" and not over:
        ordered = f"array_sort({of('array_agg', f'CAST({x} AS DOUBLE)')} FILTER (WHERE {x} IS NOT NULL))"
        sql = f"transform(ARRAY[{ordered}], v -> (v[(cardinality(v) + 1) / 2] + v[cardinality(v) / 2 + 1]) / 2)[1]"
    else:
        raise Untranslatable(f"the aggregate {name} of a {value.type}")
    return Value(f"CAST({sql} AS {engine_type(kind)})", kind, exact=not value.may_be_nan)


def ranked(types: Types, name: str, operands: list[Value], over: str) -> Value:
    """A function that has a meaning only in a window."""
    if name in RANKS:
        function, kind = name.replace("rank_dense", "dense_rank"), "DOUBLE" if name in RANKS[4:6] else "BIGINT"
        return Value(f"{function}({', '.join(value.sql for value in operands)}){over}", kind, exact=True)
    if operands[1:] and not (operands[1].text or "").isdigit():
        raise Untranslatable(f"{name} with an offset that is not a constant")
    operands = [*operands[:2], *(types.cast(default, operands[0].type) for default in operands[2:])]
    return Value(f"{name}({', '.join(value.plain for value in operands)}){over}", operands[0].type)
