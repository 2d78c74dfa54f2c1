"""What commands share: their options, the session, and printing. Only results go to standard output."""

import argparse
import contextlib
import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shelduck
from shelduck.cli.progress import Progress as Progress
from shelduck.display.text import harmless, table_lines
from shelduck.errors import QueryError, Refused, ShelduckError, Unanswered, did_you_mean

if TYPE_CHECKING:
    from shelduck import Project, Result, Session

_TERMINAL_ROWS = 100


class UsageError(Exception):
    """The command was given wrongly: its usage is printed, and the exit status is 2."""


def add_project(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-p", "--project", default=".", metavar="DIR", help="the project's folder (default: here)")


def add_caller(parser: argparse.ArgumentParser) -> None:
    """`--project`, `--role`, `--claim` and `--now`, which `open_session` reads."""
    add_project(parser)
    parser.add_argument("--role", help="the role to act as")
    add_claims(parser)
    parser.add_argument("--now", metavar="DATE", help="answer as if it were this date or time")


def add_claims(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--claim",
        action="append",
        type=_claim,
        default=[],
        metavar="K=V",
        help="a claim that the role's policy uses; repeat a key for a list",
    )


def add_format(parser: argparse.ArgumentParser, formats: Sequence[str] = ("table", "json", "csv")) -> None:
    parser.add_argument("--format", choices=formats, default=formats[0], help=f"default: {formats[0]}")


def add_output(parser: argparse.ArgumentParser) -> None:
    """`--format`, `--output`, `--chart` and `--all`, which `print_result` reads."""
    add_format(parser)
    parser.add_argument(
        "-o", "--output", type=_rows_file, metavar="FILE", help="write the rows to a .csv, .parquet, .json or .jsonl"
    )
    parser.add_argument(
        "--chart", type=_chart_file, metavar="FILE", help="also draw a chart: .png, .svg, .pdf, .html or .json"
    )
    parser.add_argument("--all", action="store_true", help="on a terminal, cut no row and no cell")


def claims_of(args: argparse.Namespace) -> dict[str, object]:
    """Values stay text, which takes the type of the column that it is compared with."""
    values: dict[str, list[str]] = {}
    for key, value in args.claim:
        values.setdefault(key, []).append(value)
    return {key: given[0] if len(given) == 1 else given for key, given in values.items()}


def open_project(args: argparse.Namespace) -> "Project":
    return shelduck.open(args.project)


@contextlib.contextmanager
def open_session(args: argparse.Namespace) -> Iterator["Session"]:
    with open_project(args) as project:
        policies = project.config.policies
        if policies.default_role is None:
            require_role(args.role, policies.roles)
        with project.session(args.role, claims_of(args), args.now) as session:
            if args.role and session.role != args.role:
                note(f"There is no role named {args.role}, so this runs as the default role, {session.role}.")
            yield session


def require_role(role: str | None, roles: Collection[str]) -> None:
    if role not in roles:
        problem = f"There is no role named {role}." if role else "Name a role with --role."
        raise Refused(problem + did_you_mean(role or "", roles))


def text_of(words: Sequence[str], what: str) -> str:
    """The words of an argument, or else standard input."""
    text = " ".join(words)
    if text in ("", "-"):
        text = "" if sys.stdin.isatty() else read_input()
    if not text.strip():
        raise UsageError(f"give {what}, as an argument or on standard input")
    return text.strip()


def read_input(*, line: bool = False) -> str:
    """All of standard input, or its next line."""
    try:
        return (sys.stdin.buffer.readline() if line else sys.stdin.buffer.read()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise QueryError("Standard input is not UTF-8 text. Save it as UTF-8.") from None


def note(text: str) -> None:
    """Tell the user something that is no part of the result."""
    sys.stdout.flush()
    print(harmless(text, lines=True), file=sys.stderr)


def dim(text: str) -> str:
    """A line for standard error, made harmless, and faint on a terminal."""
    text = harmless(text, lines=True)
    plain = not sys.stderr.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else f"\x1b[2m{text}\x1b[0m"


def print_error(error: ShelduckError, format: str = "") -> None:
    """To standard error. Under `--format json` it is one JSON object."""
    if format == "json":
        from shelduck.display.json import dumps, error_dict

        print(dumps({"error": error_dict(error)}), file=sys.stderr)
        return
    note(str(error))
    if isinstance(error, Unanswered) and (more := [s for s in error.suggestions if s not in str(error)]):
        note("\n".join(["Try:", *(f"  {suggestion}" for suggestion in more)]))


def print_json(value: object) -> None:
    from shelduck.display.json import dumps

    print(dumps(value))


def print_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]], format: str = "table") -> None:
    """A listing of the command's own, whole. In JSON it is a list of objects."""
    from shelduck.display.values import Listing, cell_text

    if format == "json":
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
        return
    listing = Listing(columns, rows)
    if format == "csv":
        from shelduck.engine import Provenance, Result

        texts = [[None if value is None else cell_text(value) for value in row] for row in rows]
        _print_csv(Result(listing.columns, listing.types, list(map(tuple, texts)), Provenance("")))
    else:
        sys.stdout.writelines(f"{line}\n" for line in table_lines(listing, width=_terminal_width()))


def print_result(result: "Result", args: argparse.Namespace, fields: Mapping[str, object] | None = None) -> None:
    """As the options of `add_output` ask. `fields`, such as `source`, go into the JSON object."""
    format, whole = getattr(args, "format", "table"), getattr(args, "all", False)
    if output := getattr(args, "output", None):
        save_rows(result, output)
    elif format == "json":
        from shelduck.display.json import result_chunks

        sys.stdout.writelines(result_chunks(result, fields or {"source": "sql"}))
    elif format == "csv":
        _print_csv(result)
    else:
        print_table(result, whole=whole)
    if chart := getattr(args, "chart", None):
        save_chart(result, chart, str((fields or {}).get("understood", "")))


def print_table(result: "Result", *, whole: bool = False) -> None:
    """It is cut only on a terminal, and a last line then says so."""
    width = None if whole else _terminal_width()
    limit = _TERMINAL_ROWS if width else None
    lines = table_lines(
        result, limit=limit, width=width, bars=sys.stdout.isatty(), remedy="--all, or /all in chat, shows everything"
    )
    sys.stdout.writelines(f"{line}\n" for line in lines)


def print_footer(result: "Result | None", *facts: str) -> None:
    """How the rows came about, on standard error."""
    if result is not None:
        policy = "policy applied" if result.governed else ""
        facts = (*facts, counted(result.row_count, "row"), f"{result.engine_ms:,.0f} ms", policy)
    sys.stdout.flush()
    print(dim(" · ".join(filter(None, facts))), file=sys.stderr)


def save_rows(result: "Result", path: str) -> None:
    with Progress(f"Writing {path}"):
        result.save(path)
    note(f"Wrote {counted(result.row_count, 'row')} to {path}.")


def save_chart(result: "Result", path: str, title: str = "") -> None:
    from shelduck.display.chart import chart_of

    with Progress("Drawing"):
        chart_of(result, title).save(path)
    note(f"Drew {path}.")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextlib.contextmanager
def print_file(name: str) -> Iterator[Path]:
    """Gives a private path to write to, and then copies the file to standard output."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="shelduck-") as folder:
        yield (path := Path(folder, name))
        sys.stdout.flush()
        if sys.stdout.isatty():
            with path.open(encoding="utf-8") as text:
                sys.stdout.writelines(harmless(line, lines=True) for line in text)
        else:
            with path.open("rb") as data:
                shutil.copyfileobj(data, sys.stdout.buffer, 1 << 20)


def _print_csv(result: "Result") -> None:
    with print_file("rows.csv") as path:
        result.save(path)


def _terminal_width() -> int | None:
    return (os.get_terminal_size(sys.stdout.fileno()).columns or 80) if sys.stdout.isatty() else None


def _rows_file(name: str) -> str:
    from shelduck.engine.export import file_format

    return _file(name, file_format)


def _chart_file(name: str) -> str:
    from shelduck.display.chart import chart_format

    return _file(name, chart_format)


def _file(name: str, check: Callable[[Path], str]) -> str:
    """A file that cannot be written is refused before any work is done."""
    try:
        check(Path(name))
    except QueryError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if not Path(name).parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {Path(name).parent}")
    return name


def _claim(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"expected K=V, such as region=east, not {text!r}")
    return key, value
