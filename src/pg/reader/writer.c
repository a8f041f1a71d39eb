#include "pg/reader/writer.h"

#include "common/protocol.h"
#include "common/schema.h"
#include "pg/ipc/progress.h"

#include "utils/memutils.h"

Writer *open_writer(Channel *channel, const Layout *layout, const char *cost_hint, RowAppender *append_row)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "gpugraph writer", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller_memory = MemoryContextSwitchTo(memory);
    Writer *writer = palloc0(sizeof(Writer));
    writer->layout = layout;
    writer->cost_hint = cost_hint;
    writer->channel = channel;
    writer->memory = memory;
    writer->row_memory = AllocSetContextCreate(memory, "gpugraph row", ALLOCSET_DEFAULT_SIZES);
    for (int f = 0; f < layout->field_count; f++)
        writer->has_row_allocations |= layout->fields[f].is_array || layout->fields[f].length < 0;

    writer->algorithm = algorithms[layout->algorithm_id];
    writer->has_isolated_node_table =
        resolve_request_schema(&channel->control->request, TABLE_ISOLATED_NODES).roles;
    TableSchema schema = resolve_request_schema(&channel->control->request, layout->table);
    writer->has_edge_weights = has_edge_weights(&schema);
    writer->append_row = append_row;
    writer->batch = create_batch(writer->channel, layout->table);
    /* The width of a row without arrays. append_dense_row() sets the width of a row with arrays. */
    if (layout->table == TABLE_OBSERVATIONS)
        writer->batch.width =
            (uint32)(1 + layout->field_count - writer->batch.key_count - (layout->weight_field != NO_FIELD));
    MemoryContextSwitchTo(caller_memory);
    return writer;
}

void write_row(Writer *writer, const Datum *values, const bool *nulls)
{
    writer->read_row_count++;
    if (!writer->has_row_allocations) {
        writer->append_row(writer, values, nulls);
        return;
    }
    MemoryContext caller_memory = MemoryContextSwitchTo(writer->row_memory);
    writer->append_row(writer, values, nulls);
    MemoryContextSwitchTo(caller_memory);
    if (!writer->row_memory->isReset)
        MemoryContextReset(writer->row_memory);
}

void write_key_row(Writer *writer, TableRole table, const Datum *values, int field)
{
    if (!writer->key_batch.channel) {
        MemoryContext caller_memory = MemoryContextSwitchTo(writer->memory);
        writer->key_batch = create_batch(writer->channel, table);
        MemoryContextSwitchTo(caller_memory);
    }
    append_key(&writer->key_batch, 0, values[field], &writer->layout->fields[field]);
    if (writer->key_batch.key_count > 1)
        append_key(&writer->key_batch, 1, values[GROUP_FIELD], &writer->layout->fields[GROUP_FIELD]);
    commit_rows(&writer->key_batch, 1);
}

static void publish_row_counts(Writer *writer)
{
    SharedInputState *input_state = &writer->channel->control->input_state;
    __atomic_fetch_add(&input_state->read_row_count, writer->read_row_count, __ATOMIC_RELAXED);
    __atomic_fetch_add(&input_state->null_row_count, writer->null_row_count, __ATOMIC_RELAXED);
    writer->read_row_count = writer->null_row_count = 0;
}

void report_writer_progress(Writer *writer)
{
    CHECK_FOR_INTERRUPTS();
    if (is_progress_due(writer->channel->control) || writer->read_row_count >= 65536) {
        publish_row_counts(writer);
        report_progress(writer->channel->control, true);
    }
}

void close_writer(Writer *writer)
{
    send_batch(&writer->batch);
    send_batch(&writer->key_batch);
    send_batch(&writer->ranked_batch);
    publish_row_counts(writer);
    MemoryContextDelete(writer->memory);
}
