"""Text and figures that describe results."""
