"""Converts Visual Studio solutions to CMake, and finds code that is wrong on Linux."""
