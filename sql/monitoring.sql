-- Devices, the last run and the settings.
\pset null (null)

SELECT count(*) AS runs_so_far FROM gpugraph_last_run() WHERE function IS NOT NULL;
SELECT device, usable, memory_bytes > 0 AS has_memory FROM gpugraph_devices() WHERE device = 'cpu';
SELECT bool_and(usable OR reason <> '') AS each_is_usable_or_says_why, count(*) > 1 AS more_than_the_cpu FROM gpugraph_devices();

SET gpugraph.device = auto;
SELECT count(*) FROM gpu_scc('VALUES (1, 2), (1, 2), (2, 3), (NULL, 4), (3, 1)');
SELECT function, device, reason <> '' AS has_reason, rows_read, nodes, workers,
       least(read_ms, build_ms, compute_ms) >= 0 AS timed, peak_host_bytes > 0 AS measured, peak_device_bytes
FROM gpugraph_last_run();

SELECT count(*) FROM gpu_pagerank('VALUES (1, 2)', max_iterations => 3);
SELECT function, iterations FROM gpugraph_last_run();

SELECT name, CASE WHEN name <> 'gpugraph.memory_limit' THEN boot_val END AS fixed_default, unit, context FROM pg_settings
WHERE name LIKE 'gpugraph.%' AND name NOT IN ('gpugraph.fault', 'gpugraph.debug_kernels') ORDER BY name COLLATE "C";

SET gpugraph.device = tpu;
SET gpugraph.devcie = cpu;

EXPLAIN (COSTS OFF) SELECT node FROM gpu_scc('VALUES (1, 2)') WHERE size > 1;
