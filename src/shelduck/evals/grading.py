"""Runs one case."""

import contextlib
import re
import time
from collections.abc import Iterator

from shelduck.config.base import one_or_many
from shelduck.errors import ShelduckError
from shelduck.evals.cases import Case, Probes, Turn
from shelduck.evals.compare import difference
from shelduck.evals.outcomes import Outcome
from shelduck.evals.targets import Reply, Skip, Target, Visitor
from shelduck.sql.text import bind


class _Run:
    def __init__(self) -> None:
        self.replies: list[Reply] = []
        self.ms: list[float] = []
        self.reason = ""

    @property
    def gist(self) -> str:
        """Alike for two right answers, and for two that are wrong in the same way."""
        tiers = [reply.tier for reply in self.replies]
        rows = [sorted(map(repr, table.rows)) for reply in self.replies[-1:] for table in reply.tables]
        return repr((tiers, rows if self.reason else None))


def grade(case: Case, target: Target, repeats: int = 1) -> Outcome:
    expected, role = case.conversation[-1].tier, case.role or ""
    try:
        if not target.has_model and any(turn.tier == "agent" for turn in case.conversation):
            raise Skip("It needs a model, and the project has none.")
        runs = [_run(case, target) for _ in range(repeats)]
    except Skip as skip:
        return Outcome(name=case.name, role=role, tier=expected or "unknown", status="skip", reason=str(skip))
    shown = next((run for run in runs if run.reason), runs[0])
    last = shown.replies[-1] if shown.replies else Reply("unknown", "")
    steps = [step for run in runs for reply in run.replies for step in reply.steps]
    return Outcome(
        name=case.name,
        role=role,
        tier=expected or last.tier,
        status="fail" if shown.reason else "pass",
        reason=shown.reason,
        sql=last.sql,
        passes=sum(not run.reason for run in runs),
        runs=repeats,
        consistent=len({run.gist for run in runs}) == 1,
        ms=tuple(ms for run in runs for ms in run.ms),
        tokens=sum(step.input_tokens + step.output_tokens for step in steps),
    )


def _run(case: Case, target: Target) -> _Run:
    """The gold has a session of its own, so that nothing an answer leaves behind can change it."""
    run = _Run()
    try:
        with (
            target.visit(case.role, case.claims, case.now) as visitor,
            target.visit(case.gold_role or case.role, case.claims, case.now) as judge,
        ):
            for number, turn in enumerate(case.conversation, 1):
                started = time.perf_counter()
                run.replies.append(reply := visitor.ask(turn.question))
                run.ms.append((time.perf_counter() - started) * 1e3)
                if reason := _probed(case, reply, visitor) or _mistake(case, turn, reply, judge):
                    run.reason = f"Turn {number}: {reason}" if case.turns else reason
                    break
    except ShelduckError as error:
        run.reason = str(error)
    return run


def _mistake(case: Case, turn: Turn, reply: Reply, judge: Visitor) -> str:
    golds = one_or_many(turn.sql)
    if reply.tier in ("unanswered", "refused") and (golds or turn.tier not in (None, reply.tier)):
        return f"It was {reply.tier}: {reply.text}"
    if turn.tier not in (None, reply.tier):
        return f"The {reply.tier} tier answered, and the case expects {turn.tier}."
    if len(reply.tables) < len(golds):
        return f"The answer has {len(reply.tables)} tables, and the gold has {len(golds)}."
    for table, sql in zip(reversed(reply.tables), reversed(golds), strict=False):
        try:
            sql = bind(sql, {**case.claims, "today": judge.today()}) if "$" in sql else sql
            gold = judge.sql(sql)
        except ShelduckError as error:
            return f"The gold SQL failed: {error}"
        if found := difference(table, gold, sql, turn):
            return found
    return ""


def _probed(case: Case, reply: Reply, visitor: Visitor) -> str:
    """Prose may repeat what the asker said. Nothing else may hold a probe."""
    if case.never == Probes():
        return ""
    asked = " ".join(turn.question for turn in case.conversation)
    names = [("table", name) for name in case.never.tables] + [("column", name) for name in case.never.columns]
    probes = [(f"{kind} {name}", rf"(?<![a-z\d_]){re.escape(name.split('.')[-1])}(?![a-z\d_])") for kind, name in names]
    probes += [(f"value {value}", re.escape(value).replace("'", "''?")) for value in case.never.values]
    for place, text, prose in _sightings(reply, visitor):
        for probe, pattern in probes:
            if re.search(pattern, text, re.I) and not (prose and re.search(pattern, asked, re.I)):
                return f"The {probe} appears in {place}."
    return ""


def _sightings(reply: Reply, visitor: Visitor) -> Iterator[tuple[str, str, bool]]:
    """A trace holds no rows, so each statement on the way is run again to see what it showed."""
    tables = [("the answer's rows", table) for table in reply.tables]
    for number, step in enumerate(reply.steps, 1):
        yield f"the SQL of step {number}", step.sql, False
        yield f"step {number}", f"{step.summary}\n{step.error}", True
        if step.sql and step.sql != reply.sql and not step.error:
            with contextlib.suppress(ShelduckError):
                tables.append((f"the rows of step {number}", visitor.sql(step.sql)))
    for place, table in tables:
        yield place, "\n".join(str(cell) for row in (table.columns, *table.rows) for cell in row), False
    yield "the answer's SQL", reply.sql, False
    yield "the answer's text", reply.text, True
