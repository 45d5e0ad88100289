"""Studies of the simulator itself, which are no grids of runs. One module per kind."""
