"""How a run is split, scored, keyed and executed."""
