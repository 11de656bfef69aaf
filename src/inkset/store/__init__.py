"""Conversations on disk: one set of queries, on SQLite or PostgreSQL."""
