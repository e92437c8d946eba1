"""The EvoFeat paper's three experiments (notebooks 01 to 03), and our checks of them."""
