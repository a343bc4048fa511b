"""The one account of what a conversion left out or changed, and why."""

import enum
import textwrap

from .errors import printable


class Reason(enum.Enum):
    HELPER = "Left out Microsoft's helper library, since libnetdirect has the same functions"
    HELPER_KEPT = "Kept the project's helper library, since it differs from libnetdirect's in"
    WINDOWS_LIBRARY = "Left out Windows libraries, whose place the porting kit takes"
    LIBRARY = "Left out libraries that the solution does not build; link their Linux builds"
    RESOURCE = "Left out resources and other files that need Microsoft's tools"
    IMPORT = "Left out imports that only Visual Studio, NuGet or Windows has"
    FOLDER = "Left out include folders that do not exist here"
    DEFINITION = "Left out definitions that would mislead the system's headers"
    OPTION = "Left out options that only Microsoft's compiler has"
    COMMAND = "Left out commands, since ndport runs none"
    PROJECT = "Left out projects that build no C or C++ program or library"
    NOT_BUILT = "Left out projects that this configuration does not build"
    AMBIGUOUS = "Found includes that name two files within one source file; correct their spelling"


class Summary:
    def __init__(self) -> None:
        self._subjects: dict[Reason, set[str]] = {}

    def add(self, reason: Reason, subject: str) -> None:
        self._subjects.setdefault(reason, set()).add(printable(subject))

    def __str__(self) -> str:
        lines = []
        for reason in Reason:
            if subjects := self._subjects.get(reason):
                listed = ", ".join(sorted(subjects, key=lambda subject: (subject.lower(), subject)))
                lines.append(reason.value + ":")
                lines += textwrap.wrap(
                    listed,
                    100,
                    initial_indent="  ",
                    subsequent_indent="  ",
                    break_long_words=False,
                    break_on_hyphens=False,
                )
        return "".join(line + "\n" for line in lines)
