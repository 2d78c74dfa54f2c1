"""A definition as YAML for a person to edit."""

from typing import Any

import msgspec
import yaml


class _Blocks(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


class _Compact(_Blocks):
    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, len(str(sequence)) < 80)


def as_yaml(value: object, *, compact: bool = True) -> str:
    """Text of several lines is a block. With `compact`, a short list takes one line."""
    plain, dumper = msgspec.json.decode(msgspec.json.encode(value)), _Compact if compact else _Blocks
    return yaml.dump(plain, Dumper=dumper, allow_unicode=True, sort_keys=False, width=1000) if plain else ""
