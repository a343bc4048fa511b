"""Reads how each file is compiled, and keeps the options that decide what its code means."""

import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass

from ..errors import InputError, Place

DATABASE = "compile_commands.json"
WITH_PATH = ("-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-I")
WITH_VALUE = ("-D", "-U", "-x")
# Only these reach clang, so a database can load no plugin and write no file.
ALONE = re.compile(
    r"-std=[\w+]+|-O\w?|-pthread|-m(ms-bitfields|avx\w*|sse[\w.]*|arch=[\w-]+)|-f(ms-[\w=.-]+|gnuc-version=[\d.]+|(un)?signed-char"
    r"|delayed-template-parsing|permissive|no-exceptions|no-rtti|PI[CE]|pi[ce])|-Wno-[\w+-]+"
)


@dataclass(frozen=True)
class Command:
    file: str
    is_clang: bool
    options: tuple[str, ...]

    def has(self, option: str) -> bool:
        return option in self.options


def _command(entry: dict[str, str], base: str) -> Command:
    folder = os.path.join(base, entry["directory"])
    words = list(entry["arguments"]) if "arguments" in entry else shlex.split(entry["command"])
    programs = [word for word in words[:2] if not word.startswith("-") and word != entry["file"]]
    names = [
        os.path.basename(name)
        for program in programs
        for name in (program, os.path.realpath(program))
    ]
    file = os.path.normpath(os.path.join(folder, entry["file"]))
    options = ["-x", "c++"] if any("++" in name for name in names) else []
    rest = iter(words[1:])
    for word in rest:
        if prefix := next(
            (prefix for prefix in WITH_PATH + WITH_VALUE if word.startswith(prefix)), None
        ):
            value = word[len(prefix) :] or next(rest)
            path = os.path.normpath(os.path.join(folder, value))
            options += [prefix, path if prefix in WITH_PATH and os.path.exists(path) else value]
        elif ALONE.fullmatch(word):
            options.append(word)
    return Command(file, any("clang" in name for name in names), tuple(options))


def _configure(project: str, build: str) -> str:
    command = ["cmake", "-S", project, "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode:
        sys.stderr.write(result.stderr)
        raise InputError(Place(project), "CMake cannot configure this project")
    return os.path.join(build, DATABASE)


def load(path: str, scratch: str) -> list[Command]:
    if os.path.isdir(path):
        if os.path.isfile(os.path.join(path, DATABASE)):
            path = os.path.join(path, DATABASE)
        elif os.path.isfile(os.path.join(path, "CMakeLists.txt")):
            path = _configure(path, os.path.join(scratch, "build"))
        else:
            raise InputError(
                Place(path), f"this folder has neither a CMakeLists.txt nor a {DATABASE}"
            )
    with open(path, "rb") as file:
        try:
            commands = [_command(entry, os.path.dirname(path)) for entry in json.load(file)]
        except json.JSONDecodeError as error:
            raise InputError(Place(path, error.lineno), f"broken JSON: {error.msg}") from error
        except (AttributeError, KeyError, StopIteration, TypeError, ValueError) as error:
            raise InputError(
                Place(path), "each entry needs a directory, a file, and a whole command"
            ) from error
    commands = [
        command for command in commands if not command.file.lower().endswith((".s", ".asm", ".cu"))
    ]
    if not commands:
        raise InputError(Place(path), "there is no C or C++ file to check")
    return list(dict.fromkeys(commands))
