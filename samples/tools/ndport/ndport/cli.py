"""The command line."""

import argparse
import os
import shlex
import signal
import sys
import tempfile

from . import cmake, convert, output
from .check import commands, report, run
from .errors import InputError, printable
from .summary import Summary

USAGE = """ndport SOLUTION -o FOLDER [OPTION...]
       ndport check PROJECT [--json | --diff] [OPTION...]"""
CONVERT = """Converts a Visual Studio solution (.sln, .slnx) or project (.vcxproj) to a CMake project that
builds with libnetdirect's porting kit. `ndport check --help` tells how to check its code."""
CHECK = """Finds code that compiles on Linux and is wrong there. PROJECT is a converted project, a
solution, a build folder or a compile_commands.json. The exit status is 1 if there is a finding."""


def _property(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("a property is NAME=VALUE")
    return name, value


def _parse(is_check: bool, version: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="ndport", usage=USAGE, description=CHECK if is_check else CONVERT, allow_abbrev=False
    )
    parser.add_argument(
        "input", metavar="PROJECT" if is_check else "SOLUTION", help=argparse.SUPPRESS
    )
    if is_check:
        forms = parser.add_mutually_exclusive_group()
        forms.add_argument("--json", action="store_true", help="print the findings as JSON")
        forms.add_argument(
            "--diff", action="store_true", help="print a patch for the mechanical findings"
        )
    else:
        parser.add_argument(
            "-o", "--output", required=True, metavar="FOLDER", help="where the CMake project goes"
        )
        parser.add_argument(
            "--force",
            action="store_true",
            help="replace the files of an earlier run, and their edits",
        )
    parser.add_argument(
        "--config",
        default="Release",
        metavar="NAME",
        help="such as Debug or Debug|x64 (default: Release|x64)",
    )
    parser.add_argument(
        "-p",
        "--property",
        action="append",
        default=[],
        type=_property,
        metavar="NAME=VALUE",
        help="set an MSBuild property",
    )
    parser.add_argument("--version", action="version", version=f"ndport {version}")
    return parser.parse_args(sys.argv[2 if is_check else 1 :])


def _write_project(
    arguments: argparse.Namespace, folder: str, cmake_files: str, force: bool
) -> str:
    """Returns the summary."""
    solution = os.path.realpath(arguments.input)
    configuration = arguments.config if "|" in arguments.config else arguments.config + "|x64"
    summary = Summary()
    targets = convert.convert(solution, configuration, dict(arguments.property), summary)
    text = f"Converted {len(targets)} {'project' if len(targets) == 1 else 'projects'} for {printable(configuration)}.\n{summary}"
    output.store(
        folder, cmake.render(targets, solution, folder, cmake_files) | {output.SUMMARY: text}, force
    )
    return text


def _convert(arguments: argparse.Namespace, cmake_files: str) -> int:
    text = _write_project(
        arguments, os.path.realpath(arguments.output), cmake_files, arguments.force
    )
    folder, build = (
        shlex.quote(arguments.output),
        shlex.quote(os.path.join(arguments.output, "build")),
    )
    print(
        f"{text}Next:\n  ndport check {folder}\n  cmake -S {folder} -B {build} && cmake --build {build}"
    )
    return 0


def _check(arguments: argparse.Namespace, cmake_files: str) -> int:
    with tempfile.TemporaryDirectory(prefix="ndport-") as scratch:
        path = os.path.realpath(arguments.input)
        if path.lower().endswith((".sln", ".slnx", ".vcxproj")):
            path = os.path.join(os.path.realpath(scratch), "project")
            _write_project(arguments, path, cmake_files, False)
        findings = run.check(commands.load(path, scratch))
    if arguments.diff:
        report.print_patch(findings)
    elif arguments.json:
        report.print_json(findings)
    else:
        report.print_text(findings)
    return 1 if findings else 0


def main(cmake_files: str, version: str) -> int:
    """`cmake_files` is the folder in which CMake finds the library."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    is_check = sys.argv[1:2] == ["check"]
    arguments = _parse(is_check, version)
    try:
        return _check(arguments, cmake_files) if is_check else _convert(arguments, cmake_files)
    except InputError as error:
        print(printable(str(error)), file=sys.stderr)
    except OSError as error:
        print(printable(f"{error.filename or 'ndport'}: error: {error.strerror}"), file=sys.stderr)
    except RecursionError:
        print(printable(f"{arguments.input}: error: the input nests too deeply"), file=sys.stderr)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 2
