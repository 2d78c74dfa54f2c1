"""`shelduck sql`."""

import argparse
from typing import TYPE_CHECKING

from shelduck.cli import common
from shelduck.sql.text import tokens

if TYPE_CHECKING:
    from shelduck import Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("statement", nargs="?", help="DuckDB SQL; absent or -, it is read from standard input")
    common.add_caller(parser)
    common.add_output(parser)


def run(args: argparse.Namespace) -> int:
    sql = common.text_of([args.statement or "-"], "a statement")
    with common.open_session(args) as session:
        if (args.output or args.format == "csv") and not args.chart and _is_query(sql):
            _stream(session, sql, args.output)
            return 0
        with common.Progress("Running"):
            result = session.sql(sql)
        common.print_result(result, args)
        if args.format == "table":
            common.print_footer(result)
    return 0


def _is_query(sql: str) -> bool:
    return next((token.word for token in tokens(sql)), "") not in ("explain", "create", "drop")


def _stream(session: "Session", sql: str, output: str | None) -> None:
    """The rows go from the engine to the file, and are never held."""
    if output:
        with common.Progress(f"Writing {output}"):
            count = session.export(sql, output)
        common.note(f"Wrote {common.counted(count, 'row')} to {output}.")
    else:
        with common.print_file("rows.csv") as path, common.Progress("Running"):
            session.export(sql, path)
