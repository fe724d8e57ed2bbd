"""Dialogs that several modes use."""
