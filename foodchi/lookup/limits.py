"""The most that one look-up may ask for."""

MAX_ROWS = 200
MAX_LIKES = 50
MAX_NAME_LENGTH = 200
