-- Breadth-first search, shortest paths and PageRank.
CREATE SCHEMA search;
SET search_path = search, public;
\pset null (null)

CREATE TABLE edges (source, target, weight) AS
VALUES (1, 3, 1.0), (1, 2, 1.0), (2, 4, 1.0), (3, 4, 1.0), (4, 5, 0.5), (1, 5, 2.5), (1, 5, 9.0), (6, 1, 4.0);

SELECT * FROM gpu_bfs('edges', 1) ORDER BY node;
SELECT * FROM gpu_bfs('edges', 4, direction => 'in') ORDER BY node;
SELECT * FROM gpu_bfs('edges', 5, direction => 'both', max_depth => 1) ORDER BY node;
SELECT * FROM gpu_bfs('edges', ARRAY[2, 2, 99], max_depth => 0) ORDER BY node;
SELECT * FROM gpu_bfs('edges', 5000000000);
SELECT * FROM gpu_bfs('edges', '{}'::int[]);
SELECT * FROM gpu_bfs('SELECT * FROM edges WHERE false', 1);
SELECT * FROM gpu_bfs($$VALUES ('bash', 'libc6'), ('apt', 'libc6')$$, ARRAY['libc6'], direction => 'in') ORDER BY node;

-- 4 has the same distance through 2 and through 3; 5 has the same distance in one hop and in three.
SELECT * FROM gpu_shortest_paths('edges', 1) ORDER BY node;
SELECT * FROM gpu_shortest_paths('edges', ARRAY[5, 99], direction => 'in') ORDER BY node;

-- Parents form a tree even with a cycle of weight zero.
SELECT * FROM gpu_shortest_paths('SELECT * FROM (VALUES (3, 2, 0), (2, 1, 0), (1, 2, 0)) e (src, dst, cost)', 3) ORDER BY node;

-- weight is preferred to cost.
SELECT * FROM gpu_shortest_paths('SELECT 1 AS source, 2 AS target, 7 AS cost, 3 AS weight', 1) ORDER BY node;

-- Duplicate edges count each time, and the rank of the dangling nodes 2 and 3 is redistributed.
SELECT node, round(rank::numeric, 6) AS rank, converged FROM gpu_pagerank('VALUES (1, 2), (1, 2), (1, 3)') ORDER BY node;
SELECT node, round(rank::numeric, 6) AS rank, converged FROM gpu_pagerank('VALUES (1, 2)', damping => 0.5, max_iterations => 1) ORDER BY node;
