"""Writes targets as a CMake project. All text from project files is quoted, or goes to a header."""

import os
import re
from collections.abc import Iterable

from .errors import Place
from .includes import AMBIGUOUS
from .target import Settings, Source, Target, check_path

PLAIN_DEFINITION = re.compile(r"\w+(=[\w.+-]+)?", re.ASCII)
TOP = """\
# ndport wrote this project from a Visual Studio solution. It is yours to edit.
cmake_minimum_required(VERSION 3.21)

# clang accepts more of Microsoft's C++ than gcc does.
if(NOT DEFINED CMAKE_C_COMPILER AND NOT DEFINED CMAKE_CXX_COMPILER AND
   NOT DEFINED ENV{{CC}} AND NOT DEFINED ENV{{CXX}})
  find_program(CLANG clang++)
  if(CLANG)
    set(CMAKE_C_COMPILER clang)
    set(CMAKE_CXX_COMPILER clang++)
  endif()
endif()

project({name} LANGUAGES C CXX)
find_package(netdirect REQUIRED{hint})

cmake_path(SET SOURCE NORMALIZE "${{CMAKE_CURRENT_SOURCE_DIR}}/{source}/.")
string(REGEX REPLACE "/$" "" SOURCE "${{SOURCE}}")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-g)

# As on Windows, each DLL lies beside the programs.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${{PROJECT_BINARY_DIR}}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${{PROJECT_BINARY_DIR}}/bin")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

"""


def _quote(text: str) -> str:
    return '"' + re.sub(r'([\\"$])', r"\\\1", text) + '"'


def _command(name: str, head: str, arguments: Iterable[str] = ()) -> str:
    words = list(arguments)
    line = " ".join([head, *words])
    return (
        f"{name}({line})\n"
        if len(name) + len(line) <= 98
        else f"{name}({head}\n  " + "\n  ".join(words) + ")\n"
    )


def _common(sources: list[Source]) -> Settings:
    """Takes the settings that all sources share. Lists whose order matters count only as a whole."""
    first = sources[0].settings
    others = [source.settings for source in sources]
    plain = tuple(
        d
        for d in first.definitions
        if PLAIN_DEFINITION.fullmatch(d) and all(d in other.definitions for other in others)
    )
    return Settings(
        plain,
        first.folders if all(other.folders == first.folders for other in others) else (),
        (),
        first.options if all(other.options == first.options for other in others) else (),
    )


class _Writer:
    def __init__(self, root: str, output: str) -> None:
        self.root, self.output = root, output
        self.files: dict[str, str] = {}

    def path(self, path: str) -> str:
        relative = os.path.relpath(path, self.root)
        return '"${SOURCE}"' if relative == "." else '"${SOURCE}/' + _quote(relative)[1:]

    def prefix_option(self, target: Target, settings: Settings) -> list[str]:
        """Writes a header for what no command line can carry safely, and returns its option."""
        lines = []
        for definition in settings.definitions:
            if not PLAIN_DEFINITION.fullmatch(definition):
                name, equals, value = definition.partition("=")
                lines.append(
                    f"#define {name} {value if equals else 1}".rstrip()
                    + "\n" * definition.endswith("\\")
                )
        if settings.forced_includes:
            lines.append("#include <ndkit/msvc.h>")
        for path in settings.forced_includes:
            folder = os.path.join(self.output, target.name)
            lines.append(
                f'#include "{os.path.relpath(path, folder)}"'
                if os.path.isabs(path)
                else f"#include <{path}>"
            )
        if not lines:
            return []
        text = (
            "/* The compiler reads this before each source file that the project names for it. */\n"
            + "\n".join(lines)
            + "\n"
        )
        number = 1
        while self.files.setdefault(f"{target.name}/prefix{number}.h", text) != text:
            number += 1
        return [f"-include${{CMAKE_CURRENT_SOURCE_DIR}}/prefix{number}.h"]

    def forwards(self, target: Target, forwards: dict[str, str | None], scope: str) -> str:
        lines = []
        for spelling, meaning in sorted(forwards.items()):
            where = (
                "SYSTEM"
                if not meaning
                else AMBIGUOUS
                if meaning == AMBIGUOUS
                else self.path(meaning)
            )
            lines.append(
                f"netdirect_forward_include({target.name} {_quote(spelling)} {where}{scope})\n"
            )
        return "".join(lines)

    def source_properties(self, source: Source, common: Settings, prefix: list[str]) -> str:
        own = source.settings
        values = {
            "COMPILE_DEFINITIONS": [
                d
                for d in own.definitions
                if PLAIN_DEFINITION.fullmatch(d) and d not in common.definitions
            ],
            "INCLUDE_DIRECTORIES": []
            if common.folders
            else [self.path(folder)[1:-1] for folder in own.folders],
            "COMPILE_OPTIONS": ([] if common.options else list(own.options)) + prefix,
            "LANGUAGE": []
            if source.path.endswith(".c" if source.is_c else (".cpp", ".cc", ".cxx"))
            else ["C" if source.is_c else "CXX"],
        }
        words = [f'{name} "{";".join(value)}"' for name, value in values.items() if value]
        return (
            _command("set_source_files_properties", f"{self.path(source.path)} PROPERTIES", words)
            if words
            else ""
        )

    def links(self, target: Target) -> str:
        static = [other.name for other in target.links if other.kind == "STATIC"]
        # Microsoft's linker finds a symbol in any library, whatever their order.
        if len(static) > 1:
            static = ["-Wl,--start-group", *static, "-Wl,--end-group"]
        shared = [other.name for other in target.links if other.kind == "SHARED"]
        everything = [target, *(other for other in target.links if other.kind == "STATIC")]
        uses_openmp = any(
            "-fopenmp" in source.settings.options
            for other in everything
            for source in other.sources
        )
        return _command(
            "target_link_libraries",
            f"{target.name} PRIVATE",
            [*static, *shared, "netdirect::msvc", *["-fopenmp"] * uses_openmp],
        )

    def write_target(self, target: Target) -> None:
        name, common = target.name, _common(target.sources)
        paths = [self.path(source.path) for source in target.sources]
        prefixes = [self.prefix_option(target, source.settings) for source in target.sources]
        shares_prefix = all(prefix == prefixes[0] for prefix in prefixes)
        options = [*common.options, *(f'"{option}"' for option in prefixes[0] if shares_prefix)]
        if target.is_permissive:
            options.append("${NETDIRECT_PERMISSIVE}")
        properties = [f"CXX_STANDARD {target.standard}"] + [
            f"OUTPUT_NAME {_quote(target.output)}"
        ] * (target.output != name)

        text = f"# From {check_path(os.path.relpath(target.project, self.root), Place(target.project))}\n"
        text += (
            _command("add_executable", name, paths)
            if target.kind == "EXECUTABLE"
            else _command("add_library", f"{name} {target.kind}", paths)
        )
        text += _command("set_target_properties", f"{name} PROPERTIES", properties)
        for command, arguments in (
            ("target_compile_definitions", list(common.definitions)),
            ("target_include_directories", [self.path(folder) for folder in common.folders]),
            ("target_compile_options", options),
        ):
            text += _command(command, f"{name} PRIVATE", arguments) if arguments else ""
        text += self.links(target)
        text += _command("netdirect_export", name, target.exports) if target.exports else ""
        for source, prefix in zip(target.sources, prefixes, strict=True):
            text += self.source_properties(source, common, [] if shares_prefix else prefix)
        forwards = self.forwards(target, target.forwards, "") + "".join(
            self.forwards(target, source.forwards, f" {self.path(source.path)}")
            for source in target.sources
        )
        if forwards:
            text += (
                "\n# These includes are spelled so that only Windows would find them.\n" + forwards
            )
        self.files[f"{name}/CMakeLists.txt"] = text


def render(targets: list[Target], solution: str, output: str, cmake_files: str) -> dict[str, str]:
    """Returns the text of each file of the project, by its path within `output`."""
    root, file = os.path.split(solution)
    writer = _Writer(root, output)
    check_path(output, Place(output))
    for target in targets:
        writer.write_target(target)
    is_standard = cmake_files.startswith(("/usr/lib", "/usr/local/lib"))
    top = TOP.format(
        name=re.sub(r"\W|^$", "_", os.path.splitext(file)[0], flags=re.ASCII),
        hint="" if is_standard else f" HINTS {_quote(cmake_files)}",
        source=check_path(os.path.relpath(root, output), Place(solution)),
    )
    return writer.files | {
        "CMakeLists.txt": top + "".join(f"add_subdirectory({target.name})\n" for target in targets)
    }
