"""How a run is fitted, scored and executed."""
