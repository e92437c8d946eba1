"""Writes a model as one SQL query, through sqlglot."""
