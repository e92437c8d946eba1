"""Evolve readable features for tabular classification."""
