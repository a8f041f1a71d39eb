"""An input to a graph function, and the way that the query uses it."""

from dataclasses import dataclass

from data.edge_tables import EdgeTable
from graph_functions import GRAPH_FUNCTIONS


@dataclass
class GraphCase:
    name: str
    table: EdgeTable
    start: int = 0
    where: str | None = None  # a filter, applied by a query or a view
    view: bool = False
    stores_result: bool = False  # the result is stored by CREATE TABLE AS
    default_parallel: bool = False

    @property
    def query(self):
        return f"SELECT source, target FROM {self.table.name} WHERE {self.where}"

    @property
    def input_name(self):
        return self.query if self.where else self.table.name

    @property
    def graph_name(self):
        """Inputs with the same graph name differ only in their keys and storage."""
        return self.query if self.where else f"{self.table.shape_name}_{self.table.slot_count}"

    def format_call(self, function):
        edges = "selection" if self.view else self.input_name
        key_type = "" if self.table.key_type == "bigint" else f", NULL::{self.table.key_type}"
        arguments = GRAPH_FUNCTIONS[function].arguments.format(start=self.start)
        return f"gpu_{function}('{edges}'{key_type}{arguments})"
