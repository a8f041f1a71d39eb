-- The fitting functions' columns and options, on problems that can be solved by hand.
CREATE SCHEMA fits;
SET search_path = fits, public;
\pset null (null)
\set fit 'round(coefficient::numeric, 6) AS coefficient, round(residual_norm::numeric, 6) AS residual_norm, converged'

-- y = 10 + 2a - b, and the columns are orthogonal with mean 0 and mean square 1.
CREATE TABLE data (y, a, b) AS VALUES (11, 1, 1), (13, 1, -1), (7, -1, 1), (9, -1, -1);

SELECT term, :fit, optimality < 1e-12 AS optimal, grp FROM gpu_nnls('data') ORDER BY term;
SELECT term, :fit FROM gpu_nnls('data', intercept => true) ORDER BY term;
SELECT term, :fit FROM gpu_nnls('data', intercept => true, lower => '{-infinity}') ORDER BY term;
SELECT term, :fit FROM gpu_nnls('data', intercept => true, lower => '{0,-0.5}', upper => '{1.5}') ORDER BY term;
SELECT term, :fit FROM gpu_nnls('data', intercept => true, sum_to_one => true) ORDER BY term;
SELECT term, :fit FROM gpu_nnls('data', intercept => true, l2 => 1) ORDER BY term;
SELECT term, :fit FROM gpu_lasso('data') ORDER BY term;
SELECT term, :fit FROM gpu_lasso('data', l1 => 0.5, l2 => 1) ORDER BY term;
SELECT term, :fit FROM gpu_lasso('data', l1 => 0.5, positive => true, intercept => false) ORDER BY term;

-- Names match in any letter case unless one matches exactly; x selects columns.
SELECT term, :fit FROM gpu_nnls('SELECT 6 AS "Sales", 2 AS "TV", 3 AS tv, 1 AS id', y => 'sales', x => '{TV}');
SELECT term, :fit FROM gpu_nnls('SELECT y, ARRAY[a, b] AS v FROM data') ORDER BY term;
SELECT term, :fit FROM gpu_nnls('SELECT y, a > 0 AS high FROM data', intercept => true) ORDER BY term;

-- Weighted means by group. Rows with a NULL are skipped and counted.
CREATE TABLE sales (shop, y, one, w) AS
VALUES ('north', 1, 1, 3), ('north', 5, 1, 1), ('north', 99, 1, 0), ('south', 7, 1, 2),
       ('south', NULL, 1, 1), ('south', 1, NULL, 1), ('south', 1, 1, NULL), (NULL, 1, 1, 1);
SELECT grp, term, :fit FROM gpu_nnls('sales', weights => 'w', group_by => 'shop') ORDER BY grp;
SELECT grp, :fit FROM gpu_nnls('SELECT * FROM (VALUES (1.0, 2, 1), (1.00, 4, 1)) d (g, y, a)', group_by => 'g');

-- Sparse: duplicate entries are summed, and row 3 has no entries but counts in the residual.
CREATE TABLE matrix (value, col_id, row_id) AS VALUES (1, 10, 1), (1, 10, 1), (1, 20, 2);
CREATE TABLE response (r, v) AS VALUES (1, 6), (2, -4), (3, 3);
SELECT col_id, :fit FROM gpu_nnls_sparse('matrix', 'response') ORDER BY col_id;
SELECT col_id, :fit FROM gpu_nnls_sparse('matrix', 'response', intercept => true) ORDER BY col_id;
SELECT col_id, :fit FROM gpu_lasso_sparse('matrix', 'response', intercept => false) ORDER BY col_id;
SELECT col_id, :fit FROM gpu_nnls_sparse($$VALUES ('r', 'tv', 2)$$, $$VALUES ('r', 6)$$, NULL::text);

-- A summary gives the same fit as the original rows.
CREATE TABLE summary AS SELECT * FROM gpu_fit_summary('data');
SELECT term, :fit FROM gpu_lasso('summary', weights => 'weight') ORDER BY term;
