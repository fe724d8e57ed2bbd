"""Pictures, animations, CSV and recipes, to hand in."""
