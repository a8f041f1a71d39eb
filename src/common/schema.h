/* The tables that the engine receives. A row is its key columns, then its float64 values. */
#ifndef GPUGRAPH_SCHEMA_H
#define GPUGRAPH_SCHEMA_H

#include "common/size_limits.h"

typedef enum TableRole : uint32_t {
    TABLE_EDGES,
    TABLE_ISOLATED_NODES, /* of rows that give no edge; without this table they are sent as self-loops */
    TABLE_STARTS,
    TABLE_TARGETS,
    TABLE_OBSERVATIONS,
    TABLE_BOUNDS, /* one row for each term, or none */
    TABLE_MODEL,  /* the coefficient of any intercept, then of each term */
    TABLE_PREDICTIONS,
    TABLE_CATEGORIES,      /* see kernels/fit/categories.h */
    TABLE_PENALTY_FACTORS, /* one row for each term, or none */
    TABLE_L1_VALUES,       /* of a path, descending; none for the default */
    TABLE_MATRIX,
    TABLE_RESPONSES,
    TABLE_NULL_ROWS, /* the matrix rows that contain a NULL */
    TABLE_MATCH_VALUES,
    TABLE_RANKED_MATCH_VALUES,
    TABLE_ROLE_COUNT
} TableRole;

typedef enum ColumnRole : uint8_t {
    ROLE_NONE,
    ROLE_SOURCE,
    ROLE_TARGET,
    ROLE_NODE,
    ROLE_GROUP,
    ROLE_ROW_ID,
    ROLE_COLUMN_ID,
    ROLE_MATCH_VALUE,
    ROLE_LENGTH, /* the column `weight`, or else `cost` */
    ROLE_WEIGHT,
    ROLE_EDGE_ID, /* the bits of an int64_t */
    ROLE_TIME,    /* likewise: microseconds, from the column that order_by names */
    ROLE_TERMS,   /* 1 to MAX_TERMS values */
    ROLE_VALUE,
    ROLE_LOWER,
    ROLE_UPPER
} ColumnRole;

/* The keys of one space are compared with each other, and are numbered together. */
typedef enum KeySpaceId : uint8_t {
    SPACE_NODES,
    SPACE_GROUPS,
    SPACE_ROWS,
    SPACE_COLUMNS,
    SPACE_MATCH_VALUES,        /* equal exactly if their bytes are; numbered in any order */
    SPACE_RANKED_MATCH_VALUES, /* the values that only the extension can compare */
    SPACE_COUNT,
    SPACE_NONE = SPACE_COUNT /* of a value column */
} KeySpaceId;

/* A set of column roles. */
typedef uint32_t RoleSet;
#define ROLE_BIT(role) ((RoleSet)1 << (role))

/* The columns that one call sends for a table. */
typedef struct TableSchema {
    RoleSet roles; /* empty if the algorithm has no such table */
    int key_count;
    ColumnRole key_roles[MAX_KEY_COLUMNS];
    KeySpaceId key_spaces[MAX_KEY_COLUMNS];
    uint32_t min_width, max_width; /* values per row */
} TableSchema;

static inline bool has_column(const TableSchema *schema, ColumnRole role)
{
    return schema->roles & ROLE_BIT(role);
}

static inline bool has_edge_weights(const TableSchema *schema)
{
    return has_column(schema, ROLE_LENGTH) || has_column(schema, ROLE_WEIGHT);
}

#endif
