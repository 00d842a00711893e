"""The one way in to foodchi's jobs and look-ups, for the commands, the web page and Python programs.

Each module holds one group of them. Its functions print nothing, return plain dataclasses, and read None
as "not given". Only `client` and `frames`, which are behind `foodchi.connect`, deal in DataFrames.
"""
