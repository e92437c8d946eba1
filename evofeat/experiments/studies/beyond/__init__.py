"""The study of our defaults (notebook 06): accuracy, probabilities and formulas."""
