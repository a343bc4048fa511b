"""The checks for types that have another size or layout on Linux."""

import re
from collections.abc import Iterator

from .commands import Command
from .finding import Edit, Finding
from .libclang import call
from .syntax import CASTS, RECORDS, Node, Type, Unit, source_text

LONG = re.compile(r"\b(?:(?:un)?signed\s+)?long(?:\s+(?:un)?signed)?(?:\s+int)?\b|\bu_long\b")
MEANT_AS_WIDE = re.compile(r"64|size|ptr", re.IGNORECASE)
LIMITS = {"Int": range(-(1 << 31), 1 << 31), "UInt": range(1 << 32)}


def _origin_of_long(of: Type, written: Node) -> Node | None:
    """Returns where the project wrote `long`, if the type has 32 bits on Windows and 64 here."""
    if of.canonical.kind not in ("Long", "ULong"):
        return None
    for layer in of.layers():
        if layer.kind == "Typedef":
            declaration = layer.declaration
            if not declaration.is_own:
                return written if declaration.name == "u_long" else None
            if MEANT_AS_WIDE.search(declaration.name):
                return None
            written = declaration
        elif layer.kind in ("Long", "ULong"):
            return None if "__int64" in written.text else written
    return None


def _narrow(unit: Unit, origin: Node, of: Type) -> tuple[Edit, ...]:
    """Replaces `long` by LONG, which is the same type on Windows, or by int if it is unknown there."""
    found = LONG.search(origin.text)
    if not found:
        return ()
    # Declarations come in their order, after all macros.
    knows_long = False
    for node in unit.top:
        if (
            node.kind == "TypedefDecl"
            and node.name == "ULONG"
            or node.kind in ("LinkageSpec", "UnexposedDecl")
            and any(child.name == "ULONG" for child in node.children)
        ):
            knows_long = True
            break
        if (
            not node.kind.startswith(("macro", "inclusion"))
            and node.start.file == origin.start.file
            and node.end >= origin.end
        ):
            break
    is_signed = of.canonical.kind == "Long"
    name = (
        ("LONG" if is_signed else "ULONG") if knows_long else "int" if is_signed else "unsigned int"
    )
    return (
        Edit(
            origin.start.file,
            origin.start.offset + found.start(),
            origin.start.offset + found.end(),
            name,
        ),
    )


def _fields(record: Node) -> list[Node]:
    return [child for child in record.children if child.kind == "FieldDecl"]


def _is_packed(record: Node) -> bool:
    # #pragma pack leaves an attribute that has no place in the text.
    has_pragma = any(
        child.kind == "UnexposedAttr" and not child.start.file for child in record.children
    )
    return has_pragma or any(
        0 < record.type.alignment < field.type.alignment for field in _fields(record)
    )


def _wide_fields(unit: Unit, record: Node, packed: str) -> Iterator[Finding]:
    for field in _fields(record):
        element = field.type
        while element.canonical.kind.endswith("Array") and (inner := element.pointee):
            element = inner
        if origin := _origin_of_long(element, field):
            message = f"'{field.name}' of the packed {packed} is a long, which has 64 bits here and 32 on Windows"
            yield Finding.at(
                field.start,
                "packed-long",
                message,
                "use LONG or ULONG",
                *_narrow(unit, origin, element),
            )
        elif element.canonical.kind == "WChar" or any(
            layer.spelling.endswith("wchar_t") for layer in element.layers()
        ):
            message = f"'{field.name}' of the packed {packed} is a wchar_t, which has 32 bits here and 16 on Windows"
            yield Finding.at(
                field.start, "packed-wchar", message, "use char16_t, and convert the text"
            )
        elif (
            element.canonical.kind == "Record"
            and (inner_record := element.canonical.declaration).is_own
        ):
            yield from _wide_fields(unit, inner_record, packed)


def packed_structs(unit: Unit, _: Command) -> Iterator[Finding]:
    for record in unit.of_kind(*RECORDS):
        if _is_packed(record):
            name = record.type.spelling
            yield from _wide_fields(unit, record, "struct" if "(" in name else f"'{name}'")


def _layouts(unit: Unit) -> dict[Node, tuple[int, ...]]:
    return {
        record: (
            record.type.size,
            *(call("Cursor_getOffsetOfField", field.cursor) for field in _fields(record)),
        )
        for record in unit.of_kind(*RECORDS)
        if any(call("Cursor_isBitField", field.cursor) for field in _fields(record))
    }


def bit_fields(unit: Unit, command: Command) -> Iterator[Finding]:
    """Has clang lay each struct out in both ways."""
    if command.has("-mms-bitfields") or not (here := _layouts(unit)):
        return
    as_windows = Unit(unit.file, [*unit.options, "-mms-bitfields"])
    there = {record.start: layout for record, layout in _layouts(as_windows).items()}
    as_windows.close()
    for record, layout in here.items():
        if (other := there.get(record.start, layout)) != layout:
            sizes = (
                f": it has {layout[0]} bytes here, and {other[0]} there"
                if other[0] != layout[0]
                else ""
            )
            message = f"the bit-fields of this struct are not laid out as on Windows{sizes}"
            yield Finding.at(
                record.start,
                "bit-fields",
                message,
                "give them all one type, or compile with -mms-bitfields",
            )


def _is_lost_constant(constant: Node, other: Node) -> bool:
    limits = LIMITS.get(other.type.canonical.kind)
    if (
        not limits
        or constant.type.canonical.kind not in ("Long", "ULong")
        or other.value is not None
    ):
        return False
    value = constant.value
    if (
        not isinstance(value, int)
        or value in limits
        or re.search(r"SIZE|64|PTR|sizeof|npos", constant.text)
    ):
        return False
    is_of_long = constant.type.kind != "Typedef" or _origin_of_long(constant.type, constant)
    # On Windows these are 32-bit values, small negative ones, LONG_MAX and LONG_MIN.
    return bool(is_of_long) and (
        -(1 << 31) <= value < 1 << 32
        or value >= (1 << 64) - (1 << 32)
        or abs(value) >= (1 << 63) - 1
    )


def constants(unit: Unit, _: Command) -> Iterator[Finding]:
    certain = {each.position for each in unit.diagnostics if "is always" in each.text}
    for node in unit.of_kind("BinaryOperator"):
        # Within a macro the operator cannot be read, and clang's warning shows a comparison.
        if node.operator not in ("==", "!=") and (node.operator or node.start not in certain):
            continue
        for written, operand in node.children, node.children[::-1]:
            constant, other = written.bare, operand.bare
            if not _is_lost_constant(constant, other):
                continue
            name = re.sub(r"\b(const|volatile) ", "", other.type.spelling)
            limit = {"LONG_MAX": "INT_MAX", "LONG_MIN": "INT_MIN"}.get(constant.text)
            operand_text = (
                constant.text if re.fullmatch(r"[-~]?\w+", constant.text) else f"({constant.text})"
            )
            is_mechanical = node.operator and (
                limit or abs(constant.value or 0) not in ((1 << 63) - 1, 1 << 63)
            )
            edits = [Edit.of(constant, limit or f"({name}){operand_text}")] if is_mechanical else []
            message = (
                f"this '{name}' never equals the constant, which is a long and so has 64 bits here"
            )
            yield Finding.at(
                constant.start, "long-constant", message, f"cast the constant to '{name}'", *edits
            )


def _is_used_at_once(cast: Node) -> bool:
    user = cast.user
    if user and (
        user.kind == "ArraySubscriptExpr" or (user.kind == "UnaryOperator" and user.operator == "*")
    ):
        return True
    return bool(
        re.search(
            r"Interlocked[A-Za-z]+\s*\(\s*$",
            source_text(cast.start.file)[max(cast.start.offset - 80, 0) : cast.start.offset],
        )
    )


def pointer_casts(unit: Unit, _: Command) -> Iterator[Finding]:
    for cast in unit.of_kind(*CASTS, "UnexposedExpr"):
        if (
            not cast.children
            or not (wanted := cast.type.pointee)
            or (cast.kind == "UnexposedExpr" and len(cast.children) > 1)
        ):
            continue
        operand = cast.children[-1].bare
        while (
            operand.kind in CASTS
            and (through := operand.type.pointee)
            and through.canonical.kind == "Void"
        ):
            operand = operand.children[-1].bare
        if not (given := operand.type.pointee):
            continue
        if given.canonical.kind in LIMITS and (origin := _origin_of_long(wanted, cast)):
            is_mechanical = origin is cast and cast.kind in CASTS and _is_used_at_once(cast)
            message = f"a pointer to '{given.spelling}' becomes one to long, so an access takes 64 bits and not 32"
            yield Finding.at(
                cast.start,
                "long-pointer",
                message,
                "use a pointer to LONG or ULONG",
                *(_narrow(unit, cast, wanted) if is_mechanical else ()),
            )
        elif wanted.canonical.kind in LIMITS:
            variable = next(
                (
                    node.referenced
                    for node in operand.walk()
                    if node.kind in ("DeclRefExpr", "MemberRefExpr")
                ),
                operand,
            )
            if _origin_of_long(given, variable):
                message = f"a pointer to long becomes one to '{wanted.spelling}', so an access takes only half of it"
                yield Finding.at(
                    cast.start, "long-pointer", message, "declare the variable as LONG or ULONG"
                )
