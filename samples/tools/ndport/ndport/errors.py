"""How ndport says what is wrong with its input, and how much input it takes."""

from dataclasses import dataclass

MAX_FILE_SIZE = 16 << 20
MAX_VALUE_SIZE = 1 << 20
MAX_DEPTH = 50
MAX_PROJECTS = 5_000
MAX_ITEMS = 100_000


@dataclass(frozen=True)
class Place:
    """A line of a file. Line 0 means the file as a whole."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class InputError(Exception):
    """The input cannot be used, for a cause that its owner can mend."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(place, cause)
        self.place = place
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.place}: error: {self.cause}"


def printable(text: str) -> str:
    """Escapes control characters, so that text from a file cannot steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def excerpt(text: str) -> str:
    """Quotes text from a file for a message, which must stay readable."""
    return '"' + (text if len(text) <= 200 else text[:200] + "...") + '"'
