"""Grades a project's answers against gold SQL, and its policies against what each role is given."""

from shelduck.evals.cases import Case, keep_case
from shelduck.evals.outcomes import Outcome
from shelduck.evals.suite import regressions, run

__all__ = ["Case", "Outcome", "keep_case", "regressions", "run"]
