"""Finds and reads files by the names that Windows would accept for them."""

import fnmatch
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from .errors import MAX_FILE_SIZE, InputError, Place


def fold(name: str) -> str:
    """Gives the form in which two names of one Windows file are equal."""
    return unicodedata.normalize("NFC", name).lower()


def is_windows_only(path: str) -> bool:
    """Tells a path on a drive or a share, or one that starts with a property that is not set."""
    return bool(re.match(r"\\|[A-Za-z]:", path))


def join(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path.replace("\\", "/")))


@cache
def entries(folder: str) -> dict[str, str]:
    """Maps each folded name in the folder to its spelling."""
    try:
        return {fold(name): name for name in sorted(os.listdir(folder), reverse=True)}
    except OSError:
        return {}


@cache
def _spell(path: str) -> str | None:
    if os.path.exists(path):
        return path
    folder, name = os.path.split(path)
    found = _spell(folder)
    spelling = found and entries(found).get(fold(name))
    return os.path.join(found, spelling) if found and spelling else None


def find(folder: str, path: str) -> str | None:
    """Returns the path as this file system spells it, or None if nothing has that name."""
    if (
        not path
        or is_windows_only(path)
        or len(path) > 4096
        or path.count("/") + path.count("\\") > 256
    ):
        return None
    return _spell(join(folder, path))


def _match(folder: str, parts: list[str]) -> Iterator[str]:
    if not parts:
        if os.path.isfile(folder):
            yield folder
        return
    if parts[0] == "**":
        yield from _match(folder, parts[1:] or ["*"])
    for name, spelling in sorted(entries(folder).items()):
        path = os.path.join(folder, spelling)
        if parts[0] == "**":
            if os.path.isdir(path) and not os.path.islink(path):
                yield from _match(path, parts)
        elif fnmatch.fnmatchcase(name, fold(parts[0]).replace("[", "[[]")):
            yield from _match(path, parts[1:])


def matches(folder: str, pattern: str) -> Iterator[str]:
    """Yields in a fixed order the files that a pattern with *, ? and ** names."""
    parts = re.split(r"[\\/]", pattern)
    fixed = next(i for i, part in enumerate(parts) if "*" in part or "?" in part)
    start = re.match(r"[^\\/]*[\\/]" * fixed, pattern)
    base = find(folder, start[0] or ".") if start else None
    # A property that is not set leaves a pattern that would search the whole machine.
    if base and base != "/":
        yield from _match(base, parts[fixed:])


def read_bytes(path: str, wanted_at: Place | None = None) -> bytes:
    if not os.path.isfile(path):
        raise InputError(wanted_at or Place(path), f"there is no file {path}")
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise InputError(Place(path), f"cannot be read: {error.strerror}") from error
    if len(data) > MAX_FILE_SIZE:
        raise InputError(Place(path), f"is larger than the limit of {MAX_FILE_SIZE >> 20} MiB")
    return data


def read_text(path: str) -> str:
    """Reads UTF-8 or UTF-16, with or without a BOM, and gives each line a plain end."""
    data = read_bytes(path)
    try:
        return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        place = Place(path, data.count(b"\n", 0, error.start) + 1)
        raise InputError(place, "is neither UTF-8 nor UTF-16; save it as UTF-8") from error
