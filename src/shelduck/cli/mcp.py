"""`shelduck mcp`."""

import argparse

from shelduck.cli import arguments
from shelduck.errors import missing_extra


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_caller(parser)


def run(args: argparse.Namespace) -> int:
    with arguments.open_project(args) as project:
        policies = project.config.policies
        if args.role or policies.default_role is None:
            arguments.require_role(args.role, policies.roles)
        with project.session(args.role, arguments.claims_of(args), args.now, budgeted=True) as session:
            try:
                from shelduck.mcp.stdio import serve
            except ModuleNotFoundError:
                raise missing_extra("shelduck mcp", "mcp") from None
            serve(session)
    return 0
