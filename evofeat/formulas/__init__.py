"""Formulas: as trees in the search, as expressions for people, and as exports."""
