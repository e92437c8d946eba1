"""The base learners of EvoFeat, and the selection of an ensemble of them."""
