"""One connection to a test cluster."""

import contextlib
import threading
from concurrent.futures import Future

import psycopg
import pytest

TIMEOUT_SECONDS = 120

FORCE_PARALLEL_SETTINGS = {
    "max_parallel_workers_per_gather": 3,
    "min_parallel_table_scan_size": 0,
    "parallel_setup_cost": 0,
    "parallel_tuple_cost": 0,
}


def quote_literal(text):
    return "'" + text.replace("'", "''") + "'"


def quote_identifier(name):
    return '"' + name.replace('"', '""') + '"'


def make_filtered_query(table, columns="*"):
    """The same rows as the table, through a filter that disables the direct page reader."""
    return f"SELECT {columns} FROM {table} WHERE ctid IS NOT DISTINCT FROM ctid"


def format_sql_value(value):
    if value is None:
        return "NULL"
    if isinstance(value, list):
        return quote_literal(format_array(value))
    return quote_literal(value) if isinstance(value, str) else repr(value)


def format_array(values):
    return "{" + ",".join(f'"{item}"' if isinstance(item, str) else repr(item) for item in values) + "}"


def format_named_arguments(options):
    """Named arguments, to follow the positional ones of a call."""
    return "".join(f", {name} => {format_sql_value(value)}" for name, value in options.items())


def format_csv_field(value):
    if value is None:
        return ""
    if isinstance(value, list):
        value = format_array(value)
    return quote_identifier(value) if isinstance(value, str) else str(value)


class Session:
    def __init__(self, cluster, **connection_options):
        self.cluster = cluster
        # Callers write values as literals, so that a statement reaches the server as a user would type it.
        self.connection = psycopg.connect(
            cluster.get_dsn(**connection_options),
            autocommit=True,
            prepare_threshold=None,
            client_encoding="UTF8",
        )
        self.pid = self.connection.info.backend_pid
        self.notices = []
        self.connection.add_notice_handler(
            lambda notice: self.notices.append((notice.severity, notice.message_primary))
        )

    def close(self):
        self.connection.close()

    def run_sql(self, statement):
        return self.connection.execute(statement)

    def fetch_rows(self, query):
        return self.run_sql(query).fetchall()

    def fetch_row(self, query):
        (only,) = self.fetch_rows(query)
        return only

    def fetch_value(self, query):
        (only,) = self.fetch_row(query)
        return only

    def call_function(self, function):
        """The sorted rows of a function call, as JSON types: far faster than fetching row by row."""
        records = self.fetch_value(f"SELECT json_agg(result) FROM {function} AS result") or []
        rows = [tuple(record.values()) for record in records]
        # A NULL in the first column sorts last. Two sorts are faster than one with a key function.
        return sorted(row for row in rows if row[0] is not None) + sorted(
            row for row in rows if row[0] is None
        )

    def apply_settings(self, settings):
        self.run_sql(
            "; ".join(f"SET {name} = {quote_literal(str(value))}" for name, value in settings.items())
        )

    def load_table(self, table, columns, rows):
        self.load_csv(
            table, columns, "".join(",".join(map(format_csv_field, row)) + "\n" for row in rows), ""
        )

    def load_csv(self, table, columns, text, options=", HEADER"):
        self.run_sql(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns})")
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv{options})") as copy:
            copy.write(text)

    def get_last_run(self):
        return self.fetch_value("SELECT to_json(run) FROM gpugraph_last_run() AS run")

    def get_messages(self, severity):
        return [message for level, message in self.notices if level == severity]

    @contextlib.contextmanager
    def expect_sqlstate(self, sqlstate):
        with pytest.raises(psycopg.Error) as error_info:
            yield error_info
        assert error_info.value.sqlstate == sqlstate, str(error_info.value)

    def assert_sqlstate(self, statement, sqlstate):
        """Requires an error with this SQLSTATE, and returns it."""
        with self.expect_sqlstate(sqlstate) as error_info:
            self.run_sql(statement)
        return error_info.value

    def start_query(self, query):
        """Runs a query in the background; the Future holds its rows or its error."""
        future = Future()

        def run_query():
            try:
                future.set_result(self.fetch_rows(query))
            except psycopg.Error as error:
                future.set_exception(error)

        threading.Thread(target=run_query, daemon=True).start()
        return future
