"""The study of the defaults: accuracy, probabilities and formulas, beside the paper and peers."""
