"""A new process's import, tiny fit and prediction: with no compiled kernels, then with them."""

import os
import subprocess
import sys
import tempfile

from benchmarks.measuring import print_header, print_row, seconds

SCRIPT = """
from evofeat import EvoFeatClassifier
X, y = [[i, i % 7] for i in range(60)], [0, 1, 2] * 20
EvoFeatClassifier(population_size=20, generations=1, random_state=0).fit(X, y).predict(X)
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:

        def start() -> None:
            variables = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", SCRIPT], env=variables, check=True)

        times = seconds(start), seconds(start, 5)
    print_header("first process ever, s", "a later process, s")
    print_row(*times)


if __name__ == "__main__":
    main()
