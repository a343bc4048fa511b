"""Gathers a solution's targets, and works out what each of them links."""

import graphlib
import ntpath
import os
import re

from . import helper, includes
from . import target as targets
from .errors import MAX_PROJECTS, InputError, Place
from .msbuild import solution
from .msbuild.project import Project
from .summary import Reason, Summary
from .target import Target

WINDOWS_LIBRARIES = re.compile(
    r"\w+32|(lib)?(cmt|ucrt|vcruntime)d?|msvcrtd?|oldnames|ntdll|uuid|rpcrt4|iphlpapi|mswsock|winmm|shlwapi|psapi|version"
    r"|mincore|onecore\w*|synchronization|setupapi|dbghelp|bcrypt|strsafe|legacy_stdio\w+|ndutil|ndsupport|ndhelper|winverbs"
)
# CMake keeps these names for itself, and the last two are folders of the build.
RESERVED_NAMES = {
    "all",
    "clean",
    "depend",
    "edit_cache",
    "help",
    "install",
    "package",
    "package_source",
    "preinstall",
    "rebuild_cache",
    "test",
    "cmakefiles",
    "cmakelists.txt",
    "ndport.txt",
    "debug",
    "optimized",
    "general",
    "public",
    "private",
    "interface",
    "forward",
    "bin",
    "build",
}


def _evaluate(entry: solution.Entry, properties: dict[str, str], summary: Summary) -> Target:
    name, _, platform = entry.configuration.partition("|")
    project = Project(
        entry.path, properties | {"Configuration": name, "Platform": platform}, summary
    )
    solution.choose_configuration(
        entry.configuration, project.items.names("ProjectConfiguration"), Place(entry.path)
    )
    return targets.from_project(project, summary)


def _gather(
    path: str, configuration: str, properties: dict[str, str], summary: Summary
) -> dict[str, Target]:
    entries = {entry.path: entry for entry in solution.read(path, configuration, summary)}
    properties = solution.properties(path) | properties
    pending = [entry for entry in entries.values() if entry.is_built]
    known = {entry.path for entry in pending}
    found = {}
    # The loop also reaches the entries that it appends.
    for entry in pending:
        if len(pending) > MAX_PROJECTS:
            raise InputError(
                Place(path), f"the solution has more than the limit of {MAX_PROJECTS:,} projects"
            )
        found[entry.path] = _evaluate(entry, properties, summary)
        for reference in found[entry.path].references:
            if reference not in known:
                known.add(reference)
                pending.append(
                    entries.get(reference, solution.Entry(reference, entry.configuration))
                )
    for unbuilt in entries.keys() - known:
        summary.add(Reason.NOT_BUILT, os.path.basename(unbuilt))
    return found


def _direct_links(found: dict[str, Target], summary: Summary) -> dict[str, list[str]]:
    by_output = {
        target.output.lower(): path
        for path, target in found.items()
        if target.kind in ("STATIC", "SHARED")
    }
    links = {}
    for path, target in found.items():
        links[path] = [
            other for other in target.linked_references if found[other].kind != "EXECUTABLE"
        ]
        for library in target.libraries:
            stem = ntpath.basename(library).lower().removesuffix(".lib")
            if stem in by_output:
                links[path] += [by_output[stem]] if by_output[stem] != path else []
            elif WINDOWS_LIBRARIES.fullmatch(stem):
                summary.add(Reason.WINDOWS_LIBRARY, stem + ".lib")
            else:
                summary.add(Reason.LIBRARY, ntpath.basename(library))
    return links


def _link(found: dict[str, Target], summary: Summary) -> None:
    """Gives each program and DLL all that it reaches through static libraries."""
    direct = _direct_links(found, summary)
    for path, target in found.items():
        if target.kind in ("EXECUTABLE", "SHARED"):
            reached = [path]
            seen = {path}
            for current in reached:
                if current == path or found[current].kind != "SHARED":
                    reached += [
                        other for other in dict.fromkeys(direct[current]) if other not in seen
                    ]
                    seen.update(direct[current])
            target.links = [found[other] for other in reached[1:] if found[other].sources]
    try:
        graphlib.TopologicalSorter(
            {path: [other.project for other in target.links] for path, target in found.items()}
        ).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(os.path.basename(path) for path in error.args[1])
        raise InputError(
            Place(error.args[1][0]), f"the DLLs link each other in a cycle: {cycle}"
        ) from error


def _unique(name: str, taken: set[str]) -> str:
    candidates = (
        name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2)
    )
    chosen = next(candidate for candidate in candidates if candidate.lower() not in taken)
    taken.add(chosen.lower())
    return chosen


def _name(built: list[Target]) -> None:
    """Gives each target a name that is safe in CMake, and a file that no other target has."""
    names = set(RESERVED_NAMES)
    outputs: dict[str, set[str]] = {}
    for target in built:
        target.name = _unique(
            re.sub(r"[^\w.+-]|^[.+-]|^$", "_", target.name, flags=re.ASCII)[:100], names
        )
        target.output = _unique(
            re.sub(r"[^\w .+-]|^[ .-]|^$", "_", target.output)[:100],
            outputs.setdefault(target.kind, set()),
        )


def convert(
    path: str, configuration: str, properties: dict[str, str], summary: Summary
) -> list[Target]:
    found = _gather(path, configuration, properties, summary)
    reached: set[str] = set()
    keeps_helper = False
    for target in found.values():
        if not target.sources:
            summary.add(Reason.PROJECT, os.path.basename(target.project))
        keeps_helper |= helper.replace(target, summary)
        reached |= includes.resolve(target, summary)
    if not keeps_helper:
        helper.check_headers(reached)
    _link(found, summary)
    built = [target for target in found.values() if target.sources]
    if not built:
        raise InputError(
            Place(path), f"nothing is built from C or C++ in the configuration {configuration}"
        )
    _name(built)
    return built
