"""The descriptors, the committed SQL scripts and the installed functions agree."""

import os

import pytest

from installation import PG_CONFIG, ROOT, run_command

DEFINITIONS = """
    SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), probin, prosrc, provolatile,
           proparallel, proisstrict, prosupport::oid, obj_description(oid, 'pg_proc')
    FROM pg_proc WHERE pronamespace = '{}'::regnamespace AND prosupport <> 0 ORDER BY 1, 2"""


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    directory = tmp_path_factory.mktemp("generator")
    make = ["make", "-C", directory, "-f", ROOT / "Makefile", f"PG_CONFIG={PG_CONFIG}", "CUDA=no"]
    run_command([*make, "build/generate_sql"], env={"PATH": os.environ["PATH"]})
    return directory / "build/generate_sql"


def test_the_newest_script_ends_with_the_generated_statements(generator):
    script = max((ROOT / "sql").glob("gpugraph--*--*.sql")).read_text()
    _, generated = script.split("\n-- Generated")
    assert generated.partition("\n")[2] == run_command([generator]), "run `make sql`"


def test_the_descriptors_declare_every_installed_function(db, generator):
    db.run_sql(run_command([generator, "--all"]).replace("MODULE_PATHNAME", "$libdir/gpugraph"))
    installed = db.fetch_rows(DEFINITIONS.format("public"))
    assert installed and db.fetch_rows(DEFINITIONS.format("scratch")) == installed
