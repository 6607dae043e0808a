"""The benchmark of weir tune."""
