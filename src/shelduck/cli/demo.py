"""`shelduck demo`."""

import argparse
import shlex

import shelduck
from shelduck.authoring.demo import write_demo
from shelduck.cli.ask import print_answer
from shelduck.cli.printing import Output, note

_TOUR = (
    ("admin", "revenue by region last month"),
    ("analyst", "revenue by region last month"),
    ("admin", "revenue by quarter last year"),
    ("admin", "各渠道的退货率是多少"),
)
_NEXT = """
The analyst got fewer rows from the same question: see policies.yaml. No model was called. Try next:

  shelduck chat {project} --role admin
  shelduck ask "top 3 products by profit last month" {project} --role admin
  shelduck ask "monthly revenue by channel last year" {project} --role admin --chart revenue.png
  shelduck sql "from customers limit 5" {project} --role analyst
  shelduck metric revenue --by region {project} --role manager --claim region=north
  shelduck check {project}"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default="demo", metavar="DIR", help="where to write it (default: demo)")


def run(args: argparse.Namespace) -> int:
    kept = write_demo(args.folder)
    note(f"Wrote an example shop to {args.folder}." + (f" Kept your changes to {', '.join(kept)}." if kept else ""))
    option = f"-p {shlex.quote(args.folder)}"
    with shelduck.open(args.folder) as project:
        for role, question in _TOUR:
            print(f'\n$ shelduck ask "{question}" {option} --role {role}')
            with project.session(role) as session:
                print_answer(session.ask(question), Output())
    note(_NEXT.format(project=option))
    return 0
