"""Measures one graph function on one input: the reference implementations, then each device."""

from checksums import compute_array_checksum, compute_checksum
from graph_functions import GRAPH_FUNCTIONS
from processes import run_in_child
from references import list_graph_references, pgrouting, solve_graph
from timing import make_series_query, time_call, time_query


class GraphBenchmark:
    """The measurements of a case. `standard_metrics` are the standard table's, by function and device."""

    def __init__(self, harness, suite, case, standard_metrics=None):
        self.harness, self.suite, self.case = harness, suite, case
        self.standard_metrics = standard_metrics or {}
        self.repeat_count = harness.options.repeats
        self.baselines = {}

    def measure_function(self, function, devices, references=None):
        """Returns the metrics of each device that returned a result."""
        self.function, self.signature = function, GRAPH_FUNCTIONS[function]
        self.types = self.signature.get_column_types(self.case.table.key_type)
        self._prepare_input()
        for reference in list_graph_references(function) if references is None else references:
            if self._should_run_reference(reference):
                self._record_measurement(
                    reference, self._measure_pgrouting if reference == "pgrouting" else self._measure_library
                )
        if self.harness.has_gpu and "cpu" not in devices and self._should_run_reference("cpu"):
            self._record_measurement("cpu", self._verify_device)
        measured = {device: self._record_measurement(device, self._measure_product) for device in devices}
        return {device: metrics for device, metrics in measured.items() if metrics}

    def _should_run_reference(self, reference):
        return self.harness.should_run_reference(reference, self.case.table.slot_count)

    def _prepare_input(self):
        self.harness.prepare_tables([self.case.table], self.case.default_parallel)
        if self.case.view:
            with self._open_session() as session:
                session.run_sql(f"CREATE OR REPLACE VIEW selection AS {self.case.query}")

    def _record_measurement(self, implementation, method):
        labels = {
            "suite": self.suite,
            "case": self.case.name,
            "function": self.function,
            "implementation": implementation,
        }
        with self.harness.report.catch_errors(labels):
            metrics = method(implementation) | {"input": self.case.input_name, "graph": self.case.graph_name}
            if metrics["checksum"]:
                metrics["check"] = self.harness.checksum_registry.verify_checksum(labels | metrics)
            self.harness.report.add_measurement(labels, **metrics)
            return metrics
        self._prepare_input()
        return None

    def _measure_product(self, device):
        call = self.case.format_call(self.function)
        query, cleanup = (
            f"SELECT {self.signature.format_aggregates(self.case.table.key_type)} FROM {call}",
            None,
        )
        if self.case.stores_result:
            query, cleanup = f"CREATE TABLE stored AS SELECT * FROM {call}", "DROP TABLE stored"
        with time_call(self.harness, device, query, cleanup, self.case.default_parallel) as (
            session,
            metrics,
        ):
            sums = compute_checksum(session, call, self.types, self.signature.identity)
            baseline_ms = self._measure_baseline(session, sums["rows"])
        elapsed = metrics["query_ms"]
        head = {"query_ms": elapsed, "baseline_ms": baseline_ms, "ratio": elapsed / baseline_ms}
        if standard_metrics := self.standard_metrics.get(self.function, {}).get(device):
            head["ratio_to_standard"] = elapsed / standard_metrics["query_ms"]
        return head | metrics | {"rows_returned": sums["rows"], "checksum": sums}

    def _measure_baseline(self, session, rows):
        read = f"SELECT count(*) FROM {self.case.table.name}"
        if self.case.where:
            read = f"SELECT max(source), max(target) FROM ({self.case.query}) q"
        emit = (make_series_query(rows), None)
        if self.case.stores_result:
            store = f"SELECT n, n AS a, n AS b FROM (SELECT generate_series(1::bigint, {rows}) n) s"
            emit = (f"CREATE TABLE stored AS {store}", "DROP TABLE stored")
        terms = [(read, None), emit]
        for term in terms:
            if term not in self.baselines:
                self.baselines[term] = time_query(session, self.repeat_count, *term)
        return sum(self.baselines[term] for term in terms)

    def _verify_device(self, device):
        with self._open_session(device) as session:
            sums = compute_checksum(
                session, self.case.format_call(self.function), self.types, self.signature.identity
            )
            phases = session.fetch_row("SELECT read_ms, build_ms, compute_ms FROM gpugraph_last_run()")
        return phases | {"checksum": sums}

    def _measure_pgrouting(self, _):
        with self._open_session() as session:
            return pgrouting.measure_components(session, self.function, self.case.table.name)

    def _measure_library(self, reference):
        job = (reference, self.function, self.case.table, self.case.start)
        elapsed, result = run_in_child(self.harness.options.timeout, solve_graph, *job)
        with self._open_session() as session:
            sums = result and compute_array_checksum(session, result, self.types, self.signature.identity)
        return {"query_ms": elapsed, "checksum": sums}

    def _open_session(self, device="auto"):
        return self.harness.open_session(device, self.case.default_parallel)
