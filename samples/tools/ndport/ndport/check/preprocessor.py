"""The checks for conditionals and macros, which work on the text."""

import re
from collections.abc import Iterator

from .commands import Command
from .finding import Edit, Finding
from .syntax import Position, Unit, source_text

DIRECTIVE = re.compile(
    r"^(?:\xef\xbb\xbf)?[ \t]*(#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b((?:\\\r?\n|[^\r\n])*))",
    re.MULTILINE,
)
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
WINDOWS = r"(?:_WIN32|_WIN64|WIN32|WIN64|_MSC_VER|_WINDOWS)"
ND_NAME = re.compile(
    r"\b(?:Nd[A-Z]\w+|Wv[A-Z]\w+|(?:IID_)?I(?:ND2?|WV)[A-Z][a-z]\w+|ND2?_[A-Z_]+|(?i:nd(?:spi|support)\.h|winverbs\.h|\w*network_?direct\w*))\b"
)
ALIGN = re.compile(
    r"((?:__declspec\s*\(\s*align\s*\([^()]*\)\s*\)|DECLSPEC_ALIGN\s*\([^()]*\)|DECLSPEC_CACHEALIGN))\s*(struct|class|union)\b(?=[\w\s:,<>]*\{)"
)


def _widen_guard(file: str, directive: re.Match[str]) -> Edit:
    keyword, condition = directive[2], directive[3]
    if keyword in ("ifdef", "ifndef"):
        form = (
            r"defined(\1) || defined(NETDIRECT_WIN32)"
            if keyword == "ifdef"
            else r"!defined(\1) && !defined(NETDIRECT_WIN32)"
        )
        keyword, condition = "if", re.sub(rf"\b({WINDOWS})\b", form, condition, count=1)
    else:
        tests = rf"\bdefined\s*(?:\(\s*{WINDOWS}\s*\)|{WINDOWS}\b)|\b{WINDOWS}\b(?!\s*[<>=])"
        condition = re.sub(tests, r"(\g<0> || defined(NETDIRECT_WIN32))", condition)
    return Edit(file, directive.start(2), directive.end(), keyword + condition)


def _hidden_branches(file: str, skipped: list[range]) -> Iterator[Finding]:
    text = source_text(file)
    code = COMMENT.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]), text)
    groups: list[list[re.Match[str]]] = []
    for directive in DIRECTIVE.finditer(code):
        if directive[2].startswith("if"):
            groups.append([directive])
        elif groups and directive[2] != "endif":
            groups[-1].append(directive)
        elif groups:
            yield from _check_group(file, code, [*groups.pop(), directive], skipped)


def _check_group(
    file: str, code: str, group: list[re.Match[str]], skipped: list[range]
) -> Iterator[Finding]:
    if any(part.start < group[0].start() and group[-1].end() < part.stop for part in skipped):
        return
    branches = [
        (
            ND_NAME.search(code, start.end(), end.start()),
            any(start.end() in part and end.start() in part for part in skipped),
        )
        for start, end in zip(group, group[1:], strict=False)
    ]
    # A branch for Linux that uses ND too shows that the guard is meant.
    if any(name and not is_skipped for name, is_skipped in branches):
        return
    for index, (name, _) in enumerate(branches):
        guards = [
            each
            for each in group[: index + 1]
            if re.search(rf"\b{WINDOWS}\b", each[3]) and "NETDIRECT_WIN32" not in each[3]
        ]
        if name and guards and (original := DIRECTIVE.match(source_text(file), guards[-1].start())):
            edit = _widen_guard(file, original)
            message = f"this guard leaves out code that uses '{name[0]}', since only Windows defines its macro"
            edits = [edit] if "NETDIRECT_WIN32" in edit.text else []
            yield Finding.at(
                Position(file, original.start(1)),
                "win32-guard",
                message,
                "also accept NETDIRECT_WIN32",
                *edits,
            )
            return


def guards(unit: Unit, _: Command) -> Iterator[Finding]:
    by_file: dict[str, list[range]] = {}
    for start, end in unit.skipped():
        by_file.setdefault(start.file, []).append(range(start.offset, end))
    for file, skipped in by_file.items():
        yield from _hidden_branches(file, skipped)


def alignments(unit: Unit, command: Command) -> Iterator[Finding]:
    if command.is_clang and (command.has("-fms-extensions") or command.has("-fms-compatibility")):
        return
    for use in unit.of_kind("macro expansion"):
        if found := ALIGN.match(source_text(use.start.file), use.start.offset):
            edit = Edit(use.start.file, found.start(), found.end(), f"{found[2]} {found[1]}")
            yield Finding.at(
                use.start,
                "align",
                f"an alignment before '{found[2]}' does not reach the type",
                f"move it after '{found[2]}'",
                edit,
            )


def _count_arguments(text: str) -> int:
    text = re.sub(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*\'""", "x", COMMENT.sub("", text))
    inner = text[text.find("(") + 1 : text.rfind(")")]
    while (flatter := re.sub(r"\([^()]*\)", "x", inner)) != inner:
        inner = flatter
    return inner.count(",") + 1 if inner.strip() else 0


def empty_variadic_arguments(unit: Unit, command: Command) -> Iterator[Finding]:
    if command.is_clang and command.has("-fms-compatibility"):
        return
    for use in unit.of_kind("macro expansion"):
        definition = use.referenced
        head = re.match(r"\w+\(([^()]*)\.\.\.\s*\)", definition.text) if definition.is_own else None
        commas = (
            list(re.finditer(r",(?:\s|\\\r?\n)*(?=__VA_ARGS__)", definition.text)) if head else []
        )
        if head and commas and _count_arguments(use.text) <= head[1].count(","):
            offsets = [definition.start.offset + comma.end() for comma in commas]
            edits = [Edit(definition.start.file, offset, offset, "##") for offset in offsets]
            message = f"'{use.name}' leaves a comma behind when it is given no more arguments"
            yield Finding.at(
                definition.start, "empty-va-args", message, "write ##__VA_ARGS__", *edits
            )
