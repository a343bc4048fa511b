"""Evaluates a project: its imports and properties in order, then item definitions, then items."""

import ntpath
import os
import re

from .. import files
from ..errors import MAX_DEPTH, InputError, Place
from ..summary import Reason, Summary
from . import conditions, xmltree
from .functions import folder_of_file_above
from .items import Items, split_list
from .properties import Properties
from .xmltree import Element

# These stand for what MSBuild and Visual Studio's own imports would set.
FROM_THE_START = {
    "MSBuildToolsVersion": "Current",
    "OS": "Windows_NT",
    "ProjectDir": "$(MSBuildProjectDirectory)/",
    "ProjectFileName": "$(MSBuildProjectFile)",
    "ProjectName": "$(MSBuildProjectName)",
    "ProjectPath": "$(MSBuildProjectFullPath)",
    "VisualStudioVersion": "17.0",
    "PlatformName": "$(Platform)",
    "PlatformShortName": "$(Platform.Replace('Win32', 'x86'))",
    "PlatformTarget": "$(PlatformShortName)",
    "ConfigurationName": "$(Configuration)",
}
FROM_CPP_PROPS = {
    "IntDir": "$(Platform)\\$(Configuration)\\",
    "OutDir": "$(SolutionDir)$(Platform)\\$(Configuration)\\",
    "TargetName": "$(ProjectName)",
}
FIRST_CPP_IMPORT = "microsoft.cpp.default.props"
COMES_FROM_ELSEWHERE = re.compile(
    r"(^|[\\/])(\.?nuget|packages|vcpkg)[\\/]|(^|[\\/])microsoft\.[^\\/]*$|\.user$", re.IGNORECASE
)


class Project:
    def __init__(self, path: str, fixed: dict[str, str], summary: Summary) -> None:
        self.path = path
        self.folder = os.path.dirname(path)
        self.properties = Properties(path, fixed)
        self.items = Items(self.properties)
        self._summary = summary
        self._importing: list[str] = []
        self._imported: set[str] = set()
        self._item_groups: list[Element] = []

        place = Place(path)
        self.properties.set_defaults(FROM_THE_START, place)
        imports = (child.attributes.get("Project", "") for child in xmltree.parse(path).children)
        if not any(name.lower().endswith(FIRST_CPP_IMPORT) for name in imports):
            self._import_from_above("Directory.Build.props", place)
        self._import(path, place)
        self.properties.set_defaults(FROM_CPP_PROPS, place)
        self._import_from_above("Directory.Build.targets", place)
        for tag, evaluate in (
            ("ItemDefinitionGroup", self.items.define),
            ("ItemGroup", self.items.add),
        ):
            for group in self._item_groups:
                if group.tag == tag:
                    evaluate(group)

    def _import_from_above(self, name: str, place: Place) -> None:
        folder = folder_of_file_above(self.folder, name)
        if folder and (path := files.find(folder, name)):
            self._import(path, place)

    def _import(self, path: str, place: Place) -> None:
        identity = os.path.realpath(path)
        if identity in self._importing:
            cycle = [*self._importing[self._importing.index(identity) :], identity]
            raise InputError(
                place, "the imports form a cycle: " + " -> ".join(map(os.path.basename, cycle))
            )
        if len(self._importing) > MAX_DEPTH:
            raise InputError(place, f"imports nest deeper than the limit of {MAX_DEPTH}")
        if identity in self._imported:
            return
        root = xmltree.parse(path)
        if root.tag != "Project":
            raise InputError(
                root.place, f"this is no MSBuild project, since it starts with <{root.tag}>"
            )
        self._imported.add(identity)
        self._importing.append(identity)
        self._read(root.children)
        self._importing.pop()

    def _holds(self, element: Element) -> bool:
        text, place = element.attributes.get("Condition", ""), element.place
        is_import = element.tag in ("Import", "ImportGroup")
        folder = (
            os.path.dirname(place.file)
            if is_import or element.tag == "PropertyGroup"
            else self.folder
        )
        return conditions.holds(
            text, place, folder, lambda part: self.properties.expand(part, place)
        )

    def _read(self, elements: list[Element]) -> None:
        for element in elements:
            if element.tag == "PropertyGroup":
                self._set_properties(element)
            elif element.tag in ("ItemDefinitionGroup", "ItemGroup"):
                self._item_groups.append(element)
            elif element.tag == "Import":
                self._read_import(element)
            elif element.tag == "ImportGroup" and self._holds(element):
                self._read(element.children)
            elif element.tag == "Choose":
                self._read(
                    next((case.children for case in element.children if self._holds(case)), [])
                )
            elif element.tag == "Target":
                self._summary.add(Reason.COMMAND, f"target {element.attributes.get('Name', '')}")

    def _set_properties(self, group: Element) -> None:
        failure = None
        try:
            if not self._holds(group):
                return
        except InputError as error:
            failure = error
        for element in group.children:
            try:
                if self._holds(element):
                    value = failure or self.properties.expand(element.text.strip(), element.place)
                    self.properties.set(element.tag, value, element.place)
            except InputError as error:
                self.properties.set(element.tag, error, element.place)

    def _read_import(self, element: Element) -> None:
        place, written = element.place, element.attributes.get("Project", "")
        name = ntpath.basename(written).lower()
        if name == FIRST_CPP_IMPORT:
            self._import_from_above("Directory.Build.props", place)
        elif name == "microsoft.cpp.props":
            self.properties.set_defaults(FROM_CPP_PROPS, place)
        try:
            wanted = (
                split_list(self.properties.expand(written, place)) if self._holds(element) else []
            )
        except InputError:
            if not COMES_FROM_ELSEWHERE.search(written):
                raise
            self._summary.add(Reason.IMPORT, ntpath.basename(written))
            return
        folder = os.path.dirname(place.file)
        for spelling in wanted:
            if "*" in spelling or "?" in spelling:
                for match in files.matches(folder, spelling):
                    self._import(match, place)
            elif files.is_windows_only(spelling) or "Sdk" in element.attributes:
                self._summary.add(Reason.IMPORT, ntpath.basename(spelling))
            elif path := files.find(folder, spelling):
                self._import(path, place)
            elif COMES_FROM_ELSEWHERE.search(spelling):
                self._summary.add(Reason.IMPORT, ntpath.basename(spelling))
            else:
                raise InputError(place, f"there is no file {spelling} to import")
