"""Judges the health of the jobs, and reports it."""
