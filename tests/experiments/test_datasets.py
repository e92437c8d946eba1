import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest

from evofeat.experiments import datasets
from evofeat.experiments.datasets import DatasetError, load_dataset, manifest, resolve_datasets

FILE = gzip.compress(b"a\tb\ttarget\n1\t2\t0\n3\t\t1\n5\t6\t1\n", mtime=0)


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """A loopback server in place of both suites' addresses, and an empty data folder."""
    state = SimpleNamespace(body=FILE, status=200, second=200, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            self.send_response(state.second if "second" in self.path else state.status)
            self.send_header("Content-Length", str(len(FILE)))
            self.end_headers()
            self.wfile.write(state.body)

        def log_message(self, *arguments):
            pass

    state.server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=state.server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{state.server.server_port}/"
    table = datasets.downloads().assign(sha256=hashlib.sha256(FILE).hexdigest())
    monkeypatch.setattr(
        datasets, "ADDRESSES", {"pmlb": [address, f"{address}second/"], "digen": [address]}
    )
    monkeypatch.setattr(datasets, "downloads", lambda: table)
    monkeypatch.setenv("EVOFEAT_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield state
    state.server.shutdown()
    state.server.server_close()


def test_groups_have_the_papers_sizes():
    groups = ["pmlb", "pmlb-small", "digen"]
    assert [len(resolve_datasets([group])) for group in groups] == [119, 89, 40]
    assert sorted(resolve_datasets(["develop", "confirm"])) == sorted(manifest().index)
    assert manifest().groupby("source")["half"].nunique().max() == 1
    assert resolve_datasets(["sonar", "pmlb"]).count("sonar") == 1


def test_a_misspelt_dataset_is_named():
    with pytest.raises(ValueError, match=r"'sonnar'.*Did you mean 'sonar'"):
        resolve_datasets(["pmlb", "sonnar"])


def test_embedded_sets_need_no_download_and_keep_their_hashes(upstream):
    names = resolve_datasets(["embedded"])
    assert not set(names) & set(manifest().index)
    hashes = [datasets.data_hash(name)[:8] for name in names]
    assert hashes == ["aa5ad371", "546a846b", "7dd8e4f7", "956c7611", "47a906a2"]
    X, y = load_dataset("glass-uci")
    assert X.shape == (214, 9)
    assert y.value_counts().tolist() == [76, 70, 29, 17, 13, 9]
    assert not upstream.asked


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("parity5+5", "/parity5%2B5/parity5%2B5.tsv.gz"),
        ("digen8_4426", "/digen8_4426/digen8_4426.tsv"),
    ],
)
def test_a_set_is_downloaded_once(upstream, name, path):
    for _ in range(2):
        X, y = load_dataset(name)
        assert (X.iloc[-1].tolist(), y.iloc[-1]) == ([5, 6], 1)
    assert upstream.asked == [path]


def test_pmlb_reads_the_checked_file_and_drops_incomplete_rows(upstream, monkeypatch):
    monkeypatch.setattr("pmlb.pmlb.get_dataset_url", lambda *_: pytest.fail("went online"))
    X, y = load_dataset("sonar")
    pd.testing.assert_frame_equal(X, pd.DataFrame({"a": [1, 5], "b": [2.0, 6.0]}))
    assert y.tolist() == [0, 1]


def test_the_second_address_is_tried_when_the_first_refuses(upstream):
    upstream.status = 403
    assert datasets.fetch("sonar").read_bytes() == FILE
    assert upstream.asked == ["/sonar/sonar.tsv.gz", "/second/sonar/sonar.tsv.gz"]


@pytest.mark.parametrize("fault", ["truncated", "wrong hash", "not found", "no server"])
def test_a_bad_download_names_the_remedy_and_caches_nothing(upstream, tmp_path, fault):
    upstream.body = {"truncated": FILE[:20], "wrong hash": FILE[::-1]}.get(fault, FILE)
    upstream.status = upstream.second = 404 if fault == "not found" else 200
    if fault == "no server":
        upstream.server.shutdown()
        upstream.server.server_close()
    with pytest.raises(DatasetError, match=r"(?s)'sonar'.*EVOFEAT_DATA"):
        load_dataset("sonar")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_different_file_is_refused_and_left_alone(upstream):
    path = datasets.fetch("sonar")
    path.write_bytes(b"edited")
    with pytest.raises(DatasetError, match="not the pinned version of dataset 'sonar'"):
        load_dataset("sonar")
    assert path.read_bytes() == b"edited"
