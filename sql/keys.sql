-- Key types: equality, ordering and output type.
CREATE SCHEMA keys;
SET search_path = keys, public;
\pset null (null)

-- Integers of any width can be mixed, and are returned as bigint by default.
CREATE DOMAIN account AS integer;
SELECT node, pg_typeof(node) FROM gpu_wcc('SELECT (-1)::smallint, 4294967295::oid') ORDER BY node;
SELECT node, pg_typeof(node) FROM gpu_wcc('SELECT 1::account, 2::bigint') ORDER BY node;
SELECT node, pg_typeof(node) FROM gpu_wcc('VALUES (1, 2)', NULL::int) ORDER BY node;

-- The output type does not change the order: 9 is smaller than 10.
SELECT node, component, pg_typeof(node) FROM gpu_wcc('VALUES (10, 9)', NULL::text) ORDER BY node;

SELECT * FROM gpu_wcc($$VALUES ('b', 'B'), ('', 'a'), ('a ', NULL)$$, NULL::text) ORDER BY node COLLATE "C";
SELECT * FROM gpu_wcc($$SELECT 'a'::varchar(3), 'b'::text$$, NULL::text) ORDER BY node;
SELECT * FROM gpu_wcc($$SELECT 'ff000000-0000-0000-0000-000000000001'::uuid, '00000000-0000-0000-0000-0000000000ff'::uuid$$,
                      NULL::uuid) ORDER BY node;

-- Equal keys are one node, in their bytewise smallest representation.
SELECT * FROM gpu_scc('VALUES (1.00, 10), (10, 1.0), (9, 10)', key_type => NULL::numeric) ORDER BY node;
SELECT * FROM gpu_bfs('VALUES (1.0, 2.0)', ARRAY[1.0, 7.5]) ORDER BY node;
SELECT node, size FROM gpu_scc($$VALUES ('a'::char(3), 'b'::char(2)), ('b  ', 'a')$$, NULL::text) ORDER BY node;
SELECT count(*) FROM gpu_scc($$VALUES ('0'::float8, '-0'::float8), ('NaN', 'NaN'), ('NaN', 0)$$, key_type => NULL::float8);
SELECT count(*) FROM gpu_scc($$SELECT interval '1 day', interval '24 hours'$$, NULL::interval);

CREATE EXTENSION citext;
SELECT * FROM gpu_scc($$VALUES ('ann'::citext, 'Bob'::citext), ('BOB', 'Ann')$$, NULL::citext) ORDER BY node;

-- Any type with a B-tree operator class, in its own order.
CREATE TYPE stage AS ENUM ('plan', 'build', 'announce');
CREATE TYPE place AS (tenant int, name text);
SELECT * FROM gpu_wcc($$SELECT 'announce'::stage, 'plan'::stage$$, NULL::stage) ORDER BY node;
SELECT * FROM gpu_wcc($$SELECT (10, 'a')::place, (9, 'b')::place$$, NULL::place) ORDER BY node;
SELECT * FROM gpu_wcc($$SELECT inet '192.0.2.10', inet '192.0.2.9'$$, NULL::inet) ORDER BY node;
SELECT * FROM gpu_wcc($$SELECT bytea '\x0100', bytea '\x01'$$, NULL::bytea) ORDER BY node;
SELECT * FROM gpu_wcc('SELECT ARRAY[1, 2], ARRAY[1]', NULL::int[]) ORDER BY node;
