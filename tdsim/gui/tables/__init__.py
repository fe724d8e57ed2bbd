"""The views of a table world."""
