"""Reads a table from a file."""
