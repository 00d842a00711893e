"""Similar dishes and recipes, and the map of dishes."""
