"""State that all suites share: options, tables, connections and the report."""

from checksums import ChecksumRegistry
from report import Report
from session import Session
from table_cache import TableCache

# Without --references, reference implementations run only on inputs of at most this many rows or matrix entries.
MAX_DEFAULT_REFERENCE_SIZE = 5_000_000


class Harness:
    def __init__(self, options, dsn):
        self.options = options
        self.dsn = dsn
        self.table_cache = TableCache(dsn)
        self.checksum_registry = ChecksumRegistry(options.expected)
        with self.open_session() as session:
            usable = session.fetch_rows("SELECT name FROM gpugraph_devices() WHERE usable")
            context = session.fetch_row("SELECT current_setting('server_version') AS postgresql")
        self.has_gpu = len(usable) > 1
        context["devices"] = [device["name"] for device in usable]
        context |= {name: getattr(options, name) for name in ("scale", "workers", "repeats", "set", "tag")}
        self.report = Report(options.json, context)
        print("#", *(f"{name}={value}" for name, value in context.items() if value), "(times in ms)")

    def open_session(self, device="auto", default_parallel=False):
        settings = {"gpugraph.device": device, "gpugraph.cache_size": 0}
        if (workers := self._get_worker_count(default_parallel)) is not None:
            settings |= {"max_parallel_workers_per_gather": workers, "max_parallel_workers": workers + 1}
        return Session(self.dsn, self.options.timeout, settings)

    def prepare_tables(self, tables, default_parallel=False):
        """Prepares tables for timing, loading them again if a crash has emptied them."""
        self.table_cache.load_tables(tables)
        self.table_cache.prewarm_tables(tables)
        self.table_cache.set_workers(tables, self._get_worker_count(default_parallel))

    def select_devices(self, *default):
        return self.options.device or [device for device in default if device != "gpu" or self.has_gpu]

    def should_run_reference(self, reference, size):
        return (
            size <= MAX_DEFAULT_REFERENCE_SIZE
            if self.options.references is None
            else reference in self.options.references
        )

    def _get_worker_count(self, default_parallel):
        return None if default_parallel else self.options.workers


def select_names(names, selection):
    return [name for name in names if selection is None or name in selection]
