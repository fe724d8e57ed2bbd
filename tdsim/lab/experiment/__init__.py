"""An experiment, and the plan of its comparison."""
