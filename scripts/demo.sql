\set last_run 'SELECT device, rows_read, round(read_ms) AS read_ms, round(build_ms) AS build_ms, round(compute_ms) AS compute_ms, reason FROM gpugraph_last_run()'
\pset footer off

\echo '== Devices'
SELECT device, name, pg_size_pretty(memory_bytes) AS memory, usable, reason FROM gpugraph_devices();

\echo '== A real graph: the largest components of objects that depend on each other in pg_depend'
CREATE VIEW dependencies AS
SELECT pg_describe_object(classid, objid, 0) AS source, pg_describe_object(refclassid, refobjid, 0) AS target
FROM pg_depend;

SELECT DISTINCT component, size FROM gpu_wcc('dependencies', NULL::text) ORDER BY size DESC, component LIMIT 5;
:last_run;

\echo '== A generated graph: strong components of 2,000,000 random edges'
SELECT setseed(0.5) \gset
CREATE UNLOGGED TABLE edges AS
SELECT (random() * 1e6)::bigint AS source, (random() * 1e6)::bigint AS target FROM generate_series(1, 2000000);
VACUUM ANALYZE edges;

\timing on
SELECT size, count(*) / size AS components FROM gpu_scc('edges') GROUP BY size ORDER BY size DESC LIMIT 5;
\timing off
:last_run;

\echo '== A route across a 300 x 300 grid of streets, a fifth of them one-way'
CREATE UNLOGGED TABLE ways AS
SELECT row_number() OVER () AS id, node AS source, node + step AS target, 1 + random() AS cost,
       CASE WHEN random() < 0.2 THEN -1 ELSE 1 + random() END AS reverse_cost
FROM generate_series(0, 89999) AS node, unnest(ARRAY[1, 300]) AS step
WHERE node + step < 90000 AND (step > 1 OR node % 300 < 299);

\timing on
SELECT count(edge_id) AS streets, round(max(distance)) AS distance FROM gpu_route('ways', 0, 89999);
\timing off
:last_run;

\echo '== Communities: 100,000 people in circles of 200, with one friendship in five outside the circle'
CREATE UNLOGGED TABLE friendships AS
SELECT person AS source,
       CASE WHEN random() < 0.8 THEN person / 200 * 200 + random() * 199 ELSE random() * 99999 END::int AS target
FROM generate_series(0, 99999) AS person, generate_series(1, 8);

\timing on
SELECT count(*) AS communities, min(size), max(size), round(max(modularity)::numeric, 3) AS modularity
FROM gpu_communities('friendships', resolution => 4) WHERE node = community;
\timing off
:last_run;

\echo '== A non-negative fit: sales are 10 + 3 tv + 0.5 radio + noise, and print has no effect'
CREATE UNLOGGED TABLE weeks AS
SELECT tv, radio, print, 10 + 3 * tv + 0.5 * radio + (random() - 0.5) AS sales
FROM (SELECT random() AS tv, random() AS radio, random() AS print FROM generate_series(1, 200000)) AS spend;

\timing on
SELECT term, round(coefficient::numeric, 2) AS coefficient, converged
FROM gpu_nnls('weeks', y => 'sales', intercept => true) ORDER BY coefficient DESC;
\timing off
:last_run;
