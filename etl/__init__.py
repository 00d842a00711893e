"""Loads files, maps titles to dishes and counts them."""
