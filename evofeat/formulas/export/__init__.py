"""Formulas in other languages, one module for each."""
