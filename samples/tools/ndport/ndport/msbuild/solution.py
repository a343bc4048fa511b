"""Lists the projects that a solution builds, each with its own configuration."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .. import files
from ..errors import InputError, Place
from ..summary import Reason, Summary
from . import xmltree
from .properties import escape

PROJECT = re.compile(r'\s*Project\s*\("\{(.*?)\}"\)\s*=\s*"(.*?)"\s*,\s*"(.*?)"\s*,\s*"\{(.*?)\}"')
MAPPING = re.compile(r"\s*\{(.*?)\}\.(.*)\.(ActiveCfg|Build\.0)\s*=\s*(.*)")
SOLUTION_FOLDER = "2150E333-8FDC-42A3-9474-1A3956D46DE8"


@dataclass(frozen=True)
class Entry:
    path: str
    configuration: str  # such as Release|x64
    is_built: bool = True


def choose_configuration(wanted: str, known: list[str], place: Place) -> str:
    """Returns the file's own spelling of the configuration. A file that lists none takes any."""
    for name in known:
        if name.lower() == wanted.lower():
            return name
    if known:
        raise InputError(
            place, f"there is no configuration {wanted}; --config takes: {', '.join(known)}"
        )
    return wanted


def _find_project(spelling: str, place: Place, summary: Summary) -> str | None:
    if not spelling.lower().endswith(".vcxproj"):
        if spelling.lower().endswith(".vcproj"):
            raise InputError(
                place, f"{spelling} is older than MSBuild; let Visual Studio upgrade it"
            )
        if not spelling.lower().endswith(".vcxitems"):
            summary.add(Reason.PROJECT, spelling)
        return None
    path = files.find(os.path.dirname(place.file), spelling)
    if not path:
        raise InputError(place, f"there is no project {spelling}")
    return path


def _read_sln(path: str, wanted: str, summary: Summary) -> Iterator[Entry]:
    lines = files.read_text(path).split("\n")
    if not any("Visual Studio Solution File" in line for line in lines):
        raise InputError(
            Place(path, 1), "this is no Visual Studio solution, since it lacks the header"
        )
    projects: list[tuple[str, str, Place]] = []
    known: list[str] = []
    mappings: dict[tuple[str, str, str], str] = {}
    section = ""
    for number, line in enumerate(lines, 1):
        if len(line) > 4096:
            raise InputError(
                Place(path, number), "the line is longer than the limit of 4,096 characters"
            )
        if project := PROJECT.match(line):
            if project[1].upper() != SOLUTION_FOLDER:
                projects.append((project[3], project[4].upper(), Place(path, number)))
        elif re.match(r"\s*Project\s*\(", line):
            raise InputError(
                Place(path, number), "a project needs a kind, a name, a path and a GUID"
            )
        elif "GlobalSection" in line:
            section = line
        elif "SolutionConfigurationPlatforms" in section and "=" in line:
            known.append(line.split("=")[0].strip())
        elif mapping := MAPPING.match(line):
            mappings[mapping[1].upper(), mapping[2].lower(), mapping[3]] = mapping[4].strip()
    chosen = choose_configuration(wanted, known, Place(path))
    for spelling, guid, place in projects:
        own = mappings.get((guid, chosen.lower(), "ActiveCfg"), chosen)
        is_built = not mappings or (guid, chosen.lower(), "Build.0") in mappings
        if found := _find_project(spelling, place, summary):
            yield Entry(found, own, is_built)


def _read_slnx(element: xmltree.Element, wanted: str, summary: Summary) -> Iterator[Entry]:
    for child in element.children:
        if child.tag == "Folder":
            yield from _read_slnx(child, wanted, summary)
        elif child.tag == "Project" and (
            found := _find_project(child.attributes.get("Path", ""), child.place, summary)
        ):
            name, platform = wanted.split("|", 1)
            own = {"BuildType": name, "Platform": platform, "Build": "true"}
            for rule in child.children:
                applies_to = rule.attributes.get("Solution", "*|*").lower()
                if applies_to in (
                    "*|*",
                    f"{name}|*".lower(),
                    f"*|{platform}".lower(),
                    wanted.lower(),
                ):
                    own[rule.tag] = rule.attributes.get("Project", "true")
            yield Entry(found, f"{own['BuildType']}|{own['Platform']}", own["Build"] != "false")


def read(path: str, configuration: str, summary: Summary) -> list[Entry]:
    extension = os.path.splitext(path)[1].lower()
    if extension == ".sln":
        return list(_read_sln(path, configuration, summary))
    if extension == ".slnx":
        return list(_read_slnx(xmltree.parse(path), configuration, summary))
    if extension == ".vcxproj":
        return [Entry(path, configuration)]
    raise InputError(Place(path), "ndport converts a .sln, a .slnx or a .vcxproj")


def _solution_above(project: str) -> str:
    """A project is written for its solution, which is taken to be the nearest one above it."""
    folder = os.path.dirname(project)
    while folder != "/":
        for name, spelling in sorted(files.entries(folder).items()):
            if name.endswith((".sln", ".slnx")):
                return os.path.join(folder, spelling)
        folder = os.path.dirname(folder)
    return project


def properties(path: str) -> dict[str, str]:
    """Gives the properties that describe the solution."""
    solution = _solution_above(path) if path.lower().endswith(".vcxproj") else path
    folder, file = os.path.split(solution)
    return {
        "SolutionDir": escape(os.path.join(folder, "")),
        "SolutionFileName": escape(file),
        "SolutionName": escape(os.path.splitext(file)[0]),
        "SolutionPath": escape(solution),
    }
