"""Asks WEKA's J48, the oracle for `C45Classifier`. Needs Java and Debian's `weka` package.

python -m tests.coevolution.weka fixtures        rewrites weka_answers.json
python -m tests.coevolution.weka compare pmlb    counts agreement on datasets or groups of them
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from evofeat import C45Classifier
from evofeat.experiments.datasets import EMBEDDED, load_dataset, resolve_datasets
from evofeat.experiments.splits import split_rows

JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
ANSWERS = Path(__file__).with_name("weka_answers.json")
OPTIONS = {  # J48's, and the same as parameters
    "": {},
    "-U": {"confidence": None},
    "-C 0.05 -M 1": {"confidence": 0.05, "min_samples_leaf": 1},
    "-C 0.5 -M 7": {"confidence": 0.5, "min_samples_leaf": 7},
}


def generated(seed, rows, classes, values):
    """A noisy table. `values(normal)` shapes its five columns."""
    random = np.random.RandomState(seed)
    x = random.normal(size=(rows, 5))
    signal = x[:, 0] + x[:, 1] * x[:, 2] + random.normal(scale=0.7, size=rows)
    return values(x), np.argsort(np.argsort(signal)) * classes // rows


GENERATED = {
    "ties": lambda: generated(0, 400, 3, np.rint),
    "twins": lambda: generated(1, 300, 4, lambda x: np.c_[x, -x, x].round(1)),
    "near-the-gap": lambda: generated(2, 300, 2, lambda x: x * 1e-4),
    "huge": lambda: generated(3, 300, 3, lambda x: np.rint(x * 1e3) ** 5),
    "ten-classes": lambda: generated(4, 400, 10, lambda x: x.round(3)),
    "long": lambda: generated(5, 1500, 2, lambda x: x.round(2)),
}
CASES = [(name, 0, "") for name in [*EMBEDDED, *GENERATED]]
CASES += [("glass-uci", seed, "") for seed in (1, 2, 3)]
CASES += [(name, 0, options) for name in ("glass-uci", "ties") for options in list(OPTIONS)[1:]]


def split(name, seed):
    """Training inputs and labels, and test inputs, with the classes numbered."""
    X, y = GENERATED[name]() if name in GENERATED else load_dataset(name)
    X, y = np.asarray(X, dtype=float), np.unique(y, return_inverse=True)[1]
    train, test = split_rows(y, seed)
    return X[train], y[train], X[test]


def j48(X, y, unseen, options=""):
    """J48's printed tree and its predictions."""
    header = ["@relation table", *(f"@attribute x{j} numeric" for j in range(X.shape[1]))]
    header += [f"@attribute y {{{','.join(map(str, range(y.max() + 1)))}}}", "@data"]
    with tempfile.TemporaryDirectory() as folder:
        for file, rows, labels in (("train", X, y), ("test", unseen, "?")):
            text = pd.DataFrame(rows).assign(y=labels).to_csv(index=False, header=False)
            Path(folder, f"{file}.arff").write_text("\n".join([*header, text]))

        def ask(arguments):
            command = ["java", "-cp", JAR, "weka.classifiers.trees.J48", *arguments.split()]
            return subprocess.check_output(command, cwd=folder, text=True)

        report = ask(f"-t train.arff -no-cv -d model {options}")
        listing = ask("-l model -T test.arff -p 0")
    tree = report.split("-" * 18)[1].split("Number of Leaves")[0].strip().removeprefix(": ")
    lines = [line.split() for line in listing.splitlines() if "1:?" in line]
    return tree, [int(line[2].partition(":")[2]) for line in lines]


def write_fixtures():
    answers = {}
    for name, seed, options in CASES:
        tree, predictions = j48(*split(name, seed), options)
        answers[f"{name} {seed} {options}".strip()] = {
            "tree": tree.splitlines(),
            "predictions": "".join(map(str, predictions)),
        }
    ANSWERS.write_text(json.dumps(answers, indent=1) + "\n")


def compare(names):
    same = total = equal_trees = 0
    for name in names:
        X, y, unseen = split(name, 0)
        tree, predictions = j48(X, y, unseen)
        model = C45Classifier().fit(X, y)
        agreed = int((model.predict(unseen) == predictions).sum())
        leaves = tree.count("(")
        print(f"{name}: {agreed} of {len(unseen)}; {model.n_leaves_} leaves, J48 has {leaves}")
        same, total = same + agreed, total + len(unseen)
        equal_trees += leaves == model.n_leaves_
    print(f"{same:,} of {total:,} held-out predictions agree ({same / total:.3%})")
    print(f"{equal_trees} of {len(names)} trees have J48's number of leaves")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["fixtures", "compare"])
    parser.add_argument("datasets", nargs="*", default=["embedded"])
    arguments = parser.parse_args()
    if arguments.action == "fixtures":
        write_fixtures()
    else:
        compare(resolve_datasets(arguments.datasets))
