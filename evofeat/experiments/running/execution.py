"""Run keyed jobs once each, here or on a Dask cluster, storing every result as it arrives."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from evofeat.experiments.store import Row, Store, read_runs


@dataclass(frozen=True)
class Job:
    """One run of any study.

    `key` is `keys.make_key` of everything that decides the result. `call()` returns a dict of JSON
    values or arrays; its entry "details", if any, is stored but left out of the row. `seconds` is
    a guess at the CPU time, for the estimate and the progress bar.
    """

    key: str
    call: Callable[[], Row]
    seconds: float = 1.0


def find_rows(
    jobs: Sequence[Job], store: str | Path, reuse: str | Path | None = None
) -> dict[str, Row]:
    """The rows of the finished jobs by key, from the compact table `reuse` and from the store."""
    wanted, folder = {job.key for job in jobs}, Store(store)
    rows: dict[str, Row] = {}
    if reuse is not None:
        table = read_runs(reuse)
        rows = {row["key"]: row for row in table[table["key"].isin(wanted)].to_dict("records")}
    for key in wanted & folder.keys():
        if (key not in rows or _failed(rows[key])) and (row := folder.row(key)):
            rows[key] = row
    return rows


def pending_jobs(jobs: Sequence[Job], rows: dict[str, Row], retry: bool = False) -> list[Job]:
    """The jobs without a row, once each; with `retry`, also those whose status is "failed"."""
    unique = {job.key: job for job in jobs}
    return [job for key, job in unique.items() if key not in rows or (retry and _failed(rows[key]))]


def run_jobs(
    jobs: Sequence[Job],
    *,
    store: str | Path,
    reuse: str | Path | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    fit: bool = True,
    retry: bool = False,
) -> list[Row]:
    """Run the unfinished jobs in order, and return the rows of all finished ones, in order.

    Jobs run in `workers` local processes, or on the Dask cluster whose address is `scheduler`.
    An exception in a job stops the study; what has finished is kept. `fit=False` runs nothing.
    """
    rows = find_rows(jobs, store, reuse)
    if fit and (pending := pending_jobs(jobs, rows, retry)):
        seconds = {job.key: job.seconds for job in pending}
        if (total := sum(seconds.values())) > 60:
            where = "a cluster" if scheduler else f"{effective_n_jobs(workers)} worker(s)"
            print(
                f"{len(pending):,} runs to do, {len(rows):,} stored: about "
                f"{tqdm.format_interval(total)} of CPU time at standard settings, over {where}.",
                file=sys.stderr,
            )
        if scheduler:
            results = _on_cluster(pending, Store(store), scheduler)
        else:
            results = _locally(pending, Store(store), workers, retry)
        # The bar advances by expected cost, so that the time remaining allows for the large sets.
        layout = "{percentage:3.0f}%|{bar:20}| {elapsed} so far, {remaining} to go{postfix}"
        with tqdm(total=total * (1 + 1e-9), bar_format=layout, smoothing=0, mininterval=5) as bar:
            for count, row in enumerate(results, 1):
                rows[row["key"]] = row
                bar.set_postfix_str(f"{count:,} of {len(pending):,} runs", refresh=False)
                bar.update(seconds[row["key"]])
    return [rows[job.key] for job in jobs if job.key in rows]


def _failed(row: Row) -> bool:
    return row.get("status") == "failed"


def _locally(jobs: list[Job], store: Store, workers: int, retry: bool) -> Iterator[Row]:
    """Pass over the runs that another study is working on, then come back and wait for them."""
    left = {job.key: job for job in jobs}
    for wait in (False, True):
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1)
        for row in parallel([delayed(_claim)(job, store, wait, retry) for job in left.values()]):
            if row is not None:
                del left[row["key"]]
                yield row


def _claim(job: Job, store: Store, wait: bool, retry: bool) -> Row | None:
    """Run and store a job under its lock. The worker writes, so a dying parent loses nothing."""
    from filelock import Timeout

    try:
        claim = store.lock(job.key).acquire(blocking=wait)
    except Timeout:
        return None
    with claim:
        row = store.row(job.key)
        if row is None or (retry and _failed(row)):
            row = store.write(job.key, job.call())
        return row


def _on_cluster(jobs: list[Job], store: Store, scheduler: str) -> Iterator[Row]:
    """Results are stored by this process, so the workers need no shared disk."""
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ImportError('A Dask cluster needs: pip install ".[cluster]"') from error

    with Client(scheduler, set_as_default=False) as client:
        if any(threads > 1 for threads in client.nthreads().values()):
            raise ValueError(
                "Start the Dask workers with --nthreads 1, and --nworkers for more cores: "
                "runs that share a process would share its CPU clock and random state."
            )
        futures = as_completed(
            [
                client.submit(_keyed, job, key=f"run-{job.key}", priority=-position)
                for position, job in enumerate(jobs)
            ],
            loop=client.loop,
        )
        for future in futures:
            row = store.write(*future.result())
            future.release()  # or the cluster would recompute it after losing its worker
            yield row


def _keyed(job: Job) -> tuple[str, Row]:
    return job.key, job.call()
