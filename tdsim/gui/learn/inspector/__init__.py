"""The tabs that explain a step, a cell and a run."""
