-- Inputs that cannot be read. Each error is followed by its SQLSTATE.
CREATE SCHEMA input_errors;
SET search_path = input_errors, public;
\set SHOW_CONTEXT never
CREATE TABLE edges (source, target) AS VALUES (1, 2);
CREATE SEQUENCE counter;
CREATE INDEX edges_index ON edges (source);

-- Not a relation, and not one query.
SELECT * FROM gpu_scc(NULL); \echo :SQLSTATE
SELECT * FROM gpu_scc(''); \echo :SQLSTATE
SELECT * FROM gpu_scc('missing'); \echo :SQLSTATE
SELECT * FROM gpu_scc('nowhere.edges'); \echo :SQLSTATE
SELECT * FROM gpu_scc('edges WHERE source > 1'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT source, FROM edges'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT source, tagret FROM edges'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT $1, 2'); \echo :SQLSTATE
SELECT * FROM gpu_scc('TABLE edges; TABLE edges'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT 1, 2) AS a, (SELECT 1'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SHOW work_mem'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT 1 / (source - 1), target FROM edges'); \echo :SQLSTATE

-- PostgreSQL's wording of this one varies by version.
\set VERBOSITY sqlstate
SELECT * FROM gpu_scc('edges_index');
\set VERBOSITY default

-- An enclosing query's CTE is not visible, and must not be mistaken for the table of its name.
WITH edges AS (SELECT 7, 8) SELECT * FROM gpu_scc('edges'); \echo :SQLSTATE
WITH edges AS (SELECT 7, 8) SELECT * FROM (SELECT * FROM gpu_scc('SELECT * FROM edges')) AS nested; \echo :SQLSTATE
WITH edges AS (SELECT 7, 8) SELECT count(*) FROM gpu_scc('input_errors.edges');

-- Direct and indirect writes.
CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM edges RETURNING source';
SELECT * FROM gpu_scc('DELETE FROM edges RETURNING *'); \echo :SQLSTATE
SELECT * FROM gpu_scc('WITH gone AS (DELETE FROM edges RETURNING *) TABLE gone'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT * INTO copied FROM edges'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT * FROM edges FOR UPDATE'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT wipe(), 1'); \echo :SQLSTATE
SELECT * FROM gpu_scc($$SELECT nextval('counter'), 1$$); \echo :SQLSTATE
TABLE edges;

-- Columns that do not determine the edge direction.
CREATE TABLE transfers (id, payer, payee) AS VALUES (1, 2, 3);
SELECT * FROM gpu_scc('transfers'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT 1'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT FROM edges'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT 1 AS source, 2 AS src, 3 AS target'); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT 1 AS source, 2 AS target, -1 AS cost'); \echo :SQLSTATE

-- Keys.
SELECT * FROM gpu_scc($$SELECT 'a', 'b'$$); \echo :SQLSTATE
SELECT * FROM gpu_bfs($$SELECT 'a', 'b'$$, 1); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT 1.5, 2.5'); \echo :SQLSTATE
SELECT * FROM gpu_scc($$SELECT 1, 'b'::text$$, NULL::text); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT 1::bigint, 2::bigint', NULL::int); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT 1.5, 2.5', NULL::bigint); \echo :SQLSTATE
SELECT * FROM gpu_scc('edges', NULL::uuid); \echo :SQLSTATE
SELECT * FROM gpu_scc('SELECT point(0, 0), point(1, 1)', NULL::point); \echo :SQLSTATE
