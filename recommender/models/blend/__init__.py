"""The parts of the hybrid model: evidence about users and items, and the weights that blend it."""
