-- Invalid options and weights. Each error is followed by its SQLSTATE.
CREATE SCHEMA graph_errors;
SET search_path = graph_errors, public;
\set SHOW_CONTEXT never
CREATE TABLE edges (source, target) AS VALUES (1, 2);

SELECT * FROM gpu_bfs('edges', 1, direction => 'up'); \echo :SQLSTATE
SELECT * FROM gpu_bfs('edges', 1, direction => NULL); \echo :SQLSTATE
SELECT * FROM gpu_bfs('edges', 1, max_depth => -1); \echo :SQLSTATE
SELECT * FROM gpu_bfs('edges', NULL::int); \echo :SQLSTATE
SELECT * FROM gpu_bfs('edges', NULL::int[]); \echo :SQLSTATE
SELECT * FROM gpu_bfs('edges', ARRAY[1, NULL]); \echo :SQLSTATE
SELECT * FROM gpu_bfs('edges', ARRAY['one']); \echo :SQLSTATE

SELECT * FROM gpu_shortest_paths('edges', 1); \echo :SQLSTATE
SELECT * FROM gpu_shortest_paths('SELECT *, -0.5 AS weight FROM edges', 1); \echo :SQLSTATE
SELECT * FROM gpu_shortest_paths('SELECT *, NULL::int AS weight FROM edges', 1); \echo :SQLSTATE
SELECT * FROM gpu_shortest_paths($$SELECT 'a' AS src, 'b' AS dst, float8 'NaN' AS weight$$, ARRAY['z']); \echo :SQLSTATE
SELECT * FROM gpu_shortest_paths($$SELECT *, 'far' AS weight FROM edges$$, 1); \echo :SQLSTATE

SELECT * FROM gpu_pagerank('edges', damping => 1.5); \echo :SQLSTATE
SELECT * FROM gpu_pagerank('edges', damping => -0.1); \echo :SQLSTATE
SELECT * FROM gpu_pagerank('edges', damping => 'NaN'); \echo :SQLSTATE
SELECT * FROM gpu_pagerank('edges', damping => NULL); \echo :SQLSTATE
SELECT * FROM gpu_pagerank('edges', tolerance => -1); \echo :SQLSTATE
SELECT * FROM gpu_pagerank('edges', max_iterations => -1); \echo :SQLSTATE
