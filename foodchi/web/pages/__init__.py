"""The pages. Each module fills the templates of the same names."""
