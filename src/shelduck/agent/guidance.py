"""What the operator has written for the model: domains, business rules, the glossary and notes."""

import re
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path

from shelduck.agent.desk import Desk, kept
from shelduck.agent.hidden import Phrases, hidden_names
from shelduck.agent.search import Index, weighted
from shelduck.config.guidance import Domain, Rule
from shelduck.errors import ConfigError

_RULES, _GLOSSARY, _NOTES = 2_500, 800, 1_500
"""The characters that each may take in a prompt."""


class Guidance:
    """Whatever names something hidden from the role is left out whole."""

    def __init__(self, desk: Desk) -> None:
        semantic, sees = desk.config.semantic, desk.rights.sees
        self._root = Path(desk.config.root, "notes")
        self._hidden = hidden = kept(desk, hidden_names)
        self.domains: dict[str, Domain] = {}
        for name, domain in semantic.domains.items():
            if (tables := tuple(filter(sees, domain.tables))) and not hidden.occur_in(name):
                about = "" if hidden.occur_in(domain.description) else domain.description
                self.domains[name] = Domain(tables, about, tuple(s for s in domain.synonyms if not hidden.occur_in(s)))
        rules = {name: Rule(rule) if isinstance(rule, str) else rule for name, rule in semantic.rules.items()}
        self._rules = {n: r for n, r in rules.items() if all(map(sees, r.tables)) and not hidden.occur_in(r.text)}
        self._rule_index = Index({name: weighted((1, rule.text)) for name, rule in self._rules.items()})
        entries = {term: f"{term}: {meaning}" for term, meaning in semantic.glossary.items()}
        self._glossary = {term: entry for term, entry in entries.items() if not hidden.occur_in(entry)}
        self._glossary_index = Index({term: weighted((4, term), (1, text)) for term, text in self._glossary.items()})
        self._notes: tuple[object, dict[str, str], Index] = (None, {}, Index({}))

    def groups(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Tables, with words that speak of them all."""
        yield from (
            (one.tables, " ".join((name, one.description, *one.synonyms))) for name, one in self.domains.items()
        )
        yield from ((rule.tables, rule.text) for rule in self._rules.values())

    def rules(self, question: str, tables: Collection[str]) -> list[str]:
        """Those that apply to these tables. If they are too many, the ones nearest to the question."""
        apply = {n: r.text for n, r in self._rules.items() if not r.tables or any(t in tables for t in r.tables)}
        return _fitting(apply, [*self._rule_index.best(question, 100), *apply], _RULES)

    def glossary(self, question: str) -> list[str]:
        found = self._glossary_index.best(question, 20)
        small = list(self._glossary) if len(self._glossary) <= 10 else []
        return _fitting(self._glossary, found + small, _GLOSSARY)

    def notes(self, question: str) -> list[str]:
        """The nearest sections of notes/*.md, or all if they are short. They are read again when they change."""
        try:
            files = sorted(path for path in self._root.rglob("*.md") if path.is_file() and path.name[0] != ".")
            stamp = [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in files]
            if stamp != self._notes[0]:
                parts = {str(at): part for at, part in enumerate(_sections(files, self._hidden))}
                self._notes = stamp, parts, Index({key: weighted((1, part)) for key, part in parts.items()})
        except OSError as error:
            raise ConfigError(f"A file under notes/ cannot be read: {error.strerror}.") from None
        _, sections, index = self._notes
        short = list(sections) if sum(map(len, sections.values())) <= _NOTES else []
        return _fitting(sections, index.best(question, 5) + short, _NOTES)


def _sections(files: list[Path], hidden: Phrases) -> Iterator[str]:
    for file in files:
        try:
            text = file.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise ConfigError("A file under notes/ is not UTF-8. Save it as UTF-8.") from None
        if not hidden.occur_in(f"{file.stem}\n{text}"):
            for section in re.split(r"\n(?=#+ )", text):
                yield from textwrap.wrap(section.strip(), _NOTES // 2, replace_whitespace=False)


def _fitting(texts: dict[str, str], wanted: list[str], room: int) -> list[str]:
    """The wanted texts that fit, in their written order, so that prompts share their beginnings."""
    taken: set[str] = set()
    for key in dict.fromkeys(wanted):
        if key in texts and (len(texts[key]) <= room or not taken):
            taken.add(key)
            room -= len(texts[key])
    return [text.strip() for key, text in texts.items() if key in taken]
