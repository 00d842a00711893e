"""Runs jobs, once or on a schedule."""
