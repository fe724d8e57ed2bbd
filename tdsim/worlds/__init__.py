"""Worlds: immutable descriptions of a problem, each compiling to one flat MDP of arrays."""
