"""Finds code that compiles on Linux and does something else than on Windows."""
