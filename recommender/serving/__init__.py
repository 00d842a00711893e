"""Makes lists from the model that is stored in the database."""
