"""Parses XML into elements that know their lines."""

from dataclasses import dataclass, field
from functools import cache
from xml.parsers import expat

from .. import files
from ..errors import MAX_DEPTH, InputError, Place


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    place: Place
    text: str = ""
    children: list["Element"] = field(default_factory=list)


@cache
def parse(path: str) -> Element:
    parser = expat.ParserCreate()
    stack = [Element("", {}, Place(path))]

    def here() -> Place:
        return Place(path, parser.CurrentLineNumber)

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise InputError(here(), f"elements nest deeper than the limit of {MAX_DEPTH}")
        element = Element(tag, attributes, here())
        stack[-1].children.append(element)
        stack.append(element)

    def add_text(text: str) -> None:
        stack[-1].text += text

    def refuse_doctype(*_: object) -> None:
        raise InputError(here(), "a project file may have no DOCTYPE")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = add_text
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(files.read_text(path), True)
    except expat.ExpatError as error:
        cause = f"broken XML: {expat.ErrorString(error.code)}"
        raise InputError(Place(path, error.lineno), cause) from error
    return stack[0].children[0]
