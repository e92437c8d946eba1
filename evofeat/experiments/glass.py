"""Run the full GLASS study, on twenty splits and on one, and write data/results/glass.csv."""

import argparse

from evofeat.experiments.store import write_table
from evofeat.experiments.studies.glass.searches import FIXED_SPLIT, INDEX, RESULTS, run_searches

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m evofeat.experiments.glass", description=__doc__)
    parser.add_argument("--workers", type=int, default=-1, help="local processes; -1 for all cores")
    parser.add_argument("--store", default="output/store", help="folder of finished runs")
    options = parser.parse_args()
    for split in (None, FIXED_SPLIT):
        runs = run_searches(split=split, **vars(options))
        write_table(runs, RESULTS, INDEX)
        print(runs.groupby("method")[["evaluations", "cpu_seconds"]].sum().round().to_string())
