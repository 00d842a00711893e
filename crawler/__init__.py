"""Reads recipe sites into the database."""
