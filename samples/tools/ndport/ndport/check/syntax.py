"""A parsed source file: its syntax tree and types, and the text that each node came from."""

import ctypes
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from ..errors import InputError, Place
from . import libclang
from .libclang import call

CASTS = (
    "CStyleCastExpr",
    "CXXStaticCastExpr",
    "CXXReinterpretCastExpr",
    "CXXFunctionalCastExpr",
    "CXXConstCastExpr",
)
RECORDS = ("StructDecl", "UnionDecl", "ClassDecl")


@cache
def source_text(path: str) -> str:
    """Has one character for each byte, so that clang's offsets fit whatever the encoding."""
    with open(path, encoding="latin-1", newline="") as file:
        return file.read()


@cache
def _is_library_header(path: str) -> bool:
    folder = os.path.dirname(path)
    marks = ("ndkit/msvc.h", "netdirect/linkage.h")
    return any(
        os.path.exists(os.path.join(folder, up, mark)) for up in (".", "..") for mark in marks
    )


@cache
def _name_of_kind(function: str, kind: int) -> str:
    return str(call(function, kind))


@cache
def _real_path(name: str) -> str:
    return os.path.realpath(name) if name else ""


@dataclass(frozen=True)
class Position:
    file: str
    offset: int

    @staticmethod
    def of(location: libclang.Location) -> "Position":
        """Code from a macro's body is at the macro's use, and an argument is where it is written."""
        file, offset = ctypes.c_void_p(), ctypes.c_uint()
        call("getFileLocation", location, ctypes.byref(file), None, None, ctypes.byref(offset))
        return Position(_real_path(call("getFileName", file)), offset.value)


def is_own(location: libclang.Location) -> bool:
    """Tells the project's code from that of the system and the library."""
    if call("Location_isInSystemHeader", location):
        return False
    file = Position.of(location).file
    return bool(file) and not _is_library_header(file)


class Type:
    def __init__(self, handle: libclang.Type) -> None:
        self.handle = handle
        self.kind = _name_of_kind("getTypeKindSpelling", handle.kind)

    def related(self, function: str) -> "Type":
        return Type(call(function, self.handle))

    @property
    def canonical(self) -> "Type":
        return self.related("getCanonicalType")

    @property
    def spelling(self) -> str:
        return str(call("getTypeSpelling", self.handle))

    @property
    def size(self) -> int:
        return int(call("Type_getSizeOf", self.handle))

    @property
    def alignment(self) -> int:
        return int(call("Type_getAlignOf", self.handle))

    @property
    def is_volatile(self) -> bool:
        return bool(call("isVolatileQualifiedType", self.canonical.handle))

    @property
    def is_const(self) -> bool:
        return bool(call("isConstQualifiedType", self.canonical.handle))

    @property
    def declaration(self) -> "Node":
        return Node(call("getTypeDeclaration", self.handle))

    def layers(self) -> Iterator["Type"]:
        """Yields this type, and then each one that its typedefs stand for."""
        yield self
        if self.kind == "Elaborated":
            yield from self.related("Type_getNamedType").layers()
        elif self.kind == "Typedef":
            yield from Type(call("getTypedefDeclUnderlyingType", self.declaration.cursor)).layers()

    @property
    def pointee(self) -> "Type | None":
        *_, last = self.layers()
        if last.kind in ("ConstantArray", "IncompleteArray"):
            return last.related("getArrayElementType")
        return last.related("getPointeeType") if last.kind == "Pointer" else None


class Node:
    def __init__(self, cursor: libclang.Cursor, parent: "Node | None" = None) -> None:
        self.cursor, self.parent = cursor, parent
        self.kind = _name_of_kind("getCursorKindSpelling", cursor.kind)

    @cached_property
    def children(self) -> list["Node"]:
        found: list[Node] = []

        def add(cursor: libclang.Cursor, *_: object) -> int:
            found.append(Node(libclang.Cursor.from_buffer_copy(cursor), self))
            return libclang.CONTINUE

        call("visitChildren", self.cursor, libclang.Visitor(add), None)
        return found

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    @property
    def is_own(self) -> bool:
        return is_own(call("getCursorLocation", self.cursor))

    @cached_property
    def start(self) -> Position:
        return Position.of(call("getRangeStart", call("getCursorExtent", self.cursor)))

    @cached_property
    def end(self) -> int:
        return Position.of(call("getRangeEnd", call("getCursorExtent", self.cursor))).offset

    @property
    def text(self) -> str:
        return source_text(self.start.file)[self.start.offset : self.end] if self.start.file else ""

    @property
    def name(self) -> str:
        return str(call("getCursorSpelling", self.cursor))

    @cached_property
    def type(self) -> Type:
        return Type(call("getCursorType", self.cursor))

    @property
    def referenced(self) -> "Node":
        return Node(call("getCursorReferenced", self.cursor))

    @property
    def bare(self) -> "Node":
        """The expression without its parentheses and implicit conversions."""
        node = self
        while node.kind in ("ParenExpr", "UnexposedExpr") and len(node.children) == 1:
            node = node.children[0]
        return node

    @property
    def user(self) -> "Node | None":
        """The expression that this one is an operand of."""
        node = self.parent
        while node and node.kind in ("ParenExpr", "UnexposedExpr"):
            node = node.parent
        return node

    @cached_property
    def operator(self) -> str:
        """The operator's text, or nothing if it lies within a macro."""
        first, last = self.children[0], self.children[-1]
        text = source_text(self.start.file) if self.start.file else ""
        if self.kind == "UnaryOperator":
            found = (
                text[self.start.offset : first.start.offset] + text[first.end : self.end]
            ).strip()
        else:
            found = text[first.end : last.start.offset].strip()
        return found if not found.strip("+-*/%&|^!~<>=") else ""

    @property
    def value(self) -> int | float | None:
        result = call("Cursor_Evaluate", self.cursor)
        if not result:
            return None
        value: int | float | None = None
        if call("EvalResult_getKind", result) == libclang.EVALUATED_FLOAT:
            value = call("EvalResult_getAsDouble", result)
        elif call("EvalResult_getKind", result) == libclang.EVALUATED_INT:
            is_unsigned = call("EvalResult_isUnsignedInt", result)
            value = call(
                "EvalResult_getAsUnsigned" if is_unsigned else "EvalResult_getAsLongLong", result
            )
        call("EvalResult_dispose", result)
        return value


@dataclass(frozen=True)
class Diagnostic:
    position: Position
    is_error: bool
    text: str


@cache
def _index() -> int:
    return int(call("createIndex", 0, 0))


class Unit:
    def __init__(self, file: str, options: list[str]) -> None:
        words = [
            os.fsencode(word) for word in [*options, "-resource-dir", libclang.resource_folder()]
        ]
        flags = (
            libclang.DETAILED_PREPROCESSING
            | libclang.KEEP_GOING
            | libclang.VISIT_IMPLICIT_ATTRIBUTES
        )
        self._handle = call(
            "parseTranslationUnit",
            _index(),
            os.fsencode(file),
            (ctypes.c_char_p * len(words))(*words),
            len(words),
            None,
            0,
            flags,
        )
        if not self._handle:
            raise InputError(
                Place(file),
                "clang cannot parse this file" if os.path.exists(file) else "there is no such file",
            )
        self.file, self.options = file, options
        self.top = Node(call("getTranslationUnitCursor", self._handle)).children

    def close(self) -> None:
        call("disposeTranslationUnit", self._handle)

    @cached_property
    def nodes(self) -> list[Node]:
        """All nodes of the project's own code."""
        found = []
        pending = [node for node in reversed(self.top) if node.is_own]
        while pending:
            found.append(pending.pop())
            is_scope = found[-1].kind in ("Namespace", "LinkageSpec", "UnexposedDecl")
            pending += [
                child for child in reversed(found[-1].children) if not is_scope or child.is_own
            ]
        return found

    def of_kind(self, *kinds: str) -> Iterator[Node]:
        return (node for node in self.nodes if node.kind in kinds)

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        found = []
        for index in range(call("getNumDiagnostics", self._handle)):
            diagnostic = call("getDiagnostic", self._handle, index)
            notes = call("getChildDiagnostics", diagnostic)
            related = [
                call("getDiagnosticInSet", notes, i)
                for i in range(call("getNumDiagnosticsInSet", notes))
            ]
            # An error within a template of the system is of use only at the line that caused it.
            locations = [call("getDiagnosticLocation", each) for each in [diagnostic, *related]]
            position = Position.of(next(filter(is_own, locations), locations[0]))
            is_error = call("getDiagnosticSeverity", diagnostic) >= libclang.SEVERITY_ERROR
            found.append(
                Diagnostic(
                    position if position.file else Position(self.file, 0),
                    is_error,
                    call("getDiagnosticSpelling", diagnostic),
                )
            )
            call("disposeDiagnostic", diagnostic)
        return found

    def skipped(self) -> list[tuple[Position, int]]:
        """The start and the end of each part of the project's code that a conditional leaves out."""
        ranges = call("getAllSkippedRanges", self._handle)
        bounds = [
            (call("getRangeStart", each), call("getRangeEnd", each))
            for each in ranges.contents.ranges[: ranges.contents.count]
        ]
        found = [
            (Position.of(start), Position.of(end).offset) for start, end in bounds if is_own(start)
        ]
        call("disposeSourceRangeList", ranges)
        return found
