"""Imports stars and recipes from files: every row is checked first, then all are merged at once."""
