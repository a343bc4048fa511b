"""Prints findings as a compiler would, as JSON, or as a patch."""

import difflib
import json
import os
import re
import sys

from ..errors import printable
from .finding import Edit, Finding
from .syntax import source_text


def _shown(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("../") else relative


def _print_finding(finding: Finding) -> str:
    severity = "error" if finding.rule == "compile-error" else "warning"
    cure = f"; {finding.cure}" if finding.cure else ""
    return printable(
        f"{_shown(finding.file)}:{finding.line}:{finding.column}: {severity}: {finding.message}{cure} [{finding.rule}]"
    )


def print_text(findings: list[Finding]) -> None:
    for finding in findings:
        print(_print_finding(finding))
    mechanical = sum(1 for finding in findings if finding.edits)
    count = f"{len(findings) or 'no'} {'finding' if len(findings) == 1 else 'findings'}"
    print(
        f"ndport: {count}" + (f"; --diff prints a patch for {mechanical}" if mechanical else ""),
        file=sys.stderr,
    )


def print_json(findings: list[Finding]) -> None:
    fields = ("file", "line", "column", "rule", "message", "cure")
    print(
        json.dumps(
            [
                {name: getattr(each, name) for name in fields} | {"fixable": bool(each.edits)}
                for each in findings
            ],
            indent=2,
        )
    )


def _apply(text: str, edits: list[Edit]) -> str:
    """Skips an edit that overlaps an earlier one. The next run of the check finds it again."""
    parts = []
    done = 0
    for edit in sorted(set(edits)):
        if edit.start >= done:
            parts += [text[done : edit.start], edit.text]
            done = edit.end
    return "".join(parts) + text[done:]


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def print_patch(findings: list[Finding]) -> None:
    by_file: dict[str, list[Edit]] = {}
    for finding in findings:
        for edit in finding.edits:
            by_file.setdefault(edit.file, []).append(edit)
        if not finding.edits:
            print(_print_finding(finding), file=sys.stderr)
    base = os.getcwd()
    if any(os.path.isabs(_shown(file)) for file in by_file):
        base = os.path.commonpath([os.path.dirname(file) for file in by_file])
        print(printable(f"ndport: apply the patch in {base}"), file=sys.stderr)
    for file, edits in sorted(by_file.items()):
        # A tab ends the name for patch, so that it may have spaces.
        name = os.fsencode(os.path.relpath(file, base)).decode("latin-1") + "\t"
        before = source_text(file)
        for line in difflib.unified_diff(
            _lines(before), _lines(_apply(before, edits)), f"a/{name}", f"b/{name}"
        ):
            ending = "" if line.endswith("\n") else "\n\\ No newline at end of file\n"
            sys.stdout.buffer.write((line + ending).encode("latin-1"))
