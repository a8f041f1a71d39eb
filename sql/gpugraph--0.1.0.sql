\echo Use "CREATE EXTENSION gpugraph" to load this file. \quit

CREATE FUNCTION gpugraph_support(internal) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;
COMMENT ON FUNCTION gpugraph_support IS 'planner support for the gpugraph functions';

CREATE FUNCTION gpugraph_devices()
RETURNS TABLE (device text, name text, memory_bytes bigint, usable boolean, reason text)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 2;
COMMENT ON FUNCTION gpugraph_devices IS 'the CPU and each GPU, or why there is none';

CREATE FUNCTION gpugraph_last_run()
RETURNS TABLE (function text, device text, reason text, rows_read bigint, nodes bigint, workers integer,
               iterations bigint, read_ms float8, build_ms float8, compute_ms float8,
               peak_host_bytes bigint, peak_device_bytes bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED ROWS 1;
COMMENT ON FUNCTION gpugraph_last_run IS 'device, sizes, times and memory of this connection''s latest call';

-- Each algorithm is declared once here, and overloaded for every way to name its inputs and its keys:
-- a polymorphic argument can have no default, and regclass does not cast to text by itself.
DO $declare$
DECLARE
    overload record;
    signature text;
BEGIN
    FOR overload IN
        WITH algorithms (name, inputs, keys, options, columns, comment) AS (VALUES
            ('gpu_scc', 'edges', 'key_type', '',
             'node KEY, component KEY, size bigint',
             'strongly connected components: each node with its component''s smallest member and size'),
            ('gpu_wcc', 'edges', 'key_type', '',
             'node KEY, component KEY, size bigint',
             'weakly connected components: each node with its component''s smallest member and size'),
            ('gpu_condense', 'edges', 'key_type', '',
             'source KEY, target KEY, edges bigint',
             'the graph between strong components, with the number of edges behind each pair'),
            ('gpu_toposort', 'edges', 'key_type', '',
             'node KEY, component KEY, level integer, cyclic boolean',
             'build order: each node''s level among the strong components, and whether it is on a cycle'),
            ('gpu_cycles', 'edges', 'key_type', '',
             'component KEY, step integer, node KEY',
             'one shortest cycle through the smallest node of each cyclic component'),
            ('gpu_bfs', 'edges', 'start', $$, direction text DEFAULT 'out', max_depth integer DEFAULT NULL$$,
             'node KEY, depth integer, parent KEY',
             'breadth-first search: each node reached from the starts, with its depth and parent'),
            ('gpu_shortest_paths', 'edges', 'start', $$, direction text DEFAULT 'out'$$,
             'node KEY, distance float8, parent KEY',
             'weighted shortest paths: each node reached from the starts, with its distance and parent'),
            ('gpu_pagerank', 'edges', 'key_type',
             $$, damping float8 DEFAULT 0.85, tolerance float8 DEFAULT 1e-10, max_iterations integer DEFAULT NULL$$,
             'node KEY, rank float8, converged boolean',
             'PageRank of each node; the ranks sum to 1'),
            ('gpu_nnls', 'data', 'none',
             $$, y text DEFAULT 'y', x text[] DEFAULT NULL, intercept boolean DEFAULT false,
               weights text DEFAULT NULL, group_by text DEFAULT NULL, l2 float8 DEFAULT 0,
               lower float8[] DEFAULT NULL, upper float8[] DEFAULT NULL, sum_to_one boolean DEFAULT false$$,
             'term text, FIT, grp text',
             'least squares with non-negative or bounded coefficients'),
            ('gpu_lasso', 'data', 'none',
             $$, y text DEFAULT 'y', x text[] DEFAULT NULL, l1 float8 DEFAULT 1, l2 float8 DEFAULT 0,
               intercept boolean DEFAULT true, positive boolean DEFAULT false, weights text DEFAULT NULL,
               group_by text DEFAULT NULL$$,
             'term text, FIT, grp text',
             'least squares with an L1 penalty (lasso), or L1 and L2 (elastic net)'),
            ('gpu_fit_summary', 'data', 'none',
             $$, y text DEFAULT 'y', x text[] DEFAULT NULL, weights text DEFAULT NULL$$,
             'weight float8, y float8, x float8[]',
             'a few weighted rows on which any dense fit gives the same answer as on the whole input'),
            ('gpu_nnls_sparse', 'matrix and y', 'key_type',
             $$, intercept boolean DEFAULT false, l2 float8 DEFAULT 0, tolerance float8 DEFAULT 1e-10,
               max_iterations integer DEFAULT NULL$$,
             'col_id KEY, FIT',
             'non-negative least squares on a sparse matrix of (row_id, col_id, value)'),
            ('gpu_lasso_sparse', 'matrix and y', 'key_type',
             $$, l1 float8 DEFAULT 1, l2 float8 DEFAULT 0, intercept boolean DEFAULT true,
               positive boolean DEFAULT false, tolerance float8 DEFAULT 1e-10, max_iterations integer DEFAULT NULL$$,
             'col_id KEY, FIT',
             'lasso or elastic net on a sparse matrix of (row_id, col_id, value)')
        ), input_forms (inputs, parameters) AS (VALUES
            ('edges', 'edges text'),
            ('edges', 'edges regclass'),
            ('data', 'data text'),
            ('data', 'data regclass'),
            ('matrix and y', 'matrix text, y text'),
            ('matrix and y', 'matrix text, y regclass'),
            ('matrix and y', 'matrix regclass, y text'),
            ('matrix and y', 'matrix regclass, y regclass')
        ), key_forms (keys, parameter, key_type) AS (VALUES
            ('none', '', ''),
            ('key_type', '', 'bigint'),
            ('key_type', ', key_type anyelement', 'anyelement'),
            ('start', ', start bigint', 'bigint'),
            ('start', ', start smallint[]', 'bigint'),
            ('start', ', start integer[]', 'bigint'),
            ('start', ', start anyarray', 'anyelement')
        )
        SELECT * FROM algorithms JOIN input_forms USING (inputs) JOIN key_forms USING (keys)
    LOOP
        signature := pg_catalog.format('%s(%s%s%s)', overload.name, overload.parameters, overload.parameter, overload.options);
        EXECUTE pg_catalog.format(
            'CREATE FUNCTION %s RETURNS TABLE (%s) AS %L LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support',
            signature,
            pg_catalog.replace(pg_catalog.replace(overload.columns, 'KEY', overload.key_type), 'FIT',
                               'coefficient float8, residual_norm float8, optimality float8, converged boolean'),
            'MODULE_PATHNAME');
        EXECUTE pg_catalog.format('COMMENT ON FUNCTION %s IS %L',
                                  pg_catalog.regexp_replace(signature, ' DEFAULT [^,)]+', '', 'g'), overload.comment);
    END LOOP;
END
$declare$;
