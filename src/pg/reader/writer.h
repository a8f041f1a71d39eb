/* Validates an input's rows and converts them to rows of the engine's tables, in the leader or a worker. */
#ifndef GPUGRAPH_PG_WRITER_H
#define GPUGRAPH_PG_WRITER_H

#include "pg/base/compat.h"

#include "common/descriptor.h"
#include "common/schema.h"
#include "pg/ipc/channel.h"
#include "pg/reader/batch.h"
#include "pg/reader/layout.h"

typedef struct Writer Writer;
typedef void RowAppender(Writer *writer, const Datum *values, const bool *nulls);

struct Writer {
    const Algorithm *algorithm;
    const Layout *layout;
    const char *cost_hint;
    const struct Model *model; /* in FAMILY_MODEL */
    Channel *channel;
    struct CategoryDictionary *categories; /* opened on first use */
    Batch batch;
    Batch key_batch;                       /* isolated nodes, or the rows of a sparse fit with a NULL */
    Batch ranked_batch;                    /* TABLE_RANKED_MATCH_VALUES */
    struct Matcher *matchers;              /* of records, by field; created on first use */
    uint64 read_row_count, null_row_count; /* not yet added to SharedInputState */
    MemoryContext memory, row_memory;
    bool has_row_allocations;
    bool has_isolated_node_table;
    bool has_edge_weights; /* the first value of a row */
    RowAppender *append_row;
};

Writer *open_writer(Channel *channel, const Layout *layout, const char *cost_hint, RowAppender *append_row);
void write_row(Writer *writer, const Datum *values, const bool *nulls);

/* Appends the key of `field` to `table`, whose only other column can be the group. A writer has at most one
 * such table. */
void write_key_row(Writer *writer, TableRole table, const Datum *values, int field);

/* Checks for interrupts, publishes the row counts periodically, and sends a progress notice if due. */
void report_writer_progress(Writer *writer);
void close_writer(Writer *writer);

#endif
