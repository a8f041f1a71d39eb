"""gpu_predict, against the same sum written in SQL. At --scale=1 there are 10M rows of 50 terms."""

import math
from dataclasses import dataclass

import numpy as np

from checksums import MISMATCH
from data.counter_rng import generate_random_below
from data.record_tables import BatchedTable
from timing import time_call, time_query

COEFFICIENTS = {f"x{term}": term / 8 for term in range(1, 51)}


@dataclass(frozen=True)
class SampleTable(BatchedTable):
    columns = ", ".join(["id bigint", *(f"{term} float8" for term in COEFFICIENTS)])

    @property
    def name(self):
        return f"samples_{self.row_count}"

    def generate_rows(self, batch):
        ids = self.list_ids(batch)
        return [
            ids,
            *(generate_random_below(1000, ids, s) / np.float64(1000) for s in range(len(COEFFICIENTS))),
        ]


def list_tables(options):
    return [SampleTable(int(10e6 * options.scale))]


def run_suite(harness):
    (table,) = list_tables(harness.options)
    harness.prepare_tables([table])
    rows = ", ".join(map(str, COEFFICIENTS.items()))
    call = f"gpu_predict('{table.name}', $$SELECT * FROM (VALUES {rows}) m(term, coefficient)$$)"
    total = " + ".join(f"{value}::float8 * {term}" for term, value in COEFFICIENTS.items())
    queries = [
        f"SELECT max(id), sum(prediction) FROM {call}",
        f"SELECT max(id), sum({total}) FROM {table.name}",
    ]
    for device in harness.select_devices("auto"):
        labels = {"suite": "prediction", "case": "tall", "function": "predict", "implementation": device}
        with (
            harness.report.catch_errors(labels),
            time_call(harness, device, queries[0]) as (session, metrics),
        ):
            sql_ms = time_query(session, harness.options.repeats, queries[1])
            is_equal = math.isclose(*(session.fetch_row(query)["sum"] for query in queries))
            harness.report.add_measurement(
                labels,
                **metrics,
                sql_ms=sql_ms,
                ratio=metrics["query_ms"] / sql_ms,
                check="ok" if is_equal else MISMATCH,
            )
