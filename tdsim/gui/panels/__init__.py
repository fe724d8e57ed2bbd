"""Panels that several modes use."""
