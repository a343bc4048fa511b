"""The checks for code that counts on Microsoft's optimiser, C runtime or APCs."""

import re
from collections.abc import Iterator

from .commands import Command
from .finding import Edit, Finding
from .libclang import call
from .syntax import Node, Unit, source_text

SCALARS = re.compile(r"Bool|U?Char(_[SU])?|SChar|WChar|U?(Short|Int|Long|LongLong)|Enum|Pointer")
PAUSES = ("_mm_pause", "__builtin_ia32_pause")


def _is_local(variable: Node) -> bool:
    is_reference = variable.type.canonical.kind.endswith("Reference")
    return (
        variable.kind in ("VarDecl", "ParmDecl")
        and not is_reference
        and call("Cursor_hasVarDeclGlobalStorage", variable.cursor) != 1
    )


def _changed_locals(loop: Node) -> set[str] | None:
    """Returns None if the loop may change or reload memory, and so is no bare spin."""
    changed = set()
    for node in loop.walk():
        if (
            (node.kind == "CallExpr" and node.name not in PAUSES)
            or "AsmStmt" in node.kind
            or node.kind == "asm statement"
        ):
            return None
        if (
            node.type.is_volatile
            or node.type.canonical.kind == "Atomic"
            or (node.kind == "UnexposedExpr" and len(node.children) > 1)
        ):
            return None
        if node.kind == "VarDecl":
            changed.add(node.name)
        is_operator = node.kind in ("BinaryOperator", "UnaryOperator")
        # An operator within a macro may be an assignment.
        if is_operator and not node.operator and node.value is None:
            return None
        if node.kind == "CompoundAssignOperator" or (
            is_operator and node.operator in ("=", "++", "--")
        ):
            target = node.children[0].bare
            if target.kind != "DeclRefExpr" or not _is_local(target.referenced):
                return None
            changed.add(target.name)
    return changed


def _loads(node: Node) -> Iterator[Node]:
    """Yields the outermost reads of memory that another thread or a device could write."""
    is_shared_variable = (
        node.kind == "DeclRefExpr"
        and node.referenced.kind in ("VarDecl", "ParmDecl")
        and (
            node.referenced.type.canonical.kind.endswith("Reference")
            or not (_is_local(node.referenced) or node.type.is_const)
        )
    )
    is_indirect = node.kind in ("ArraySubscriptExpr", "MemberRefExpr") or (
        node.kind == "UnaryOperator" and node.operator == "*"
    )
    if (is_shared_variable or is_indirect) and SCALARS.fullmatch(node.type.canonical.kind):
        yield node
    else:
        for child in node.children:
            yield from _loads(child)


def _exit_condition(loop: Node) -> Node | None:
    *head, body = loop.children[::-1] if loop.kind == "DoStmt" else loop.children
    if loop.kind == "ForStmt":
        text = source_text(loop.start.file)
        head = [
            part
            for part in head
            if text[part.end :].lstrip().startswith(";")
            and text[: part.start.offset].rstrip().endswith(";")
        ]
    if head and head[0].value is None:
        return head[0]
    statements = body.children if body.kind == "CompoundStmt" else [body]
    exits = [
        s
        for s in statements
        if any(node.kind in ("BreakStmt", "ReturnStmt", "GotoStmt") for node in s.walk())
    ]
    return exits[0].children[0] if len(exits) == 1 and exits[0].kind == "IfStmt" else None


def _as_volatile(load: Node) -> Edit | None:
    name = load.type.spelling
    is_bit_field = load.kind == "MemberRefExpr" and call(
        "Cursor_isBitField", load.referenced.cursor
    )
    if (
        is_bit_field
        or "(" in name
        or not load.text
        or (load.kind != "DeclRefExpr" and re.fullmatch(r"[A-Z_0-9]+(\(.*\))?", load.text))
    ):
        return None
    address = load.text[1:].lstrip() if load.kind == "UnaryOperator" else "&" + load.text
    return Edit.of(
        load,
        f"*({name}volatile *){address}" if name.endswith("*") else f"*(volatile {name} *){address}",
    )


def spin_loops(unit: Unit, _: Command) -> Iterator[Finding]:
    for loop in unit.of_kind("WhileStmt", "DoStmt", "ForStmt"):
        condition = _exit_condition(loop) if loop.children else None
        changed = _changed_locals(loop) if condition else None
        if (
            not condition
            or changed is None
            or any(node.kind == "DeclRefExpr" and node.name in changed for node in condition.walk())
        ):
            continue
        if loads := list(_loads(condition)):
            edits = [_as_volatile(load) for load in loads]
            message = "this loop waits on memory that is not volatile, so the optimiser drops it or makes it endless"
            yield Finding.at(
                loop.start,
                "spin",
                message,
                "read through a volatile pointer",
                *(filter(None, edits) if all(edits) else ()),
            )


def _mentions(node: Node, *names: str) -> bool:
    return any(
        each.kind in ("CallExpr", "DeclRefExpr")
        and (each.name in names or each.type.spelling in names)
        for each in node.walk()
    )


def library_constants(unit: Unit, command: Command) -> Iterator[Finding]:
    if any(option.endswith("ndkit/msvc.h") for option in command.options):
        return
    for node in unit.of_kind("BinaryOperator"):
        if node.operator not in ("/", "<", "<=", ">", ">="):
            continue
        left, right = node.children[0], node.children[1].bare
        literal = next((each for each in right.walk() if each.kind.endswith("Literal")), None)
        if not literal or not literal.text[:1].isdigit() or not (value := right.value):
            continue
        is_float = literal.kind == "FloatingLiteral"
        if node.operator == "/" and value in (32767, 32768) and _mentions(left, "rand"):
            text = (
                "(RAND_MAX + 1.0)"
                if value == 32768
                else "(double)RAND_MAX"
                if is_float
                else "RAND_MAX"
            )
            edits = (
                [Edit.of(literal, text)]
                if literal.value == value and (is_float or value == 32767)
                else []
            )
            yield Finding.at(
                literal.start,
                "rand-max",
                "rand goes up to 2147483647 here, and not 32767",
                "use RAND_MAX",
                *edits,
            )
        elif _mentions(left, "clock", "clock_t") and (node.operator != "/" or value == 1000):
            line = source_text(node.start.file)[node.start.offset :].split(";")[0]
            if "CLOCKS_PER_SEC" not in line and "CLK_TCK" not in line:
                is_mechanical = node.operator == "/" and literal.value == value
                edits = (
                    [Edit.of(literal, "(double)CLOCKS_PER_SEC" if is_float else "CLOCKS_PER_SEC")]
                    if is_mechanical
                    else []
                )
                message = "clock counts a million ticks a second here, and not 1000, and only while the process runs"
                yield Finding.at(
                    literal.start, "clock-ticks", message, "use CLOCKS_PER_SEC", *edits
                )


def completion_routines(unit: Unit, _: Command) -> Iterator[Finding]:
    for node in unit.of_kind("CallExpr"):
        if node.name in ("WSASend", "WSARecv", "WSAIoctl") and any(
            each.kind == "DeclRefExpr" for each in node.children[-1].walk()
        ):
            message = (
                f"a completion routine is an APC, which the porting kit lacks, so {node.name} fails"
            )
            yield Finding.at(
                node.children[-1].start, "apc", message, "tie the socket to a completion port"
            )
