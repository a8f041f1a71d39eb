/*
 * Proves that two snapshots see the same rows in a heap table, without reading its all-visible blocks.
 *
 * A block is trusted if its bit in the visibility map is set and the map page has an LSN. Every write clears
 * the bit, and setting it again advances that LSN. So a block that is trusted at both times under one LSN has
 * not changed, and every snapshot sees all of its rows. The visible tuples of the other blocks are compared.
 *
 * Each function must be called after the active snapshot was taken, with the table locked.
 */
#ifndef GPUGRAPH_PG_TABLE_VERSION_H
#define GPUGRAPH_PG_TABLE_VERSION_H

#include "pg/base/compat.h"

#include "access/xlogdefs.h"
#include "lib/stringinfo.h"

typedef struct TableVersion {
    Oid table;
    StringInfoData storage; /* the file, its block count, and the values of columns that old tuples lack */
    BlockNumber block_count;
    BlockNumber untrusted_block_count;
    XLogRecPtr *map_lsns;
    uint64 *trusted_bits;  /* laid out as in the visibility map */
    StringInfoData tuples; /* of the untrusted blocks, after record_untrusted_tuples() */
} TableVersion;

/* Reads the visibility map, and allocates in the current memory context. */
TableVersion *read_table_version(Oid table);
void record_untrusted_tuples(TableVersion *version);

/* Whether the storage and the maps are equal, which proves nothing about untrusted blocks. */
bool have_equal_maps(const TableVersion *a, const TableVersion *b);

/* `recorded` must have its tuples. Adds the number of rows that were read again to `row_count`. */
bool is_table_unchanged(const TableVersion *recorded, const TableVersion *current, uint64 *row_count);

/* Takes the predicate lock of a sequential scan. It must precede read_table_version() for a scan to be
 * skipped. */
void lock_table_predicate(Oid table);

#endif
