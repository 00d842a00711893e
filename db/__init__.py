"""The database: the only thing that the stages share. All dialect-specific code lives here."""
