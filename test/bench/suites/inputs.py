"""Components on inputs that differ from the standard table in one property, each compared with it."""

from data.edge_tables import EdgeTable
from graph_benchmark import GraphBenchmark
from graph_case import GraphCase
from harness import select_names
from suites.components import FUNCTIONS

HALF_SELECTIVITY_FILTER = "(source + target) % 2 = 0"
ORDERED_SHAPES = ("chain", "ring", "necklace", "citations")
# Each case: its default shapes, how its table differs, and how its query differs.
CASES = {
    "filtered": (["rmat22"], {}, {"where": HALF_SELECTIVITY_FILTER}),
    "view": (["rmat22"], {}, {"where": HALF_SELECTIVITY_FILTER, "view": True}),
    "uuid": (["rmat22"], {"keys": "uuid"}, {}),
    "text": (["rmat22"], {"keys": "text"}, {}),
    "numeric": (["rmat22"], {"keys": "numeric"}, {}),
    "decimal": (["rmat22"], {"keys": "decimal"}, {}),
    "random64": (["rmat22"], {"keys": "random64"}, {}),
    "wide_rows": (["rmat22"], {"layout": "wide"}, {}),
    "unfrozen": (["rmat22"], {"frozen": False}, {}),
    "ctas": (["rmat22"], {}, {"stores_result": True}),
    "default_parallel": (["rmat22"], {}, {"default_parallel": True}),
    "tenth": (["rmat22", "chain", "citations"], {"scale": 0.1}, {}),
    "natural": (ORDERED_SHAPES, {"numbering": "natural"}, {}),
    "reversed": (ORDERED_SHAPES, {"numbering": "reversed"}, {}),
    "descending_then_ascending": (ORDERED_SHAPES, {"numbering": "descending_then_ascending"}, {}),
    "hub": (["hub"], {}, {}),
}


def _group_cases_by_shape(options):
    """For each shape, the standard case and then the ones that differ from it."""
    cases = {}
    for name in select_names(CASES, options.cases):
        shapes, table, query = CASES[name]
        table = table | {"scale": options.scale * table.get("scale", 1)}
        for shape in shapes if name == "hub" else options.shapes or shapes:
            cases.setdefault(shape, [GraphCase(shape, EdgeTable(shape, options.scale))])
            if name != "hub":
                cases[shape].append(GraphCase(f"{shape}/{name}", EdgeTable(shape, **table), **query))
    return cases


def list_tables(options):
    return [case.table for cases in _group_cases_by_shape(options).values() for case in cases]


def _measure_case(harness, case, standard_metrics=None):
    benchmark = GraphBenchmark(harness, "inputs", case, standard_metrics)
    # SciPy is given whole tables of small integers.
    readable = case.table.keys == "bigint" and case.table.layout == "unweighted" and not case.where
    return {
        function: benchmark.measure_function(
            function, harness.select_devices("auto"), ["scipy"] if readable else []
        )
        for function in select_names(FUNCTIONS, harness.options.functions)
    }


def run_suite(harness):
    for first, *others in _group_cases_by_shape(harness.options).values():
        standard_metrics = _measure_case(harness, first)
        for case in others:
            _measure_case(harness, case, standard_metrics)
