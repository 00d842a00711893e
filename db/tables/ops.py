"""Tables of the ops stage."""
