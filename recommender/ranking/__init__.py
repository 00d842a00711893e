"""Turns a model's scores into top-N lists."""
