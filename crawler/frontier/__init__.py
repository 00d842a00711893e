"""The queue of pages, kept in SQL and shared by every worker of every machine."""
