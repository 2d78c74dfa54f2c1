"""Additions to a project, and writing them without changing anything that is there."""

import contextlib
import itertools
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import yaml

from shelduck.config import Config, load
from shelduck.config.loading import find_root
from shelduck.errors import ConfigError
from shelduck.session.loader import list_mounts

RECORD = ".columns.json"
"""Ends the name of the file, beside a semantic file, that records its tables' columns as they were."""


class Proposal(msgspec.Struct, frozen=True):
    """`value` belongs at `place`: in shelduck.yaml if that starts with "settings", else in a semantic file."""

    kind: str
    table: str
    place: tuple[str, ...]
    value: Any
    reason: str = ""
    sure: bool = True
    needs: tuple[str, ...] = ()
    """The ids of proposals without which this one is not written."""

    @property
    def id(self) -> str:
        return "/".join(self.place)

    def __str__(self) -> str:
        return f"{self.kind} {'.'.join(self.place[2 if self.place[0] == 'settings' else 1 :])}: {_flow(self.value)}"


class Plan(msgspec.Struct, frozen=True):
    """It holds no secret and no row, and goes to JSON and back with msgspec. `name` is the new semantic file's."""

    name: str
    proposals: list[Proposal]
    notes: list[str] = []
    drift: list[str] = []
    personal: dict[str, list[str]] = {}
    columns: dict[str, dict[str, str]] = {}


def existing(folder: str | os.PathLike[str]) -> Config | None:
    return load(folder, list_mounts) if Path(folder, "shelduck.yaml").exists() else None


def taken(plan: Plan, accepted: Collection[str] | None = None) -> list[Proposal]:
    """The accepted proposals, by default the sure ones, less those that need another which is not."""
    ids = {p.id for p in plan.proposals if (p.sure if accepted is None else p.id in accepted)}
    offered = {p.id for p in plan.proposals}
    while unmet := {p.id for p in plan.proposals if p.id in ids and offered.intersection(p.needs) - ids}:
        ids -= unmet
    return [p for p in plan.proposals if p.id in ids]


def write(folder: str | os.PathLike[str], plan: Plan, accepted: Collection[str] | None = None) -> list[str]:
    """Write the `accepted` ids, and the rest as comments. Returns the files; if they do not load, none is kept."""
    root, chosen = Path(folder), taken(plan, accepted)
    main, ids = root / "shelduck.yaml", {p.id for p in chosen}
    before = main.read_bytes() if main.exists() else None
    files: dict[Path, str] = {}
    if semantic := _with_synonyms([p for p in plan.proposals if p.place[0] != "settings"], ids):
        stem = re.sub(r"\W+", "_", plan.name).strip("_") or "tables"
        stems = (f"semantic/{stem}{f'_{n}' if n > 1 else ''}" for n in itertools.count(1))
        stem = next(s for s in stems if not any((root / f"{s}{end}").exists() for end in (".yaml", RECORD)))
        files[root / f"{stem}.yaml"] = "".join([*_personal(plan), *_lines(semantic, ids)])
        left = {p.table for p in plan.proposals if p.kind == "table" and p.id not in ids}
        if columns := {table: own for table, own in plan.columns.items() if table not in left}:
            files[root / f"{stem}{RECORD}"] = json.dumps(columns, indent=1, ensure_ascii=False) + "\n"
    old = text = (before or b"").decode()
    for section in ("sources", "tables"):
        if additions := [p for p in chosen if p.place[:2] == ("settings", section)]:
            text = _added(text, section, additions)
    made: list[Path] = []
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                made.append(path)
                file.write(content)
        if text != old:
            root.mkdir(parents=True, exist_ok=True)
            made.append(main)
            main.write_bytes(text.encode())
        load(find_root(root), list_mounts)
    except BaseException:
        for path in made:
            path.write_bytes(before) if path == main and before is not None else path.unlink()
        raise
    return sorted(path.relative_to(root).as_posix() for path in made)


def _with_synonyms(proposals: list[Proposal], ids: Collection[str]) -> list[Proposal]:
    """Drafted synonyms join their definition if accepted, and are otherwise a remark on it."""
    merged = {p.place: p for p in proposals if p.kind != "synonyms"}
    for draft in (p for p in proposals if p.kind == "synonyms"):
        own = merged[draft.place[:-1]]
        value = own.value | {"synonyms": [*own.value.get("synonyms", ()), *draft.value]}
        reason = f"{'' if own.sure else own.reason + '; '}drafted synonyms: {_flow(draft.value)}"
        changes = {"value": value} if draft.id in ids else {"reason": reason, "sure": False}
        merged[own.place] = msgspec.structs.replace(own, **changes)
    return list(merged.values())


def _flow(value: object) -> str:
    """YAML on one line. JSON is YAML too, and spells out line breaks."""
    text = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=1 << 30)
    if len(text.splitlines()) == 1:
        return text.strip()[1:-1]
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(value, ensure_ascii=False))


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)


def _personal(plan: Plan) -> Iterator[str]:
    if plan.personal:
        yield "# These columns look personal. To hide them from a role, put under its `tables` in policies.yaml:\n"
        yield from (f"#   {_flow(table)}: {_flow({'deny': names})}\n" for table, names in plan.personal.items())
        yield "\n"


def _lines(proposals: Iterable[Proposal], ids: Collection[str], depth: int = 0) -> Iterator[str]:
    groups: dict[str, list[Proposal]] = {}
    for proposal in proposals:
        groups.setdefault(proposal.place[depth], []).append(proposal)
    for at, (key, group) in enumerate(groups.items()):
        first, indent = group[0], "  " * depth
        start = f"{indent}{'' if any(p.id in ids for p in group) else '# '}{_flow(key)}:"
        if len(first.place) > depth + 1:
            yield f"{chr(10) if at and not depth else ''}{start}\n"
            yield from _lines(group, ids, depth + 1)
        else:
            yield f"{start} {_flow(first.value)}{'' if first.sure else '  ' + _comment(first.reason)}\n"


def _added(text: str, section: str, additions: list[Proposal]) -> str:
    """Put entries into one section of a YAML text, every character of which stays."""
    entries = [f"{_flow(p.place[-1])}: {_flow(p.value)}" for p in additions]
    body, ending = text.removeprefix("\ufeff"), "\r\n" if "\r\n" in text else "\n"
    root = yaml.compose(body)
    key, node = next((pair for pair in (root.value if root else ()) if pair[0].value == section), (None, None))
    if isinstance(node, yaml.MappingNode) and node.flow_style:
        at, new = node.start_mark.index + 1, ", ".join(entries) + (", " if node.value else "")
    else:
        indent = " " * (node.value[0][0].start_mark.column if isinstance(node, yaml.MappingNode) else 2)
        at = body.find("\n", key.end_mark.index) + 1 or len(body) if key else len(body)
        lines = [*([] if key else [f"{section}:"]), *(indent + entry for entry in entries)]
        new = ("" if body[at - 1 : at] in ("", "\n") else ending) + "".join(line + ending for line in lines)
    changed, wanted = body[:at] + new + body[at:], yaml.safe_load(body) or {}
    present = wanted.get(section) or {}
    if clash := [p.place[-1] for p in additions if p.place[-1] in present]:
        raise ConfigError(f"shelduck.yaml already has {clash[0]} under {section}.")
    with contextlib.suppress(yaml.YAMLError):
        if yaml.safe_load(changed) == wanted | {section: present | {p.place[-1]: p.value for p in additions}}:
            return text[: len(text) - len(body)] + changed
    raise ConfigError(f"Nothing can be added to shelduck.yaml as it is laid out. Start a line with `{section}:`.")
