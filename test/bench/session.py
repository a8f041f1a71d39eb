"""A connection that times statements and has a client-side timeout.

It uses libpq directly because a cursor's own overhead is comparable to the shortest calls measured.
"""

import json
import os
import select
import time

from psycopg import pq

import binary_copy

# How long a statement may exceed statement_timeout, and a server may take to recover from a crash.
GRACE_SECONDS = 10


class Session:
    def __init__(self, dsn, timeout, settings=None):
        self.timeout = timeout
        self.connection = pq.PGconn.connect(dsn.encode())
        deadline = time.monotonic() + GRACE_SECONDS
        while self.connection.status != pq.ConnStatus.OK:
            if time.monotonic() > deadline:
                raise ConnectionError(self.connection.error_message.decode())
            time.sleep(0.2)
            self.connection.reset()
        for name, value in ({"statement_timeout": f"{timeout}s"} | (settings or {})).items():
            self.run_sql(f"SET {name} = '{value}'")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Waits for the backend to exit, so that its exit is not timed as part of the next call."""
        backend, deadline = self.connection.backend_pid, time.monotonic() + 2
        self.connection.finish()
        while os.path.exists(f"/proc/{backend}") and time.monotonic() < deadline:
            time.sleep(0.001)

    def run_sql(self, sql):
        self.connection.send_query(sql.encode())
        return self._wait_for_result()

    def time_statement_ms(self, sql):
        start = time.perf_counter()
        self.run_sql(sql)
        return (time.perf_counter() - start) * 1000

    def fetch_rows(self, query):
        """The query's rows as dictionaries."""
        result = self.run_sql(f"SELECT to_json(r) FROM ({query}) r")
        return [json.loads(result.get_value(row, 0)) for row in range(result.ntuples)]

    def fetch_row(self, query):
        return self.fetch_rows(query)[0]

    def copy_batches(self, table, batches):
        """Appends batches, each a list of NumPy columns."""
        self.run_sql(f"COPY {table} FROM STDIN (FORMAT binary)")
        self.connection.put_copy_data(binary_copy.HEADER)
        for columns in batches:
            self.connection.put_copy_data(binary_copy.encode_rows(columns))
        self.connection.put_copy_data(binary_copy.TRAILER)
        self.connection.put_copy_end()
        self._wait_for_result()

    def _wait_for_result(self):
        deadline = time.monotonic() + self.timeout + GRACE_SECONDS
        while self.connection.is_busy():
            if not select.select([self.connection.socket], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError("the statement ignored statement_timeout")
            self.connection.consume_input()
        result = self.connection.get_result()
        if result.status != pq.ExecStatus.COPY_IN:
            self.connection.get_result()
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise RuntimeError(result.error_message.decode())
        return result
