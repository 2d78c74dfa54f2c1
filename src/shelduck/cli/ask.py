"""`shelduck ask`."""

import argparse
from typing import TYPE_CHECKING

from shelduck.cli import common
from shelduck.display.json import result_dict
from shelduck.display.text import harmless
from shelduck.errors import QueryError

if TYPE_CHECKING:
    from shelduck import Answer, Session
    from shelduck.trace import Step

_SOURCES = {"verified": "verified query", "metric": "metric", "agent": "written by a model, not verified"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", nargs="*", help="the question; absent or -, it is read from standard input")
    common.add_caller(parser)
    common.add_output(parser)
    add_trace(parser)


def add_trace(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--trace", action="store_true", help="show every step, with its SQL, on standard error")


def run(args: argparse.Namespace) -> int:
    question = common.text_of(args.question, "a question")
    with common.open_session(args) as session:
        print_answer(answer_aloud(session, question, trace=args.trace), args)
    return 0


def answer_aloud(session: "Session", question: str, *, trace: bool) -> "Answer":
    """Ask, and show the steps as they happen: all with `trace`, else those from when the agent takes over."""

    showing = trace

    def show(step: "Step") -> None:
        nonlocal showing
        showing = showing or step.kind not in ("match", "sql")
        if showing:
            progress.write(common.dim(_step_text(step, with_sql=trace)))

    with common.Progress("Answering") as progress:
        return session.ask(question, on_step=show)


def print_answer(answer: "Answer", args: argparse.Namespace) -> None:
    format, result = getattr(args, "format", "table"), answer.result
    to_file = getattr(args, "output", None)
    fields = {name: getattr(answer, name) for name in answer.__struct_fields__ if "result" not in name}
    for earlier in answer.earlier_results:
        fields.setdefault("earlier_results", []).append(result_dict(earlier))
    if format == "table" and not to_file:
        print(harmless(answer.text, lines=True))
        for earlier in answer.earlier_results:
            common.print_table(earlier, whole=getattr(args, "all", False))
            print()
    elif format == "csv" or to_file:
        common.note(answer.text)
        if answer.earlier_results:
            common.note(f"This is the last of {len(answer.results)} tables. --format json gives them all.")
    if result is not None:
        common.print_result(result, args, fields)
    elif format == "csv" or to_file or getattr(args, "chart", None):
        raise QueryError("The answer has no table to save or draw.")
    elif format == "json":
        common.print_json({**fields, "sql": None, "columns": [], "types": [], "row_count": 0, "rows": []})
    if format != "json":
        named = f": {', '.join(answer.definitions)}" if answer.definitions and answer.source != "agent" else ""
        calls = f"{answer.model_calls} model call{'s' * (answer.model_calls != 1)}" if answer.model_calls else ""
        common.print_footer(result, _SOURCES[answer.source] + named, calls)


def _step_text(step: "Step", *, with_sql: bool) -> str:
    facts = [f"{step.ms:,.0f} ms"] + ([] if step.rows is None else [common.counted(step.rows, "row")])
    details = [step.sql if with_sql else "", step.error and f"failed: {step.error}"]
    below = "".join(f"\n        {line}" for detail in details for line in detail.splitlines())
    return f"  {step.kind:<5} {step.summary} ({', '.join(facts)}){below}"
