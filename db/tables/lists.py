"""Tables of the lists stage."""
