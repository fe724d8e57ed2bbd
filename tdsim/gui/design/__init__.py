"""The Design mode: drawing and editing a world."""
