"""The stars and recipes that models learn from."""
