"""The property functions that ndport knows. All are on strings and paths, and change nothing."""

import ntpath
import os
from collections.abc import Callable

from .. import files
from ..errors import MAX_VALUE_SIZE

Function = Callable[..., object]


def folder_of_file_above(start: str, name: str) -> str:
    folder = files.join("/", start)
    while not files.find(folder, name):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    return folder


def _with_slash(path: str) -> str:
    return path if not path or path.endswith(("/", "\\")) else path + "/"


def _combine(*parts: str) -> str:
    return os.path.join(*(part.replace("\\", "/") for part in parts))


def _replace(text: str, old: str, new: str) -> str:
    if not old or text.count(old) * len(new) > MAX_VALUE_SIZE:
        raise ValueError
    return text.replace(old, new)


def static_functions(project_folder: str, this_folder: str) -> dict[str, Function]:
    def full_path(*parts: str) -> str:
        path = _combine(*parts)
        if files.is_windows_only(parts[0]):
            return path
        return files.join(project_folder, path) + ("/" if path.endswith("/") else "")

    def folder_above(start: str, name: str) -> str:
        return folder_of_file_above(full_path(start), name)

    def file_above(name: str, start: str = this_folder) -> str:
        folder = folder_above(start, name)
        return folder and os.path.join(folder, name)

    return {
        "msbuild::ensuretrailingslash": _with_slash,
        "msbuild::getdirectorynameoffileabove": folder_above,
        "msbuild::getpathoffileabove": file_above,
        "msbuild::normalizedirectory": lambda *parts: _with_slash(full_path(*parts)),
        "msbuild::normalizepath": full_path,
        "msbuild::valueordefault": lambda value, default: value or default,
        "system.io.directory::exists": lambda path: bool(files.find(project_folder, path)),
        "system.io.file::exists": lambda path: bool(files.find(project_folder, path)),
        "system.io.path::combine": _combine,
        "system.io.path::getdirectoryname": ntpath.dirname,
        "system.io.path::getextension": lambda path: ntpath.splitext(path)[1],
        "system.io.path::getfilename": ntpath.basename,
        "system.io.path::getfilenamewithoutextension": lambda path: ntpath.splitext(
            ntpath.basename(path)
        )[0],
        "system.io.path::getfullpath": full_path,
        "system.string::concat": lambda *parts: "".join(parts),
        "system.string::copy": str,
        "system.string::isnullorempty": lambda text: not text,
        "system.string::isnullorwhitespace": lambda text: not text.strip(),
    }


def _trimmed(characters: tuple[str, ...]) -> str | None:
    # The folders that ndport itself gives end in a slash, where MSBuild's end in a backslash.
    return "".join(characters).replace("\\", "\\/") or None


METHODS: dict[str, Function] = {
    "contains": lambda text, part: part in text,
    "endswith": str.endswith,
    "equals": lambda text, other: text == other,
    "indexof": lambda text, part: text.find(part),
    "length": len,
    "replace": _replace,
    "startswith": str.startswith,
    "substring": lambda text, start, size=MAX_VALUE_SIZE: text[int(start) :][: int(size)],
    "tolower": str.lower,
    "tolowerinvariant": str.lower,
    "toupper": str.upper,
    "toupperinvariant": str.upper,
    "trim": lambda text, *characters: text.strip(_trimmed(characters)),
    "trimend": lambda text, *characters: text.rstrip(_trimmed(characters)),
    "trimstart": lambda text, *characters: text.lstrip(_trimmed(characters)),
}
