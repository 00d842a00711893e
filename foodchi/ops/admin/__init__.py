"""Exports, backups and the erasure of data."""
