#include "dataset/job.h"

#include "backend/device.h"

Table *get_writable_table(Job *job, TableRole role)
{
    if (job->owns_dataset)
        return &job->dataset->tables[role];
    Table *copy = &job->workspace.table_copies[role];
    if (!copy->schema.roles) {
        Table table = job->dataset->tables[role];
        for (int c = 0; c < table.schema.key_count; c++) {
            KeyColumn column = {};
            column.ids = NEW_COPY(uint32_t, table.keys[c].ids, table.row_count);
            table.keys[c] = column;
        }
        table.values = table.values ? NEW_COPY(double, table.values, table.row_count *table.width) : nullptr;
        table.edge_ids = table.edge_ids ? NEW_COPY(int64_t, table.edge_ids, table.row_count) : nullptr;
        table.times = table.times ? NEW_COPY(int64_t, table.times, table.row_count) : nullptr;
        *copy = table;
        own_table(&job->workspace.owner, copy);
    }
    return copy;
}

void discard_table(Job *job, TableRole role)
{
    if (job->owns_dataset)
        clear_table(&job->dataset->tables[role]);
}

void begin_computing(Job *job)
{
    synchronize_device();
    job->enter_phase(PHASE_COMPUTE);
}
