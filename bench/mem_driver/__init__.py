"""The benchmark of weir mem."""
