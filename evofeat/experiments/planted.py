"""Search for the planted formulas, and write data/results/planted.csv."""

import argparse

from evofeat.experiments.store import write_table
from evofeat.experiments.studies.equations import recovery

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m evofeat.experiments.planted", description=__doc__)
    parser.add_argument("--names", nargs="+", default=["develop", "confirm"], help="default: both")
    parser.add_argument("--methods", nargs="+", default=recovery.LABELS, choices=recovery.LABELS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="default: 0 1 2")
    parser.add_argument("--workers", type=int, default=-1, help="local processes; -1 for all cores")
    parser.add_argument("--store", default="output/store", help="folder of finished runs")
    runs = recovery.run_recovery(**vars(parser.parse_args()))
    write_table(runs, recovery.RESULTS, recovery.RUN)
    print(recovery.recovery_table(runs).to_string())
