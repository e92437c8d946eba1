"""Run the full GLASS study, and write data/results/glass.csv."""

import argparse
import time

from evofeat.experiments.glass.study import INDEX, RESULTS, run_study
from evofeat.experiments.store import write_table

parser = argparse.ArgumentParser("python -m evofeat.experiments.glass", description=__doc__)
parser.add_argument("--workers", type=int, default=-1, help="local processes; -1 uses every core")
parser.add_argument("--store", default="output/store", help="folder of finished runs")
options = parser.parse_args()

start = time.perf_counter()
runs = run_study(store=options.store, workers=options.workers)
write_table(runs, RESULTS, INDEX)
print(
    f"{len(runs)} runs with {runs['evaluations'].sum():,.0f} evaluations: "
    f"{runs['cpu_seconds'].sum():.0f} s of CPU time, {time.perf_counter() - start:.0f} s elapsed"
)
