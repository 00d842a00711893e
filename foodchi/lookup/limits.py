"""The most that one look-up may ask for."""

MOST_ROWS = 200
MOST_LIKES = 50
MOST_EXCLUSIONS = 20
LONGEST_NAME = 200
