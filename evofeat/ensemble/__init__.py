"""EvoFeat: an ensemble of simple learners, each on its own evolved features."""
