"""Runs every check on every file, on all processors."""

import os
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from ..errors import InputError, Place
from . import libclang, preprocessor, runtime, widths
from .commands import Command
from .finding import Finding
from .syntax import Unit

CHECKS = (
    widths.packed_structs,
    widths.bit_fields,
    widths.constants,
    widths.pointer_casts,
    runtime.spin_loops,
    runtime.library_constants,
    runtime.completion_routines,
    preprocessor.guards,
    preprocessor.alignments,
    preprocessor.empty_variadic_arguments,
)
MAX_ERRORS_PER_FILE = 10

# These make clang accept what gcc accepts with -fpermissive.
PERMISSIVE = [
    "-fms-extensions",
    "-fms-compatibility",
    "-fms-compatibility-version=19.20",
    "-fgnuc-version=4.2.1",
    "-D__STDC__=1",
]


def _check_file(command: Command) -> list[Finding]:
    options = [option for option in command.options if option != "-fpermissive"]
    if command.has("-fpermissive"):
        options += PERMISSIVE
    if not command.is_clang:
        options.append("-Wno-c++11-narrowing")
    unit = Unit(
        command.file, [*options, "-Wtautological-constant-out-of-range-compare", "-ferror-limit=0"]
    )
    try:
        findings = [finding for check in CHECKS for finding in check(unit, command)]
        errors = [each for each in unit.diagnostics if each.is_error][:MAX_ERRORS_PER_FILE]
        return findings + [
            Finding.at(error.position, "compile-error", error.text, "") for error in errors
        ]
    finally:
        unit.close()


def check(commands: list[Command]) -> list[Finding]:
    """Returns each finding once, however many files include its header."""
    libclang.library()
    try:
        with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), len(commands))) as pool:
            found = sorted(
                finding for findings in pool.map(_check_file, commands) for finding in findings
            )
    except BrokenProcessPool as error:
        raise InputError(Place("ndport"), "clang has crashed on one of the files") from error
    # Where files differ in whether they know LONG, the edit with int sorts last, and serves all.
    unique = {(each.file, each.line, each.column, each.rule): each for each in found}
    return list(unique.values())
