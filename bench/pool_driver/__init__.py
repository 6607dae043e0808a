"""The benchmark of weir pool."""
