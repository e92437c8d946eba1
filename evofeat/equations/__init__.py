"""One short equation as the whole model."""
