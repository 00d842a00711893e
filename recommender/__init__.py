"""Trains, compares and publishes recommenders."""
