"""The benchmark of weir logs."""
