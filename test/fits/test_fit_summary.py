"""Every dense fit has the same optimum on the rows of gpu_fit_summary as on the original rows."""

import pytest

from support.fit_checks import read_fit
from support.fit_problems import MATRICES, make_problem
from support.modes import run_with_both_algorithms
from support.seeds import create_rng
from support.session import format_named_arguments

FEATURES = [(), ("intercept", "weights"), ("l1", "l2", "intercept"), ("sum_to_one", "upper", "weights")]


@run_with_both_algorithms
@pytest.mark.parametrize("matrix", ["tall", "underdetermined", "rank_deficient", "badly_scaled"])
@pytest.mark.parametrize("features", FEATURES, ids="+".join)
def test_a_union_of_summaries_gives_the_optimum_of_all_rows(db, matrix, features):
    rng = create_rng("summary", matrix, features)
    problem = make_problem(rng, MATRICES[matrix](rng), features)
    term_count = len(problem.terms)
    db.load_table(
        "data",
        f"{problem.format_columns()}, part int",
        ([*row, i % 3] for i, row in enumerate(problem.list_rows())),
    )
    options = format_named_arguments({"x": problem.terms, "weights": "w" if "weights" in features else None})
    db.run_sql(f"""CREATE TABLE summaries AS SELECT summary.* FROM generate_series(0, 2) AS part,
               gpu_fit_summary('SELECT * FROM data WHERE part = ' || part{options}) AS summary""")

    rows = db.call_function(problem.format_dense_call("summaries", weights="weight"))

    problem.assert_optimal(read_fit(rows, [f"x[{j + 1}]" for j in range(term_count)]))
    assert db.fetch_value("SELECT count(*) FROM summaries") <= 3 * 2 * (term_count + 2)
