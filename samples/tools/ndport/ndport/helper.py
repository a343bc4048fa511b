"""Replaces a project's copy of Microsoft's helper library, where ours can take its place."""

import os
import re

from .errors import InputError, Place
from .includes import read_code
from .summary import Reason, Summary
from .target import Target

MAIN_FILES = ("ndfrmwrk", "ndsupport", "ndutil", "ndhelper")
OTHER_FILES = ("ndaddr", "ndprov")
PRECOMPILED_FILES = ("precomp", "stdafx", "pch")

# These are the functions of <ndsupport.h>.
OURS = {
    "NdCheckAddress": "sockaddr*, SIZE_T",
    "NdCleanup": "",
    "NdFlushProviders": "",
    "NdOpenAdapter": "REFIID, sockaddr*, SIZE_T, void**",
    "NdOpenV1Adapter": "sockaddr*, SIZE_T, INDAdapter**",
    "NdQueryAddressList": "DWORD, SOCKET_ADDRESS_LIST*, SIZE_T*",
    "NdResolveAddress": "sockaddr*, SIZE_T, sockaddr*, SIZE_T*",
    "NdStartup": "",
}
SYNONYMS = {
    "LPSOCKADDR": "sockaddr*",
    "LPSOCKET_ADDRESS_LIST": "SOCKET_ADDRESS_LIST*",
    "LPVOID": "void*",
    "PSIZE_T": "SIZE_T*",
    "PSOCKADDR": "sockaddr*",
    "PSOCKET_ADDRESS_LIST": "SOCKET_ADDRESS_LIST*",
    "PVOID": "void*",
    "SOCKADDR": "sockaddr",
    "ULONG": "DWORD",
    "VOID": "void",
    "size_t": "SIZE_T",
}
FUNCTION = re.compile(
    r"(?<!static )\b(?:HRESULT|VOID|void)\s+(?:\w+\s+){0,2}(Nd[A-Z]\w+)\s*\(([^;{}]*)\)\s*([;{])"
)
NOISE = re.compile(r"\b(?:_\w+|IN|OUT|OPTIONAL|const|CONST|struct)\b")


def _parameter_types(text: str) -> str:
    while (flatter := re.sub(r"\([^()]*\)", "", text)) != text:
        text = flatter
    types = []
    for parameter in NOISE.sub("", text).split(","):
        if words := re.findall(r"\w+", parameter):
            types.append(SYNONYMS.get(words[0], words[0]) + "*" * parameter.count("*"))
    return "" if types == ["void"] else ", ".join(types)


def signatures(path: str, ending: str) -> dict[str, tuple[str, Place]]:
    """Gives the Nd functions that a file defines, if `ending` is "{", or declares, if it is ";"."""
    code = read_code(path)
    return {
        found[1]: (_parameter_types(found[2]), Place(path, code.count("\n", 0, found.start(1)) + 1))
        for found in FUNCTION.finditer(code)
        if found[3] == ending
    }


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0].lower()


def replace(target: Target, summary: Summary) -> bool:
    """Drops the helper's sources from the target. Returns whether it has a copy that must stay."""
    for main in [source.path for source in target.sources if _stem(source.path) in MAIN_FILES]:
        defined = signatures(main, "{")
        if "NdStartup" not in defined:
            continue
        differing = [
            f"{name}({types})" for name, (types, _) in defined.items() if OURS.get(name) != types
        ]
        for function in differing:
            summary.add(Reason.HELPER_KEPT, function)
        if differing:
            return True
        beside = [
            source
            for source in target.sources
            if os.path.dirname(source.path) == os.path.dirname(main)
        ]
        dropped = [
            source for source in beside if source.path == main or _stem(source.path) in OTHER_FILES
        ]
        if all(
            source in dropped or _stem(source.path) in PRECOMPILED_FILES
            for source in target.sources
        ):
            dropped = target.sources
        for source in dropped:
            summary.add(Reason.HELPER, os.path.basename(source.path))
        target.sources = [source for source in target.sources if source not in dropped]
    return False


def check_headers(paths: set[str]) -> None:
    """Refuses a header whose calls would link with our functions, and then crash."""
    for path in sorted(path for path in paths if os.path.basename(path).lower() == "ndsupport.h"):
        for name, (types, place) in signatures(path, ";").items():
            if OURS.get(name, types) != types:
                cause = f"{name} takes ({types}) here, and ({OURS[name]}) in libnetdirect"
                raise InputError(
                    place, f"{cause}; add the source of that helper library to the solution"
                )
