"""What a check has found, and the edits that would cure it."""

from dataclasses import dataclass

from .syntax import Node, Position, source_text


@dataclass(frozen=True, order=True)
class Edit:
    file: str
    start: int
    end: int
    text: str

    @staticmethod
    def of(node: Node, text: str) -> "Edit":
        return Edit(node.start.file, node.start.offset, node.end, text)


@dataclass(frozen=True, order=True)
class Finding:
    file: str
    line: int
    column: int
    rule: str
    message: str
    cure: str
    edits: tuple[Edit, ...]

    @staticmethod
    def at(position: Position, rule: str, message: str, cure: str, *edits: Edit) -> "Finding":
        before = source_text(position.file)[: position.offset]
        return Finding(
            position.file,
            before.count("\n") + 1,
            len(before) - before.rfind("\n"),
            rule,
            message,
            cure,
            edits,
        )
