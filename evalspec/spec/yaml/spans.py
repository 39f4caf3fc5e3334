"""Where a value's own text starts and ends: without its anchor, or the comments that follow a block."""

import re

from evalspec.spec.yaml.nodes import Node

_ANCHOR = re.compile(r"(&[\w-]+\s+(#.*\n\s*)*)?")
_MERGE = re.compile(r"^[ -]*<<: *(\*[\w-]+|\[.*?\])", re.MULTILINE)


def start_of(node: Node) -> int:
    anchor = _ANCHOR.match(node.source.text, node.start, node.end)
    return anchor.end() if anchor else node.start


def end_of(node: Node) -> int:
    if node.alias:
        return node.alias[1]
    if isinstance(node.value, dict) and not is_flow(node):
        text = node.source.text
        own = [child for name, child in node.value.items() if is_own(node, name)]
        merges = _MERGE.finditer(text, line_start(text, node.start), node.end)
        return max([*map(end_of, own), *(found.end() for found in merges)])
    if isinstance(node.value, list) and not is_flow(node):
        return end_of(node.value[-1])
    return node.start + len(node.written.rstrip())


def is_flow(node: Node) -> bool:
    """Whether it is written in brackets."""
    return node.source.text.startswith(("{", "["), start_of(node))


def is_own(node: Node, name: str) -> bool:
    """Whether a key is written in this mapping, and not merged into it with `<<`."""
    return node.start <= node.keys[name].start < node.end


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    found = text.find("\n", offset)
    return len(text) if found < 0 else found
