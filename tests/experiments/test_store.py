import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from evofeat.experiments.store import Store, StoreError, read_runs, write_table


def runs(*rows):
    return pd.DataFrame(rows, columns=["dataset", "method", "seed", "balanced_accuracy", "key"])


def test_format_1_still_opens(tmp_path):
    text = '{"format": 1, "row": {"score": 0.5, "key": "ab"}}\n{"predicted": [0, 1]}\n'
    (tmp_path / "ab.jsonl").write_text(text)
    assert Store(tmp_path).row("ab") == {"score": 0.5, "key": "ab"}
    assert Store(tmp_path).details("ab") == {"predicted": [0, 1]}


def test_format_2_stays_as_it_is(tmp_path):
    Store(tmp_path).write("ab", {"score": 0.5, "details": {"predicted": np.arange(2)}})
    text = '{"format": 2, "row": {"score": 0.5, "key": "ab"}}\n{"predicted": [0, 1]}\n'
    assert (tmp_path / "ab.jsonl").read_text() == text
    assert Store(tmp_path).row("ab") == {"score": 0.5, "key": "ab"}
    assert Store(tmp_path).details("ab") == {"predicted": [0, 1]}
    assert Store(tmp_path).row("cd") is None


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format": 3}', "newer release"), ('{"form', "damaged"), ("", "damaged")]
)
def test_an_unreadable_run_is_named(tmp_path, text, cause):
    (tmp_path / "ab.jsonl").write_text(text)
    with pytest.raises(StoreError, match=rf"ab\.jsonl.*{cause}"):
        Store(tmp_path).row("ab")


def test_the_table_is_merged_sorted_and_keeps_keys_as_text(tmp_path):
    path = tmp_path / "results" / "runs.csv"
    write_table(runs(("b", "m", 10, 0.1, "0012"), ("b", "m", 2, 0.2, "1e50")), path)
    write_table(runs(("b", "m", 2, 0.3, "0007"), ("NA", "m", 0, 0.4, "9999")), path)
    expected = runs(
        ("NA", "m", 0, 0.4, "9999"), ("b", "m", 2, 0.3, "0007"), ("b", "m", 10, 0.1, "0012")
    )
    pd.testing.assert_frame_equal(read_runs(path), expected)
    assert os.listdir(path.parent) == ["runs.csv"]


def test_a_failure_replaces_an_outdated_score_but_not_its_own(tmp_path):
    path = tmp_path / "runs.csv"
    scored = runs(("a", "m", 0, 0.1, "same"), ("b", "m", 0, 0.2, "old")).assign(status="ok")
    failed = runs(("a", "m", 0, None, "same"), ("b", "m", 0, None, "new")).assign(status="failed")
    write_table(scored, path)
    write_table(failed, path)
    assert read_runs(path)[["key", "status"]].to_numpy().tolist() == [
        ["same", "ok"],
        ["new", "failed"],
    ]
    write_table(failed.assign(status="ok", balanced_accuracy=0.3), path)
    assert read_runs(path)["status"].tolist() == ["ok", "ok"]


def test_two_versions_of_one_run_are_refused(tmp_path):
    with pytest.raises(ValueError, match="Several different runs"):
        write_table(runs(("a", "m", 0, 0.1, "x"), ("a", "m", 0, 0.2, "y")), tmp_path / "runs.csv")


def test_a_failed_write_leaves_the_old_table(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    write_table(runs(("a", "m", 0, 0.1, "x")), tmp_path / "runs.csv")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        write_table(runs(("b", "m", 0, 0.1, "y")), tmp_path / "runs.csv")
    assert read_runs(tmp_path / "runs.csv")["key"].tolist() == ["x"]
    assert os.listdir(tmp_path) == ["runs.csv"]


def test_simultaneous_merges_lose_no_row(tmp_path):
    path = tmp_path / "runs.csv"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: write_table(runs(("a", "m", n, 0.5, f"k{n}")), path), range(12)))
    assert read_runs(path)["seed"].tolist() == list(range(12))
