"""Items and their metadata, which MSBuild evaluates after all properties."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .. import files
from ..errors import MAX_ITEMS, MAX_VALUE_SIZE, InputError, Place, excerpt
from . import conditions
from .properties import Properties, escape, unescape
from .xmltree import Element

# Each value keeps its place. One that cannot be evaluated is an error only if it is read.
Metadata = dict[str, tuple[str, Place] | InputError]
NOT_METADATA = ("Condition", "Exclude", "Include", "Label", "Remove", "Update")


@dataclass
class Item:
    spelling: str
    path: str | None  # None if there is no such file
    place: Place
    metadata: Metadata

    def raw(self, name: str) -> str:
        value = self.metadata.get(name.lower(), ("", self.place))
        if isinstance(value, InputError):
            raise value
        return value[0]

    def _for_file(self, name: str) -> str:
        stem, extension = os.path.splitext(os.path.basename(self.spelling.replace("\\", "/")))
        facts = {"filename": stem, "extension": extension, "identity": self.spelling}
        return re.sub(
            r"%\((\w+)\)", lambda found: escape(facts.get(found[1].lower(), "")), self.raw(name)
        )

    def get(self, name: str) -> str:
        return unescape(self._for_file(name)).strip()

    def get_list(self, name: str) -> list[str]:
        return split_list(self._for_file(name))

    def place_of(self, name: str) -> Place:
        value = self.metadata.get(name.lower())
        return value[1] if isinstance(value, tuple) else self.place


def split_list(text: str) -> list[str]:
    return [unescape(part.strip()) for part in text.split(";") if part.strip()]


class Items:
    def __init__(self, properties: Properties) -> None:
        self._properties = properties
        self._definitions: dict[str, Metadata] = {}
        self._items: dict[str, list[Item]] = {}
        self._errors: dict[str, InputError] = {}

    def get(self, kind: str) -> list[Item]:
        if kind.lower() in self._errors:
            raise self._errors[kind.lower()]
        return self._items.get(kind.lower(), [])

    def names(self, kind: str) -> list[str]:
        """Lists what could be evaluated of a kind that the build does not need."""
        return [item.spelling for item in self._items.get(kind.lower(), [])]

    def defaults(self, kind: str, place: Place) -> Item:
        """Gives the settings of a tool, such as Link, that has no items."""
        return Item("", None, place, self._definitions.get(kind.lower(), {}))

    def define(self, group: Element) -> None:
        for tool in group.children:
            item = Item("", None, tool.place, self._definitions.setdefault(tool.tag.lower(), {}))
            self._set_metadata(item, tool, [group, tool])

    def add(self, group: Element) -> None:
        for element in group.children:
            try:
                if self._holds(group, None) and self._holds(element, None):
                    self._apply(element)
            except InputError as error:
                self._errors.setdefault(element.tag.lower(), error)

    def _expand(self, text: str, place: Place, item: Item | None) -> str:
        def inherit(found: re.Match[str]) -> str:
            is_of_file = found[1].lower() in ("filename", "extension", "identity")
            return item.raw(found[1]) if item and not is_of_file else f"%({found[1]})"

        def list_items(found: re.Match[str]) -> str:
            if not re.fullmatch(r"\w+", found[1]):
                raise InputError(place, f"cannot evaluate {excerpt(found[0])}")
            return ";".join(escape(other.spelling) for other in self.get(found[1]))

        text = self._properties.expand(text, place)
        for pattern, replace in (r"%\((?:\w+\.)?(\w+)\)", inherit), (r"@\(([^)]*)\)", list_items):
            size = 0
            for found in re.finditer(pattern, text):
                size += len(replace(found))
                if size > MAX_VALUE_SIZE:
                    raise InputError(
                        place, f"a value is longer than the limit of {MAX_VALUE_SIZE >> 20} MiB"
                    )
            text = re.sub(pattern, replace, text)
        return text

    def _holds(self, element: Element, item: Item | None) -> bool:
        text, place = element.attributes.get("Condition", ""), element.place
        return conditions.holds(
            text, place, self._properties.folder, lambda part: self._expand(part, place, item)
        )

    def _set_metadata(self, item: Item, element: Element, guards: list[Element]) -> None:
        as_attributes = [
            Element(name, {}, element.place, text)
            for name, text in element.attributes.items()
            if name not in NOT_METADATA
        ]
        for child in as_attributes + element.children:
            try:
                if all(self._holds(guard, item) for guard in [*guards, child]):
                    item.metadata[child.tag.lower()] = (
                        self._expand(child.text, child.place, item),
                        child.place,
                    )
            except InputError as error:
                item.metadata[child.tag.lower()] = error

    def _files(self, element: Element, attribute: str) -> Iterator[tuple[str, str | None]]:
        folder = self._properties.folder
        for part in self._expand(element.attributes.get(attribute, ""), element.place, None).split(
            ";"
        ):
            spelling = unescape(part.strip())
            if "*" in part or "?" in part:
                yield from (
                    (os.path.relpath(path, folder), path)
                    for path in files.matches(folder, spelling)
                )
            elif spelling:
                yield spelling, files.find(folder, spelling)

    def _identities(self, element: Element, attribute: str) -> set[str]:
        return {path or files.fold(spelling) for spelling, path in self._files(element, attribute)}

    def _apply(self, element: Element) -> None:
        kind = element.tag.lower()
        items = self._items.setdefault(kind, [])
        if removed := self._identities(element, "Remove"):
            items[:] = [
                item for item in items if (item.path or files.fold(item.spelling)) not in removed
            ]
        if updated := self._identities(element, "Update"):
            for item in items:
                if (item.path or files.fold(item.spelling)) in updated:
                    self._set_metadata(item, element, [])
        excluded = self._identities(element, "Exclude")
        for spelling, path in self._files(element, "Include"):
            if len(items) >= MAX_ITEMS:
                raise InputError(
                    element.place, f"the project has more than the limit of {MAX_ITEMS:,} items"
                )
            if (path or files.fold(spelling)) not in excluded:
                items.append(
                    Item(spelling, path, element.place, dict(self._definitions.get(kind, {})))
                )
                self._set_metadata(items[-1], element, [])
