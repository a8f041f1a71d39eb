\echo Use "ALTER EXTENSION gpugraph UPDATE" to load this file. \quit

-- A start of one key, of any type. The integer overloads keep such calls from being ambiguous.

CREATE FUNCTION gpu_bfs(edges text, start smallint, direction text DEFAULT 'out', max_depth integer DEFAULT NULL)
RETURNS TABLE (node bigint, depth integer, parent bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_bfs(text, smallint, text, integer)
IS 'breadth-first search: each node reached from the starts, with its depth and parent';

CREATE FUNCTION gpu_bfs(edges text, start integer, direction text DEFAULT 'out', max_depth integer DEFAULT NULL)
RETURNS TABLE (node bigint, depth integer, parent bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_bfs(text, integer, text, integer)
IS 'breadth-first search: each node reached from the starts, with its depth and parent';

CREATE FUNCTION gpu_bfs(edges text, start text, direction text DEFAULT 'out', max_depth integer DEFAULT NULL)
RETURNS TABLE (node text, depth integer, parent text)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_bfs(text, text, text, integer)
IS 'breadth-first search: each node reached from the starts, with its depth and parent';

CREATE FUNCTION gpu_bfs(edges text, start anynonarray, direction text DEFAULT 'out', max_depth integer DEFAULT NULL)
RETURNS TABLE (node anynonarray, depth integer, parent anynonarray)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_bfs(text, anynonarray, text, integer)
IS 'breadth-first search: each node reached from the starts, with its depth and parent';

CREATE FUNCTION gpu_bfs(edges regclass, start smallint, direction text DEFAULT 'out', max_depth integer DEFAULT NULL)
RETURNS TABLE (node bigint, depth integer, parent bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_bfs(regclass, smallint, text, integer)
IS 'breadth-first search: each node reached from the starts, with its depth and parent';

CREATE FUNCTION gpu_bfs(edges regclass, start integer, direction text DEFAULT 'out', max_depth integer DEFAULT NULL)
RETURNS TABLE (node bigint, depth integer, parent bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_bfs(regclass, integer, text, integer)
IS 'breadth-first search: each node reached from the starts, with its depth and parent';

CREATE FUNCTION gpu_bfs(edges regclass, start text, direction text DEFAULT 'out', max_depth integer DEFAULT NULL)
RETURNS TABLE (node text, depth integer, parent text)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_bfs(regclass, text, text, integer)
IS 'breadth-first search: each node reached from the starts, with its depth and parent';

CREATE FUNCTION gpu_bfs(edges regclass, start anynonarray, direction text DEFAULT 'out', max_depth integer DEFAULT NULL)
RETURNS TABLE (node anynonarray, depth integer, parent anynonarray)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_bfs(regclass, anynonarray, text, integer)
IS 'breadth-first search: each node reached from the starts, with its depth and parent';

CREATE FUNCTION gpu_shortest_paths(edges text, start smallint, direction text DEFAULT 'out')
RETURNS TABLE (node bigint, distance float8, parent bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_shortest_paths(text, smallint, text)
IS 'weighted shortest paths: each node reached from the starts, with its distance and parent';

CREATE FUNCTION gpu_shortest_paths(edges text, start integer, direction text DEFAULT 'out')
RETURNS TABLE (node bigint, distance float8, parent bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_shortest_paths(text, integer, text)
IS 'weighted shortest paths: each node reached from the starts, with its distance and parent';

CREATE FUNCTION gpu_shortest_paths(edges text, start text, direction text DEFAULT 'out')
RETURNS TABLE (node text, distance float8, parent text)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_shortest_paths(text, text, text)
IS 'weighted shortest paths: each node reached from the starts, with its distance and parent';

CREATE FUNCTION gpu_shortest_paths(edges text, start anynonarray, direction text DEFAULT 'out')
RETURNS TABLE (node anynonarray, distance float8, parent anynonarray)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_shortest_paths(text, anynonarray, text)
IS 'weighted shortest paths: each node reached from the starts, with its distance and parent';

CREATE FUNCTION gpu_shortest_paths(edges regclass, start smallint, direction text DEFAULT 'out')
RETURNS TABLE (node bigint, distance float8, parent bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_shortest_paths(regclass, smallint, text)
IS 'weighted shortest paths: each node reached from the starts, with its distance and parent';

CREATE FUNCTION gpu_shortest_paths(edges regclass, start integer, direction text DEFAULT 'out')
RETURNS TABLE (node bigint, distance float8, parent bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_shortest_paths(regclass, integer, text)
IS 'weighted shortest paths: each node reached from the starts, with its distance and parent';

CREATE FUNCTION gpu_shortest_paths(edges regclass, start text, direction text DEFAULT 'out')
RETURNS TABLE (node text, distance float8, parent text)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_shortest_paths(regclass, text, text)
IS 'weighted shortest paths: each node reached from the starts, with its distance and parent';

CREATE FUNCTION gpu_shortest_paths(edges regclass, start anynonarray, direction text DEFAULT 'out')
RETURNS TABLE (node anynonarray, distance float8, parent anynonarray)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED SUPPORT gpugraph_support;
COMMENT ON FUNCTION gpu_shortest_paths(regclass, anynonarray, text)
IS 'weighted shortest paths: each node reached from the starts, with its distance and parent';

-- An input is text, which PostgreSQL does not look into. These make a view depend on the relations that it names.

CREATE FUNCTION gpugraph_bind(input text, VARIADIC bindings "any") RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpugraph_bind IS 'an input as a view stores it, with its search_path and its relations';

CREATE FUNCTION gpugraph_event_trigger() RETURNS event_trigger
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION gpugraph_event_trigger IS 'binds the inputs of calls when a view is defined';

CREATE EVENT TRIGGER gpugraph_command_start ON ddl_command_start
WHEN TAG IN ('CREATE MATERIALIZED VIEW', 'REFRESH MATERIALIZED VIEW', 'CREATE TABLE AS', 'SELECT INTO')
EXECUTE FUNCTION gpugraph_event_trigger();
ALTER EVENT TRIGGER gpugraph_command_start ENABLE ALWAYS;

CREATE EVENT TRIGGER gpugraph_command_end ON ddl_command_end
WHEN TAG IN ('CREATE VIEW', 'CREATE SCHEMA')
EXECUTE FUNCTION gpugraph_event_trigger();
ALTER EVENT TRIGGER gpugraph_command_end ENABLE ALWAYS;
