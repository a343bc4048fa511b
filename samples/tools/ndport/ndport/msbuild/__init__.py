"""Reads solutions and evaluates projects as MSBuild does, and runs nothing from them."""
