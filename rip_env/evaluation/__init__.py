"""How good a controller is: trajectories, trials, reports and comparisons."""
