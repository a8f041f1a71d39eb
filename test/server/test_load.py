"""pgbench mixes functions, sizes and cancels with concurrent writers. An incorrect result divides by zero."""

import os
import statistics
import subprocess
import time

from support.modes import parametrize_soak_size, run_on_gpu
from support.processes import MEGABYTE, get_memory_bytes, list_descriptors, list_engine_pids
from support.workload import CHECK_QUERIES, NODE_COUNT, create_tables, make_random_edges_query

GPU_SLOT_COUNT = 4
# A load is a client count and a duration in seconds.
parametrize_load = parametrize_soak_size("load", (8, 6), (32, 120))

# Each script has a weight. The writer changes row versions and never what a snapshot sees.
SCRIPTS = [
    (2, f"SELECT 1 / is_correct::int FROM ({query}) AS result") for query in CHECK_QUERIES.values()
] + [
    (2, "SELECT 1 / (count(*) = 30000)::int FROM gpu_toposort('large')"),
    (1, "SELECT cancel_a_call()"),
    (
        15,
        f"\\set node random(0, {NODE_COUNT - 1})\n"
        "WITH deleted AS (DELETE FROM ring WHERE source = :node RETURNING *) INSERT INTO ring TABLE deleted",
    ),
]

CANCEL_A_CALL = """
CREATE FUNCTION cancel_a_call() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM * FROM gpu_scc('SELECT * FROM large WHERE source <> 20000 OR pg_cancel_backend(pg_backend_pid())');
    RAISE 'the call was not cancelled';
EXCEPTION WHEN query_canceled THEN
    NULL;
END $$"""


def select_gpu_users(pids):
    return {pid for pid in pids if "/dev/nvidia-uvm" in list_descriptors(pid)}


def sample_usage(db, pgbench):
    """Yields the private bytes per connection, and the number of engines with a GPU context, until pgbench exits."""
    query = "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench' AND leader_pid IS NULL"
    while pgbench.poll() is None:
        backends = [pid for (pid,) in db.fetch_rows(query)]
        engines = list_engine_pids(*backends)
        # Two passes, because one could count both an exiting engine and the next holder of its slot.
        gpu_users = select_gpu_users(select_gpu_users(engines))
        if backends:
            yield sum(map(get_memory_bytes, backends + engines)) / len(backends), len(gpu_users)
        time.sleep(0.1)


def run_mixed_load(db, settings, script_directory, client_count, seconds):
    """Requires that no transaction fails. Returns the two series of sample_usage()."""
    create_tables(db)
    db.run_sql(f"CREATE TABLE large AS {make_random_edges_query(100_000, 30_000)}")
    db.run_sql(f"CREATE INDEX ON ring (source); {CANCEL_A_CALL}")
    command = ["pgbench", "--no-vacuum", "--random-seed=1", f"--client={client_count}", f"--time={seconds}"]
    for index, (weight, script) in enumerate(SCRIPTS):
        (script_directory / f"{index}.sql").write_text(script + ";\n")
        command.append(f"--file={script_directory}/{index}.sql@{weight}")
    settings = settings | {"search_path": "scratch,public", "gpugraph.max_gpu_connections": GPU_SLOT_COUNT}
    options = {"PGOPTIONS": " ".join(f"-c {name}={value}" for name, value in settings.items())}

    with subprocess.Popen(
        command, env=db.cluster.env | options, stdout=subprocess.PIPE, text=True
    ) as pgbench:
        memory_samples, gpu_user_counts = zip(*sample_usage(db, pgbench))
        report = pgbench.stdout.read()

    assert pgbench.returncode == 0 and "number of failed transactions: 0 " in report, report
    return memory_samples, gpu_user_counts


def assert_memory_is_stable(samples):
    if not os.environ.get("SANITIZE"):
        third = len(samples) // 3
        assert statistics.median(samples[-third:]) < max(samples[: 2 * third]) + 8 * MEGABYTE


@parametrize_load
def test_mixed_load_on_the_cpu(db, settings, tmp_path, load):
    memory_samples, _ = run_mixed_load(db, settings, tmp_path, *load)
    assert_memory_is_stable(memory_samples)


@run_on_gpu
@parametrize_load
def test_mixed_load_respects_the_gpu_slot_count(db, settings, tmp_path, load):
    client_count, seconds = load
    memory_samples, gpu_user_counts = run_mixed_load(db, settings, tmp_path, client_count, seconds)
    # The lower bound fails if the samples cannot detect a GPU context.
    assert 0 < max(gpu_user_counts) <= GPU_SLOT_COUNT < client_count
    # Engines that share GPU slots do not reach their peak size in the short run.
    if seconds > 60:
        assert_memory_is_stable(memory_samples)
