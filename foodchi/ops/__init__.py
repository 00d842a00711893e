"""Runs foodchi unattended: schedule, alerts, status and care of the data."""
