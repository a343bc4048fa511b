"""The part of libclang's C interface that the checks use."""

import ctypes
import glob
import os
import subprocess
from ctypes import POINTER, c_char_p, c_double, c_int, c_longlong, c_uint, c_ulonglong, c_void_p
from functools import cache
from typing import Any

from ..errors import InputError, Place

DETAILED_PREPROCESSING = 0x01
KEEP_GOING = 0x200
VISIT_IMPLICIT_ATTRIBUTES = 0x2000
CONTINUE = 1
SEVERITY_ERROR = 3
EVALUATED_INT = 1
EVALUATED_FLOAT = 2


class String(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class Cursor(ctypes.Structure):
    _fields_ = (("kind", c_int), ("extra", c_int), ("data", c_void_p * 3))


class Type(ctypes.Structure):
    _fields_ = (("kind", c_int), ("data", c_void_p * 2))


class Location(ctypes.Structure):
    _fields_ = (("pointers", c_void_p * 2), ("data", c_uint))


class Range(ctypes.Structure):
    _fields_ = (("pointers", c_void_p * 2), ("start", c_uint), ("end", c_uint))


class RangeList(ctypes.Structure):
    _fields_ = (("count", c_uint), ("ranges", POINTER(Range)))


Visitor = ctypes.CFUNCTYPE(c_int, Cursor, Cursor, c_void_p)

# Each function has its result, and then its arguments.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "Cursor_Evaluate": (c_void_p, Cursor),
    "Cursor_getOffsetOfField": (c_longlong, Cursor),
    "Cursor_hasVarDeclGlobalStorage": (c_int, Cursor),
    "Cursor_isBitField": (c_uint, Cursor),
    "EvalResult_dispose": (None, c_void_p),
    "EvalResult_getAsDouble": (c_double, c_void_p),
    "EvalResult_getAsLongLong": (c_longlong, c_void_p),
    "EvalResult_getAsUnsigned": (c_ulonglong, c_void_p),
    "EvalResult_getKind": (c_int, c_void_p),
    "EvalResult_isUnsignedInt": (c_uint, c_void_p),
    "Location_isInSystemHeader": (c_int, Location),
    "Type_getAlignOf": (c_longlong, Type),
    "Type_getNamedType": (Type, Type),
    "Type_getSizeOf": (c_longlong, Type),
    "createIndex": (c_void_p, c_int, c_int),
    "disposeDiagnostic": (None, c_void_p),
    "disposeSourceRangeList": (None, POINTER(RangeList)),
    "disposeString": (None, String),
    "disposeTranslationUnit": (None, c_void_p),
    "getAllSkippedRanges": (POINTER(RangeList), c_void_p),
    "getArrayElementType": (Type, Type),
    "getCString": (c_char_p, String),
    "getCanonicalType": (Type, Type),
    "getChildDiagnostics": (c_void_p, c_void_p),
    "getCursorExtent": (Range, Cursor),
    "getCursorKindSpelling": (String, c_int),
    "getCursorLocation": (Location, Cursor),
    "getCursorReferenced": (Cursor, Cursor),
    "getCursorSpelling": (String, Cursor),
    "getCursorType": (Type, Cursor),
    "getDiagnostic": (c_void_p, c_void_p, c_uint),
    "getDiagnosticInSet": (c_void_p, c_void_p, c_uint),
    "getDiagnosticLocation": (Location, c_void_p),
    "getDiagnosticSeverity": (c_int, c_void_p),
    "getDiagnosticSpelling": (String, c_void_p),
    "getFileLocation": (None, Location, POINTER(c_void_p), c_void_p, c_void_p, POINTER(c_uint)),
    "getFileName": (String, c_void_p),
    "getNumDiagnostics": (c_uint, c_void_p),
    "getNumDiagnosticsInSet": (c_uint, c_void_p),
    "getPointeeType": (Type, Type),
    "getRangeEnd": (Location, Range),
    "getRangeStart": (Location, Range),
    "getTranslationUnitCursor": (Cursor, c_void_p),
    "getTypeDeclaration": (Cursor, Type),
    "getTypeKindSpelling": (String, c_int),
    "getTypeSpelling": (String, Type),
    "getTypedefDeclUnderlyingType": (Type, Cursor),
    "isConstQualifiedType": (c_uint, Type),
    "isCursorDefinition": (c_uint, Cursor),
    "isVolatileQualifiedType": (c_uint, Type),
    "parseTranslationUnit": (
        c_void_p,
        c_void_p,
        c_char_p,
        POINTER(c_char_p),
        c_int,
        c_void_p,
        c_uint,
        c_uint,
    ),
    "visitChildren": (c_uint, Cursor, Visitor, c_void_p),
}


@cache
def resource_folder() -> str:
    """Gives the folder of clang's own headers, which lies two levels below its libraries."""
    try:
        result = subprocess.run(["clang", "-print-resource-dir"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(Place("ndport"), "the check needs clang; install it") from error
    return os.fsdecode(result.stdout).strip()


@cache
def library() -> ctypes.CDLL:
    above = os.path.dirname(os.path.dirname(resource_folder()))
    # Fedora keeps clang's headers in lib, and its libraries in lib64.
    paths = sorted(
        glob.glob(glob.escape(above) + "/libclang.so*")
        or glob.glob(glob.escape(above) + "64/libclang.so*")
    )
    if not paths:
        raise InputError(Place("ndport"), f"the check needs libclang, which is not in {above}")
    loaded = ctypes.CDLL(paths[0])
    for name, (result, *arguments) in FUNCTIONS.items():
        function = getattr(loaded, "clang_" + name)
        function.restype, function.argtypes = result, arguments
    return loaded


def call(name: str, *arguments: object) -> Any:
    """Calls a function of the table, and turns a string that it returns into Python's."""
    result = getattr(library(), "clang_" + name)(*arguments)
    if not isinstance(result, String):
        return result
    text = os.fsdecode(call("getCString", result) or b"")
    call("disposeString", result)
    return text
