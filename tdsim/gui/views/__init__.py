"""Pictures of a world or a run. They are given a scene, and never edit it."""
