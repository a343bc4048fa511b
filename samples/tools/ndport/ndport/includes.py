"""Follows includes as Microsoft's compiler would, to find those that Linux's would miss."""

import json
import os
import re
from dataclasses import dataclass
from functools import cache

from . import files
from .errors import InputError, Place
from .summary import Reason, Summary
from .target import Source, Target, check_path

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|#[ \t]*include[^\n/]*(?:/(?![/*])[^\n/]*)*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'""",
    re.DOTALL,
)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)', re.MULTILINE)
LIBRARY = re.compile(r'#[ \t]*pragma[ \t]+comment[ \t]*\([ \t]*lib[ \t]*,[ \t]*"([^"\n]+)"')

# The forwarding header of such an include holds an error. It matters only if the compiler gets there.
AMBIGUOUS = "AMBIGUOUS"


@cache
def read_code(path: str) -> str:
    """Returns a source file with its comments blanked out, and its lines in place."""
    data = files.read_bytes(path)
    if not json.detect_encoding(data).startswith("utf-8"):
        raise InputError(Place(path, 1), "gcc and clang cannot read UTF-16; save the file as UTF-8")
    text = data.decode("utf-8-sig", "surrogateescape")
    return COMMENT_OR_LITERAL.sub(
        lambda found: re.sub(r"[^\n]", " ", found[0]) if found[0][0] == "/" else found[0], text
    )


@cache
def _includes(path: str) -> list[tuple[str, bool]]:
    return [(found[1] or found[2], bool(found[1])) for found in INCLUDE.finditer(read_code(path))]


@cache
def _libraries(path: str) -> list[str]:
    return LIBRARY.findall(read_code(path))


@cache
def _search(spelling: str, folders: tuple[str, ...]) -> str | None:
    found = (files.find(folder, spelling) for folder in folders)
    return next((path for path in found if path and os.path.isfile(path)), None)


@cache
def _search_as_linux(spelling: str, folders: tuple[str, ...]) -> str | None:
    paths = (os.path.join(folder, spelling) for folder in folders)
    return next((os.path.normpath(path) for path in paths if os.path.isfile(path)), None)


@dataclass
class _Use:
    """What one spelling means, wherever the compiler searches the include folders for it."""

    spellings: set[str]
    meanings: set[str | None]
    needs_forwarding: bool = False


def _follow(source: Source, reached: set[str]) -> dict[str, _Use]:
    uses: dict[str, _Use] = {}
    folders = source.settings.folders
    starts = [path for path in source.settings.forced_includes if os.path.isabs(path)] + [
        source.path
    ]
    pending: list[tuple[str, tuple[str, ...]]] = [(path, ()) for path in starts]
    seen = set(starts)
    while pending:
        path, includers = pending.pop()
        own = (os.path.dirname(path),)
        # Microsoft's compiler also looks in the folder of each file that led to this one.
        nearby = own + tuple(folder for folder in includers if folder != own[0])
        for spelling, is_quoted in _includes(path):
            found = _search(spelling, nearby + folders if is_quoted else folders)
            if found and found not in seen:
                seen.add(found)
                pending.append((found, nearby))
            if not (is_quoted and _search_as_linux(spelling, own)):
                plain = spelling.replace("\\", "/")
                use = uses.setdefault(plain, _Use(set(), set()))
                use.spellings.add(spelling)
                use.meanings.add(found)
                use.needs_forwarding |= (
                    found != _search_as_linux(spelling, folders)
                    if found
                    else spelling != plain.lower()
                )
    reached |= seen
    return uses


def _forwards(use: _Use, summary: Summary, place: Place) -> dict[str, str | None]:
    meaning = next(iter(use.meanings))
    if len(use.meanings) > 1:
        meaning = AMBIGUOUS
        summary.add(Reason.AMBIGUOUS, min(use.spellings))
    elif meaning:
        check_path(meaning, place)
    usable = (
        name
        for name in use.spellings
        if name.isprintable() and not re.search(r'^[\\/]|[;$"\[\]<>:]|[\\/]$', name)
    )
    return dict.fromkeys(usable, meaning)


def resolve(target: Target, summary: Summary) -> set[str]:
    """Fills in the forwarding headers and the libraries of pragmas. Returns the files it read."""
    reached: set[str] = set()
    by_source = [_follow(source, reached) for source in target.sources]
    merged: dict[str, _Use] = {}
    for uses in by_source:
        for name, use in uses.items():
            total = merged.setdefault(name, _Use(set(), set()))
            total.spellings |= use.spellings
            total.meanings |= use.meanings
            total.needs_forwarding |= use.needs_forwarding
    for name, total in merged.items():
        if total.needs_forwarding and len(total.meanings) == 1:
            target.forwards |= _forwards(total, summary, Place(target.project))
        elif total.needs_forwarding:
            for source, uses in zip(target.sources, by_source, strict=True):
                if name in uses and uses[name].needs_forwarding:
                    source.forwards |= _forwards(uses[name], summary, Place(source.path))
    for path in sorted(reached):
        target.libraries += _libraries(path)
    return reached
