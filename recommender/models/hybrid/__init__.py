"""The hybrid model: features of items, of users and of pairs, and a ranker that learns to weigh them."""
