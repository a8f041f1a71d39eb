"""CSV variants loaded with \\copy: each gives the expected result or an error that names the cause."""

import psycopg
import pytest

EXPECTED_COMPONENTS = [(1, 1, 2), (2, 1, 2), (3, 3, 1)]
EXPECTED_FIT = [("a", pytest.approx(2)), ("b", pytest.approx(0.5))]


@pytest.fixture
def import_csv(db, tmp_path):
    """Names the table's columns after the file's header, as an import wizard does."""

    def copy_file(text, types, delimiter=","):
        (tmp_path / "saved.csv").write_bytes(text.encode())
        names = [name.strip('"') for name in text.splitlines()[0].split(delimiter)]
        columns = ", ".join(f'"{name}" {column_type}' for name, column_type in zip(names, types.split()))
        db.run_sql(f"CREATE TABLE saved ({columns})")
        options = f"FORMAT csv, HEADER, DELIMITER '{delimiter}', ENCODING 'UTF8'"
        db.cluster.run_psql("-c", f"\\copy scratch.saved FROM '{tmp_path}/saved.csv' ({options})")

    return copy_file


@pytest.mark.parametrize(
    "text, types, delimiter",
    [
        ("Source;Target\r\n1;2\r\n2;1\r\n2;3\r\n", "int int", ";"),
        ("DST\tSRC\tNote\n2\t1\tx\n1\t2\t\n3\t2\ty", "int int text", "\t"),
        ('"from","to"\n"1","2"\n"2","1"\n"2","3"\n', "bigint bigint", ","),
        ("source,target\n1,2\n2,1\n3,\n,\n", "int int", ","),
        ("\ufeffsource,target\n1,2\n2,1\n2,3\n", "int int", ","),
        ("id, target , source\n7, 2, 1\n8, 1, 2\n9, 3, 2\n", "int int int", ","),
    ],
    ids=["semicolons", "tabs", "quoted", "empty cells", "byte order mark", "spaces"],
)
def test_valid_edge_files(db, import_csv, text, types, delimiter):
    import_csv(text, types, delimiter)
    assert db.call_function("gpu_scc('saved')") == EXPECTED_COMPONENTS


@pytest.mark.parametrize(
    "text, types, cause",
    [
        ("source,target\n1,2\n", "text text", "NULL::text"),
        ("source,target\n1.0,2.0\n", "float8 float8", "NULL::double precision"),
        ("source,target\n1,x\n", "int text", "text"),
        ("source;target\n1;2\n", "text", "source;target"),
        ("row,from,to\n0,1,2\n", "int int int", "row"),
    ],
    ids=["all text", "floats", "mixed types", "wrong separator", "row numbers"],
)
def test_invalid_edge_files_report_the_cause(db, import_csv, text, types, cause):
    import_csv(text, types)
    assert cause in get_error_text(db, "gpu_scc('saved')")


@pytest.mark.parametrize(
    "text, types, delimiter",
    [
        ("Y;a;b\r\n2;1;0\r\n0.5;0;1\r\n2.5;1;1\r\n", "numeric int int", ";"),
        ('"a","b","y"\n"1","0","2e0"\n"0","1",".5"\n', "real real float8", ","),
        ("y,a,b\n2,1,0\n0.5,0,1\n,5,5\n9,,1\n", "float8 float8 float8", ","),
        ("y,a,b\n2,TRUE,FALSE\n0.5,FALSE,TRUE\n", "float8 bool bool", ","),
    ],
    ids=["semicolons", "quoted", "empty cells", "booleans"],
)
def test_valid_sample_files(db, import_csv, text, types, delimiter):
    import_csv(text, types, delimiter)
    assert [row[:2] for row in db.call_function("gpu_nnls('saved')")] == EXPECTED_FIT


@pytest.mark.parametrize(
    "text, types, cause",
    [
        ('y,price\n2,"1,5"\n', "float8 text", "price"),
        ("ID,y,a\n1,2,1\n", "int float8 float8", "ID"),
        ("y, id, a\n2, 1, 1\n", "float8 int float8", "looks like an identifier"),
        ("week,y,a\n2026-01-05,2,1\n", "date float8 float8", "week"),
        ("y,spend\n2,NaN\n", "float8 float8", "spend"),
        ("y,a,notes\n2,1,\n", "float8 float8 float8", "notes"),
        ("sales,a\n2,1\n", "float8 float8", "sales"),
    ],
    ids=[
        "decimal commas",
        "row numbers",
        "padded row numbers",
        "dates",
        "NaN for missing",
        "an empty column",
        "no y",
    ],
)
def test_invalid_sample_files_report_the_cause(db, import_csv, text, types, cause):
    import_csv(text, types)
    assert cause in get_error_text(db, "gpu_nnls('saved')")


def get_error_text(db, call):
    with pytest.raises(psycopg.Error) as error_info:
        db.run_sql(f"SELECT * FROM {call}")
    assert error_info.value.sqlstate[:2] in ("22", "42")
    diagnostics = error_info.value.diag
    return f"{diagnostics.message_primary} {diagnostics.message_detail} {diagnostics.message_hint}"
