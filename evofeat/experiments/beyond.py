"""Run the comparison of formulas on its twenty sets, and write data/results/formulas.csv."""

import argparse

from evofeat.experiments.store import write_table
from evofeat.experiments.studies.beyond import added_features

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m evofeat.experiments.beyond", description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="default: 0 1 2")
    parser.add_argument("--workers", type=int, default=-1, help="local processes; -1 for all cores")
    parser.add_argument("--store", default="output/store", help="folder of finished runs")
    options = parser.parse_args()
    runs = added_features.run_constructors(
        added_features.twenty_sets(), added_features.LABELS, **vars(options)
    )
    write_table(runs, added_features.RESULTS)
    print(runs.groupby("method")[["lr", "lightgbm", "cpu_seconds"]].mean().round(4).to_string())
