"""Stores a project so that a failure leaves none of it, and no edit is lost unasked."""

import os
import shutil
import tempfile

from .errors import InputError, Place

SUMMARY = "ndport.txt"


def _holds_other_text(path: str, text: str) -> bool:
    if not os.path.lexists(path):
        return False
    with open(path, "rb") as file:
        return file.read() != os.fsencode(text)


def store(folder: str, texts: dict[str, str], force: bool) -> None:
    is_in_use = os.path.isdir(folder) and bool(os.listdir(folder))
    if is_in_use and not os.path.isfile(os.path.join(folder, SUMMARY)):
        raise InputError(
            Place(folder), "this folder holds files that ndport did not write; name a new one"
        )
    for name, text in sorted(texts.items()):
        if not force and _holds_other_text(os.path.join(folder, name), text):
            raise InputError(
                Place(os.path.join(folder, name)), "this file would change; --force replaces it"
            )

    exists = os.path.isdir(folder)
    os.makedirs(os.path.dirname(folder), exist_ok=True)
    staging = tempfile.mkdtemp(prefix=".ndport-", dir=folder if exists else os.path.dirname(folder))
    try:
        staged = os.path.join(staging, "project")
        for name, text in texts.items():
            os.makedirs(os.path.dirname(os.path.join(staged, name)), exist_ok=True)
            with open(os.path.join(staged, name), "wb") as file:
                file.write(os.fsencode(text))
        if not exists:
            os.rename(staged, folder)
            return
        for name in texts:
            os.makedirs(os.path.dirname(os.path.join(folder, name)), exist_ok=True)
            os.replace(os.path.join(staged, name), os.path.join(folder, name))
    finally:
        shutil.rmtree(staging)
