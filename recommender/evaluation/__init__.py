"""Splits, metrics and model selection."""
