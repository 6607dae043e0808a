"""Runs the benchmark's programs on each contender and reports the ratios."""
