"""Properties, and the expansion of $(...). Values keep their %XX escapes until they are used."""

import os
import re
from urllib.parse import unquote

from ..errors import MAX_DEPTH, MAX_VALUE_SIZE, InputError, Place, excerpt
from .functions import METHODS, Function, static_functions

QUOTES = "'\"`"


def escape(text: str) -> str:
    return re.sub(r"[%;$@*?]", lambda found: f"%{ord(found[0]):02X}", text)


def unescape(text: str) -> str:
    return unquote(text, encoding="latin-1")


def end_of_group(text: str, start: int, place: Place, depth: int = 0) -> int:
    """Returns the index just past the parenthesis or quote that closes the one at `start`."""
    if depth > MAX_DEPTH:
        raise InputError(place, f"an expression nests deeper than the limit of {MAX_DEPTH}")
    in_quotes = text[start] in QUOTES
    closer = text[start] if in_quotes else ")"
    index = start + 1
    while index < len(text) and text[index] != closer:
        opens = text[index - 1 : index + 1] == "$(" if in_quotes else text[index] in QUOTES + "("
        index = end_of_group(text, index, place, depth + 1) if opens else index + 1
    if index == len(text):
        raise InputError(place, f"{closer} is missing in {excerpt(text)}")
    return index + 1


def file_properties(prefix: str, path: str) -> dict[str, str]:
    """Gives MSBuild's properties that describe the project's file, or the one being read."""
    folder, file = os.path.split(path)
    name, extension = os.path.splitext(file)
    parts = {"fullpath": path, "directory": folder, "name": name, "extension": extension}
    if prefix == "msbuildthisfile":
        parts |= {"": file, "directory": os.path.join(folder, "")}
    else:
        parts["file"] = file
    return {prefix + key: escape(value) for key, value in parts.items()}


class Properties:
    """A property that cannot be evaluated holds its error, which is raised only if it is read."""

    def __init__(self, project: str, fixed: dict[str, str]) -> None:
        self.folder = os.path.dirname(project)
        self._fixed = {name.lower(): value for name, value in fixed.items()}
        self._fixed |= file_properties("msbuildproject", project)
        self._values: dict[str, str | InputError] = dict(self._fixed)
        self.places: dict[str, Place] = {}

    def set(self, name: str, value: str | InputError, place: Place) -> None:
        if name.lower() not in self._fixed:
            self._values[name.lower()] = value
            self.places[name.lower()] = place

    def set_defaults(self, defaults: dict[str, str], place: Place) -> None:
        for name, text in defaults.items():
            if not self._values.get(name.lower()):
                try:
                    self.set(name, self.expand(text, place), place)
                except InputError as error:
                    self.set(name, error, place)

    def get(self, name: str) -> str:
        value = self._values.get(name.lower(), "")
        if isinstance(value, InputError):
            raise value
        return value

    def expand(self, text: str, place: Place) -> str:
        parts = []
        size = done = 0
        while (start := text.find("$(", done)) >= 0:
            end = end_of_group(text, start + 1, place)
            parts += [text[done:start], self._evaluate(text[start + 2 : end - 1].strip(), place)]
            size += len(parts[-1])
            done = end
            if size > MAX_VALUE_SIZE:
                break
        value = "".join([*parts, text[done:]])
        if len(value) > MAX_VALUE_SIZE:
            raise InputError(
                place, f"a value is longer than the limit of {MAX_VALUE_SIZE >> 20} MiB"
            )
        return value

    def _evaluate(self, body: str, place: Place) -> str:
        unknown = InputError(
            place,
            f"cannot evaluate {excerpt(f'$({body})')}; set the property that needs it with -p",
        )
        if head := re.match(r"\[([\w.]+)\]::(\w+)", body):
            functions = static_functions(self.folder, os.path.dirname(place.file))
            function = functions.get(f"{head[1]}::{head[2]}".lower())
            value, rest = self._call(function, [], body[head.end() :], unknown)
        elif head := re.match(r"[A-Za-z_][\w-]*", body):
            name, rest = head[0].lower(), body[head.end() :]
            is_of_file = name.startswith("msbuildthisfile")
            value = (
                file_properties("msbuildthisfile", place.file).get(name, "")
                if is_of_file
                else self.get(name)
            )
        else:
            raise unknown
        while method := re.match(r"\s*\.(\w+)", rest):
            value, rest = self._call(
                METHODS.get(method[1].lower()), [value], rest[method.end() :], unknown
            )
        if rest.strip():
            raise unknown
        return value

    def _call(
        self, function: Function | None, first: list[str], text: str, unknown: InputError
    ) -> tuple[str, str]:
        """Calls the function with the arguments that start `text`, and returns what follows too."""
        if not function:
            raise unknown
        text = text.lstrip()
        end = end_of_group(text, 0, unknown.place) if text.startswith("(") else 0
        arguments = first + self._arguments(text[1 : end - 1] if end else "", unknown.place)
        try:
            result = str(function(*map(unescape, arguments)))
        except (TypeError, ValueError, IndexError) as error:
            raise unknown from error
        # A list stays a list through a method such as Replace.
        return escape(result).replace(
            "%3B", ";" if any(";" in a for a in arguments) else "%3B"
        ), text[end:]

    def _arguments(self, text: str, place: Place) -> list[str]:
        arguments = []
        start = index = 0
        while text.strip() and index <= len(text):
            if index == len(text) or text[index] == ",":
                argument = text[start:index].strip()
                is_quoted = argument[:1] in tuple(QUOTES)
                arguments.append(self.expand(argument[1:-1] if is_quoted else argument, place))
                start = index = index + 1
            else:
                index = (
                    end_of_group(text, index, place) if text[index] in QUOTES + "(" else index + 1
                )
        return arguments
