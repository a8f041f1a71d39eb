-- Components and the structure between them.
CREATE SCHEMA components;
SET search_path = components, public;

-- A triangle with a chord reaches a 2-cycle by two paths; 8 has a self-loop; 9 and 10 are a separate weak component.
CREATE TABLE edges (source, target) AS
VALUES (1, 2), (2, 3), (3, 1), (1, 3), (3, 4), (3, 4), (2, 5), (4, 5), (5, 4), (1, 6), (6, 4), (5, 7), (8, 8), (10, 9);

SELECT * FROM gpu_scc('edges') ORDER BY node;
SELECT * FROM gpu_wcc('edges') ORDER BY node;
SELECT * FROM gpu_condense('edges') ORDER BY source, target;
SELECT * FROM gpu_toposort('edges') ORDER BY node;
SELECT * FROM gpu_cycles('edges') ORDER BY component, step;

-- Of two shortest cycles, the lexicographically first: 1, 2, 5 and not 1, 3, 4.
SELECT step, node FROM gpu_cycles('VALUES (1, 3), (3, 4), (4, 1), (1, 2), (2, 5), (5, 1)') ORDER BY step;

-- An empty input gives an empty result.
CREATE TABLE nothing (LIKE edges);
SELECT (SELECT count(*) FROM gpu_scc('nothing')) AS scc,
       (SELECT count(*) FROM gpu_wcc('nothing')) AS wcc,
       (SELECT count(*) FROM gpu_condense('nothing')) AS condense,
       (SELECT count(*) FROM gpu_toposort('nothing')) AS toposort,
       (SELECT count(*) FROM gpu_cycles('nothing')) AS cycles,
       (SELECT count(*) FROM gpu_pagerank('nothing')) AS pagerank;

-- Isolated nodes.
INSERT INTO nothing VALUES (1, NULL), (NULL, 2), (NULL, NULL);
SELECT * FROM gpu_toposort('nothing') ORDER BY node;
SELECT * FROM gpu_pagerank('nothing') ORDER BY node;
