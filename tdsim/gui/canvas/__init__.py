"""The picture of a grid: its layers, the view that holds them, and the tool that edits it."""
