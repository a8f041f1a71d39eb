-- Invalid fits. Each error is followed by its SQLSTATE.
CREATE SCHEMA fit_errors;
SET search_path = fit_errors, public;
\set SHOW_CONTEXT never
CREATE TABLE data (y, a, b) AS VALUES (1.0, 2.0, 3.0), (2.0, 1.0, 1.0);

-- Column selection.
CREATE TABLE keyed (code int PRIMARY KEY, y float8, a float8);
CREATE TABLE numbered (n serial, y float8, a float8);
CREATE TABLE generated (n int GENERATED ALWAYS AS IDENTITY, y float8, a float8);
SELECT * FROM gpu_nnls('data', y => 'sales'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', x => '{a,c}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', x => '{a,NULL}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', x => '{a,a}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', weights => 'w'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', group_by => 'g'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT y FROM data'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT 1 AS y, 2 AS "Tv", 3 AS "TV"', x => '{tv}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls($$SELECT *, 'x' AS note FROM data$$); \echo :SQLSTATE
SELECT * FROM gpu_nnls($$SELECT 'x' AS y, 1 AS a$$); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT ARRAY[1] AS y, 1 AS a'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT *, 1 AS id FROM data'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('keyed'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('numbered'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('generated'); \echo :SQLSTATE

-- Values.
SELECT * FROM gpu_nnls($$SELECT y, a, float8 'NaN' AS c FROM data$$); \echo :SQLSTATE
SELECT * FROM gpu_nnls($$SELECT numeric 'Infinity' AS y, a FROM data$$); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT *, -1 AS w FROM data', weights => 'w'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT *, 0 AS w FROM data', weights => 'w'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT y, array_fill(a, ARRAY[y::int]) AS v FROM data'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT y, NULL::int AS a FROM data'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('SELECT * FROM data WHERE false'); \echo :SQLSTATE

-- Options.
SELECT * FROM gpu_nnls('data', y => NULL); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', intercept => NULL); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', l2 => -1); \echo :SQLSTATE
SELECT * FROM gpu_lasso('data', l1 => -1); \echo :SQLSTATE
SELECT * FROM gpu_lasso('data', l1 => 'NaN'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', lower => '{0,0,0}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', lower => '{NaN}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', lower => '{infinity}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', upper => '{1,NULL}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', lower => '{0,2}', upper => '{1}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', sum_to_one => true, upper => '{0.4}'); \echo :SQLSTATE
SELECT * FROM gpu_nnls('data', sum_to_one => true, lower => '{0.6}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso('data', penalty_factor => '{1,1,1}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso('data', penalty_factor => '{1,-1}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso('data', penalty_factor => '{infinity}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso('data', penalty_factor => '{NULL}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso('data', positive => true, upper => '{-1}'); \echo :SQLSTATE

-- Categories.
SELECT * FROM gpu_lasso($$SELECT y, 'x' AS c FROM data$$, x => '{c}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso('SELECT y, a, b::text FROM data', x => '{a,b}', lower => '{0,0,0}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso($$SELECT y, repeat('x', 8193) AS c FROM data$$, x => '{c}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso($$SELECT y, ARRAY['x'] AS c FROM data$$, x => '{c}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso('SELECT i AS y, i::text AS price FROM generate_series(1, 20000) AS i', x => '{price}'); \echo :SQLSTATE
SELECT * FROM gpu_fit_summary('SELECT y, a::text FROM data', x => '{a}'); \echo :SQLSTATE

-- Paths.
SELECT * FROM gpu_lasso_path('data', l1 => '{}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso_path('data', l1 => '{1,NULL}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso_path('data', l1 => '{1,NaN}'); \echo :SQLSTATE
SELECT * FROM gpu_lasso_path('data', folds => 1); \echo :SQLSTATE
SELECT * FROM gpu_lasso_path('data', folds => 101); \echo :SQLSTATE
SELECT * FROM gpu_lasso_path('SELECT 1 AS a, 2 AS y FROM data'); \echo :SQLSTATE
SELECT * FROM gpu_lasso_path('SELECT i AS a, 1e200 * (i % 7) AS y FROM generate_series(1, 50) AS i'); \echo :SQLSTATE

-- Sparse.
SELECT * FROM gpu_nnls_sparse('VALUES (1, 1)', 'VALUES (1, 1)'); \echo :SQLSTATE
SELECT * FROM gpu_nnls_sparse('VALUES (1, 1, 1)', 'VALUES (1, 1, 1)'); \echo :SQLSTATE
SELECT * FROM gpu_nnls_sparse('VALUES (1, 1, 1), (42, 1, 1)', 'VALUES (1, 1)'); \echo :SQLSTATE
SELECT * FROM gpu_nnls_sparse($$VALUES ('r', 1, 1)$$, $$VALUES ('r', 1), ('r', 2)$$); \echo :SQLSTATE
SELECT * FROM gpu_nnls_sparse($$VALUES (1, 1, float8 'NaN')$$, 'VALUES (1, 1)'); \echo :SQLSTATE
SELECT * FROM gpu_nnls_sparse('VALUES (1, 1, 1)', $$VALUES (1, float8 'Infinity')$$); \echo :SQLSTATE
SELECT * FROM gpu_nnls_sparse($$VALUES (1, 'tv', 1)$$, 'VALUES (1, 1)'); \echo :SQLSTATE
SELECT * FROM gpu_nnls_sparse('VALUES (1, 1, 1)', $$VALUES ('r', 1)$$); \echo :SQLSTATE
SELECT * FROM gpu_nnls_sparse('SELECT 1, 1, 1 WHERE false', 'SELECT 1, 1 WHERE false'); \echo :SQLSTATE
SELECT * FROM gpu_lasso_sparse('VALUES (1, 1, 1)', 'VALUES (1, 1)', tolerance => -1); \echo :SQLSTATE
SELECT * FROM gpu_lasso_sparse('VALUES (1, 1, 1)', 'VALUES (1, 1)', max_iterations => -1); \echo :SQLSTATE
