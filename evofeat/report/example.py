"""The made-up table that notebook 05 works on until it is given a file."""

import numpy as np
import pandas as pd
from scipy.special import expit


def example_table(rows: int = 600, seed: int = 0, numeric: bool = False) -> pd.DataFrame:
    """Inspections of pumps. The last column is the target, and the one before it a leak.

    A pump fails, or with `numeric` wears, by its power (torque × speed) and by how much it warms
    the water (outlet − inlet). Neither cause is a column.
    """
    rng = np.random.default_rng(seed)
    speed = rng.uniform(600, 3000, rows)
    torque = rng.lognormal(0, 0.3, rows) * 70_000 / speed
    inlet = rng.normal(30, 8, rows)
    outlet = inlet + rng.normal(10, 2, rows)
    seal = rng.choice(["rubber", "ceramic", "None"], rows, p=[0.5, 0.35, 0.15])
    strain = 1e-4 * torque * speed + 0.6 * (outlet - inlet) + 2 * (seal == "None")
    table = pd.DataFrame(
        {
            "pump": [f"P-{number:04}" for number in range(rows)],
            "installed": pd.Timestamp("2018") + pd.to_timedelta(rng.integers(2000, size=rows), "D"),
            "seal": seal,
            "outdoors": rng.random(rows) < 0.4,
            "speed": speed.round(),
            "torque": torque.round(1),
            "inlet": inlet.round(1),
            "outlet": outlet.round(1),
            "vibration": np.where(rng.random(rows) < 0.1, np.nan, rng.gamma(4, 1, rows).round(2)),
        }
    )
    if numeric:
        wear = strain + rng.normal(0, 1, rows)
        return table.assign(repair_cost=(8 * wear**2).round(2), wear=wear.round(1))
    failed = rng.random(rows) < expit(strain - 14.5)
    cost = np.where(failed, rng.gamma(3, 400, rows).round(2), np.nan)
    return table.assign(repair_cost=cost, outcome=np.where(failed, "worn", "fine"))
