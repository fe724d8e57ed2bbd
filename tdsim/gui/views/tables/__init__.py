"""The pictures of a table world."""
