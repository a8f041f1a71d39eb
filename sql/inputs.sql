-- The forms of an input, and how its edge columns are found.
CREATE SCHEMA inputs;
SET search_path = inputs, public;
\pset null (null)

-- Shows the edges of an acyclic input as they were read.
CREATE FUNCTION edges_of(input text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(source || '>' || target, ' ' ORDER BY source, target) FROM gpu_condense(input)
$$;

CREATE TABLE edges (source, target) AS VALUES (1, 2);
CREATE TABLE "Follows" (note, "DST", "Src") AS VALUES ('x', 2, 1);
CREATE TABLE transfers (payer, payee) AS VALUES (1, 2);
CREATE VIEW seen AS TABLE edges;
CREATE MATERIALIZED VIEW stored AS TABLE edges;

-- Each of these is 1>2.
SELECT input, edges_of(input) FROM unnest(ARRAY[
    'edges', 'EDGES', ' inputs . edges ', 'inputs."Follows"', '"Follows"'::regclass::text, 'transfers', 'seen', 'stored',
    'TABLE edges', 'VALUES (1, 2)', '(SELECT 1, 2)', 'select 1, 2;', 'SELECT 1, 2 -- comment', '/* ; */ SELECT 1, 2',
    'WITH e AS (TABLE edges) TABLE e',
    'SELECT 2 AS target, 1 AS source',
    'SELECT 2 AS dst, 0 AS id, 1 AS source',
    'SELECT 1 AS source, 2 AS other',
    'SELECT 2 AS target, 1 AS other',
    'SELECT 1 AS same, 2 AS same',
    'SELECT source, target FROM edges ORDER BY source + target'
]) AS input;

SELECT * FROM gpu_wcc('edges'::regclass) ORDER BY node;

-- A parent table needs no filter, and a LEFT JOIN keeps isolated nodes.
CREATE TABLE tree (id, parent_id) AS VALUES (1, NULL), (2, 1), (3, NULL);
SELECT * FROM gpu_wcc('tree') ORDER BY node;
SELECT * FROM gpu_wcc('SELECT id, target FROM tree LEFT JOIN edges ON source = id') ORDER BY node;

-- pgRouting's tables: both directions, forward only, backward only, no edge.
CREATE TABLE roads (id, source, target, cost, reverse_cost) AS
VALUES (1, 1, 2, 1.0, 5.0), (2, 2, 3, 0.0, -1.0), (3, 4, 3, -1.0, 2.0), (4, 4, 5, -1.0, -1.0);
SELECT * FROM gpu_scc('roads') ORDER BY node;
SELECT * FROM gpu_wcc('roads') ORDER BY node;
SELECT * FROM gpu_shortest_paths('roads', 2) ORDER BY node;
