"""Read-only queries that the commands, the API and the pages share."""
