"""What `etl` understood of each recipe's ingredients."""
