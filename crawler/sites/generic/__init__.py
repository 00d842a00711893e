"""Any site with schema.org recipes, known only by its address."""
