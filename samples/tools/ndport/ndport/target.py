"""Turns an evaluated project into a target, with settings in the terms of gcc and clang."""

import ntpath
import os
import re
import shlex
from dataclasses import dataclass, field

from . import files
from .errors import InputError, Place, excerpt
from .msbuild.items import Item, split_list
from .msbuild.project import Project
from .msbuild.properties import unescape
from .summary import Reason, Summary

KINDS = {
    "": "EXECUTABLE",
    "application": "EXECUTABLE",
    "staticlibrary": "STATIC",
    "dynamiclibrary": "SHARED",
}
CHARACTER_SETS = {"unicode": ["UNICODE", "_UNICODE"], "multibyte": ["_MBCS"]}
STANDARDS = {"stdcpp17": 17, "stdcpp20": 20, "stdcpp23": 20, "stdcpplatest": 20}
INSTRUCTIONS = {
    "advancedvectorextensions": "-mavx",
    "advancedvectorextensions2": "-mavx2",
    "advancedvectorextensions512": "-mavx512f",
}
MISLEADING_DEFINITIONS = ("_WIN32", "_WIN64", "_MSC_VER")
ITEMS_FOR_OTHER_TOOLS = (
    "ResourceCompile",
    "MessageCompile",
    "Midl",
    "Manifest",
    "MASM",
    "CudaCompile",
)
BUILD_EVENTS = ("PreBuildEvent", "PreLinkEvent", "PostBuildEvent", "CustomBuildStep")


@dataclass(frozen=True)
class Settings:
    definitions: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    forced_includes: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


@dataclass
class Source:
    path: str
    is_c: bool
    settings: Settings
    # Each include that only Windows would find maps to its file, or to None for a system header.
    forwards: dict[str, str | None] = field(default_factory=dict)


@dataclass
class Target:
    project: str
    name: str
    output: str
    kind: str  # a value of KINDS, or empty if the project builds nothing
    sources: list[Source] = field(default_factory=list)
    references: list[str] = field(default_factory=list)  # projects that it needs
    linked_references: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)  # as Windows names them
    exports: list[str] = field(default_factory=list)
    standard: int = 14
    is_permissive: bool = True
    forwards: dict[str, str | None] = field(default_factory=dict)
    links: list["Target"] = field(default_factory=list)


def check_path(path: str, place: Place) -> str:
    if re.search(r'[;$"\\]', path) or not path.isprintable() or path.count("[") != path.count("]"):
        raise InputError(place, f"CMake cannot build with the path {excerpt(path)}; rename it")
    return path


class _Reader:
    def __init__(self, project: Project, summary: Summary) -> None:
        self.project, self.summary = project, summary
        kind = KINDS.get(self.property("ConfigurationType").lower(), "")
        name = self.property("ProjectName")
        self.target = Target(
            project.path, name, self.property("TargetName") if kind else name, kind
        )

    def property(self, name: str) -> str:
        return unescape(self.project.properties.get(name)).strip()

    def read_references(self) -> None:
        for item in self.project.items.get("ProjectReference"):
            if not item.spelling.lower().endswith(".vcxproj"):
                self.summary.add(Reason.PROJECT, item.spelling)
            elif not item.path:
                raise InputError(item.place, f"there is no project {item.spelling}")
            elif item.path != self.project.path:
                self.target.references.append(item.path)
                if "false" not in (
                    item.get("LinkLibraryDependencies").lower(),
                    item.get("ReferenceOutputAssembly").lower(),
                ):
                    self.target.linked_references.append(item.path)

    def extra_options(self, item: Item) -> dict[str, list[str]]:
        """Sorts AdditionalOptions into the settings that they stand for."""
        found: dict[str, list[str]] = {"D": [], "U": [], "I": [], "FI": [], "std:": [], "Zp": []}
        lexer = shlex.shlex(item.get("AdditionalOptions"), posix=True)
        lexer.escape, lexer.commenters, lexer.quotes, lexer.whitespace_split = "", "", '"', True
        try:
            words = iter(list(lexer))
        except ValueError as error:
            raise InputError(item.place_of("AdditionalOptions"), "a quote is not closed") from error
        for word in words:
            if option := re.fullmatch(r"[-/](D|U|I|FI|std:|Zp)(.*)", word):
                found[option[1]].append(
                    option[2] or ("1" if option[1] == "Zp" else next(words, ""))
                )
            else:
                self.summary.add(Reason.OPTION, word)
        return found

    def definitions(self, item: Item, extra: dict[str, list[str]]) -> tuple[str, ...]:
        given = list(CHARACTER_SETS.get(self.property("CharacterSet").lower(), ["_SBCS"]))
        if self.target.kind == "SHARED":
            given.append("_WINDLL")
        if (
            self.property("UseDebugLibraries").lower() == "true"
            or "debug" in item.get("RuntimeLibrary").lower()
        ):
            given.append("_DEBUG")
        removed = item.get_list("UndefinePreprocessorDefinitions") + extra["U"]
        by_name = {}
        for definition in given + item.get_list("PreprocessorDefinitions") + extra["D"]:
            name = re.match(r"[A-Za-z_]\w*(?=$|[=#(])", definition, re.ASCII)
            if not name or not definition.isprintable():
                raise InputError(
                    item.place_of("PreprocessorDefinitions"),
                    f"{excerpt(definition)} is no definition",
                )
            if name[0] in MISLEADING_DEFINITIONS:
                self.summary.add(Reason.DEFINITION, name[0])
            elif name[0] not in removed:
                by_name[name[0]] = re.sub(r"^(\w+)#", r"\1=", definition).replace('\\"', '"')
        return tuple(by_name.values())

    def folders(self, item: Item, extra: dict[str, list[str]]) -> tuple[str, ...]:
        spellings = item.get_list("AdditionalIncludeDirectories") + extra["I"]
        for name in "IncludePath", "ExternalIncludePath":
            spellings += split_list(self.project.properties.get(name))
        # A precompiled header is found by its name alone, from whatever folder.
        if item.get("PrecompiledHeader").lower() in ("use", "create"):
            spellings.append(".")
        found = []
        for spelling in spellings:
            if folder := files.find(self.project.folder, spelling.strip('"')):
                found.append(check_path(folder, item.place_of("AdditionalIncludeDirectories")))
            else:
                self.summary.add(Reason.FOLDER, self.shorten(spelling))
        return tuple(dict.fromkeys(found))

    def shorten(self, spelling: str) -> str:
        """Keeps this machine's paths out of the summary."""
        return (
            os.path.relpath(files.join("/", spelling), self.project.folder)
            if spelling.startswith("/")
            else spelling
        )

    def forced_includes(
        self, item: Item, spellings: list[str], folders: tuple[str, ...]
    ) -> tuple[str, ...]:
        bases = (os.path.dirname(item.path or ""), self.project.folder, *folders)
        found = []
        for spelling in spellings:
            path = next(filter(None, (files.find(base, spelling) for base in bases)), None)
            found.append(
                check_path(
                    path or spelling.replace("\\", "/").lower(), item.place_of("ForcedIncludeFiles")
                )
            )
        return tuple(found)

    def options(self, item: Item, extra: dict[str, list[str]]) -> tuple[str, ...]:
        alignments = [item.get("StructMemberAlignment"), *extra["Zp"]]
        if any(re.fullmatch(r"[124](Bytes?)?", alignment) for alignment in alignments):
            cause = "packing every struct would break the system's headers; use #pragma pack"
            raise InputError(item.place_of("StructMemberAlignment"), cause)
        is_debug = self.property("UseDebugLibraries").lower() == "true"
        level = item.get("Optimization").lower() or ("disabled" if is_debug else "")
        options = [{"disabled": "-O0", "minspace": "-Os"}.get(level, "-O2")]
        if item.get("OpenMPSupport").lower() == "true":
            options.append("-fopenmp")
        if instructions := INSTRUCTIONS.get(item.get("EnableEnhancedInstructionSet").lower()):
            options.append(instructions)
        return tuple(options)

    def read_source(self, item: Item) -> Source:
        if not item.path or not os.path.isfile(item.path):
            raise InputError(item.place, f"there is no source file {item.spelling}")
        extra = self.extra_options(item)
        for name in (
            item.get("LanguageStandard"),
            *("std" + word.replace("+", "p") for word in extra["std:"]),
        ):
            self.target.standard = max(self.target.standard, STANDARDS.get(name.lower(), 0))
        if item.get("ConformanceMode").lower() == "true" or self.target.standard >= 20:
            self.target.is_permissive = False
        folders = self.folders(item, extra)
        forced = self.forced_includes(
            item, item.get_list("ForcedIncludeFiles") + extra["FI"], folders
        )
        language = item.get("CompileAs").lower()
        is_c = language == "compileasc" or (
            language != "compileascpp" and item.path.lower().endswith(".c")
        )
        settings = Settings(
            self.definitions(item, extra), folders, forced, self.options(item, extra)
        )
        return Source(check_path(item.path, item.place), is_c, settings)

    def read_link(self) -> None:
        link = self.project.items.defaults(
            "Lib" if self.target.kind == "STATIC" else "Link", Place(self.project.path)
        )
        self.target.libraries = [
            word.strip('"')
            for part in link.get_list("AdditionalDependencies")
            for word in re.split(r'(?<=\.lib)"?\s+', part, flags=re.IGNORECASE)
        ]
        if self.target.kind == "SHARED" and (spelling := link.get("ModuleDefinitionFile")):
            path = files.find(self.project.folder, spelling)
            if not path:
                raise InputError(
                    link.place_of("ModuleDefinitionFile"), f"there is no file {spelling}"
                )
            self.target.exports = read_exports(path)

    def note_the_rest(self) -> None:
        items = self.project.items
        for kind in ITEMS_FOR_OTHER_TOOLS:
            for name in items.names(kind):
                self.summary.add(Reason.RESOURCE, ntpath.basename(name))
        for name in items.names("CustomBuild"):
            self.summary.add(Reason.COMMAND, f"the custom build of {ntpath.basename(name)}")
        for event in BUILD_EVENTS:
            command = items.defaults(event, Place(self.project.path)).metadata.get("command")
            if isinstance(command, InputError) or (command and command[0].strip()):
                self.summary.add(Reason.COMMAND, f"the {event} of {self.target.name}")


def read_exports(path: str) -> list[str]:
    """Returns NAME or NAME=INTERNAL for each export of a .def file."""
    exports = []
    is_listing = False
    for number, line in enumerate(files.read_text(path).split("\n"), 1):
        line = line.split(";")[0].strip()
        if keyword := re.match(
            r"(EXPORTS|LIBRARY|NAME|SECTIONS|HEAPSIZE|STACKSIZE|VERSION|DESCRIPTION)\b\s*", line
        ):
            is_listing = keyword[1] == "EXPORTS"
            line = line[keyword.end() :]
        if is_listing and line:
            export = re.match(
                r"([A-Za-z_]\w*)(?:\s*=\s*([A-Za-z_]\w*))?(\s|$)(?!\s*=)", line, re.ASCII
            )
            if not export:
                raise InputError(
                    Place(path, number),
                    f"only plain names can be exported, and not {excerpt(line)}",
                )
            exports.append(export[1] + (f"={export[2]}" if export[2] else ""))
    return exports


def from_project(project: Project, summary: Summary) -> Target:
    reader = _Reader(project, summary)
    reader.read_references()
    reader.note_the_rest()
    if reader.target.kind:
        built = [
            item
            for item in project.items.get("ClCompile")
            if item.get("ExcludedFromBuild").lower() != "true"
        ]
        sources = {source.path: source for source in map(reader.read_source, built)}
        reader.target.sources = list(sources.values())
        reader.read_link()
    return reader.target
