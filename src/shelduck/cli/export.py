"""`shelduck export`."""

import argparse
import json
import sys

import yaml

from shelduck.authoring.exchange import to_ossie
from shelduck.cli.arguments import add_format, add_project, open_project
from shelduck.cli.printing import note


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add_format(parser, ("yaml", "json"))
    parser.add_argument("--at-root", action="store_true", help="put the model at the root, as Ossie's later drafts do")
    parser.add_argument("-o", "--output", metavar="FILE", help="a new file to write, in place of standard output")


def run(args: argparse.Namespace) -> int:
    with open_project(args) as project:
        document, left = to_ossie(project.config, at_root=args.at_root)
    if args.format == "json" or (args.output or "").endswith(".json"):
        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    else:
        text = yaml.safe_dump(document, allow_unicode=True, sort_keys=False, width=120)
    if args.output:
        with open(args.output, "x", encoding="utf-8") as file:
            file.write(text)
        note(f"Wrote an Apache Ossie model to {args.output}.")
    else:
        sys.stdout.write(text)
    for line in left:
        note(f"Not exported: {line}")
    return 0
