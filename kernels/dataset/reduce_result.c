#include "dataset/reduce_result.h"

#include "backend/device.h"
#include "common/result_format.h"
#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/groups.h"
#include "dataset/key_list.h"
#include "dataset/result.h"
#include "dataset/select_rows.h"
#include "runtime/memory.h"

#define MIN_UNUSED_KEY_FACTOR 4

DEVICE_INLINE void gather_element(size_t i, RowList rows, Column from, void *to)
{
    size_t row = from.element_count == 1 ? i : i / from.element_count;
    size_t source =
        (rows.indexes ? rows.indexes[row] : row) * from.element_count + (i - row * from.element_count);
    if (from.encoding == ENCODING_ROW_INDEX)
        ((uint32_t *)to)[i] = (uint32_t)source;
    else if (from.encoding == ENCODING_UINT32)
        ((uint32_t *)to)[i] = ((const uint32_t *)from.data)[source];
    else if (from.encoding == ENCODING_BOOL)
        ((uint8_t *)to)[i] = ((const uint8_t *)from.data)[source];
    else
        ((uint64_t *)to)[i] = ((const uint64_t *)from.data)[source];
}

/* A copy, since the column may be memoized in the job. */
static Column gather_column(Column column, RowList rows)
{
    Column gathered = column;
    size_t count = rows.count * column.element_count;
    gathered.encoding = column.encoding == ENCODING_ROW_INDEX ? ENCODING_UINT32 : column.encoding;
    gathered.data = allocate_block(BACKEND_MEMORY_SPACE, count, get_encoded_size(gathered.encoding));
    LAUNCH(gather_element, count, rows, column, gathered.data);
    return gathered;
}

DEVICE_INLINE void assign_own_key(size_t row, uint32_t *ids, uint32_t first_id, uint32_t *chosen)
{
    chosen[first_id + row] = ids[row] == NO_NODE ? 0 : ids[row];
    ids[row] = ids[row] == NO_NODE ? NO_NODE : first_id + (uint32_t)row;
}

static bool is_node_column(Column column)
{
    return column.key_space == SPACE_NODES && column.encoding != ENCODING_OMITTED;
}

/* Each cell gets an id of its own, after those for notices: the smallest key, a start and a target. */
static void replace_keys(Job *job, size_t key_count)
{
    Result *result = &job->result;
    Finding *start = &result->findings[FINDING_ISOLATED_START],
            *target = &result->findings[FINDING_ISOLATED_TARGET];
    uint32_t first_ids[] = {0, start->count > 0 ? start->key_id : 0, target->count > 0 ? target->key_id : 0},
             next_id = 3;
    uint32_t *chosen = NEW(uint32_t, key_count);
    copy_memory(chosen, first_ids, sizeof first_ids);
    for (Column *column = result->columns; column < result->columns + result->column_count; column++)
        if (is_node_column(*column)) {
            LAUNCH(assign_own_key, result->row_count, (uint32_t *)column->data, next_id, chosen);
            next_id += (uint32_t)result->row_count;
        }
    KeyList all_keys = job->dataset->spaces[SPACE_NODES].keys;
    result->node_keys.width = all_keys.width;
    append_keys(&result->node_keys, all_keys, chosen, key_count);
    start->key_id = first_ids[1] != 0;
    target->key_id = first_ids[2] != 0 ? 2 : 0;
    synchronize_device();
    RELEASE(chosen);
}

void reduce_result(Job *job, const Selection *selection, bool can_replace_keys)
{
    Result *result = &job->result;
    restore_groups(job);
    RowList rows = select_rows(job, selection);
    size_t key_count = 3;
    for (int c = 0; c < result->column_count; c++) {
        if (selection->omitted_columns >> c & 1)
            result->columns[c].encoding = ENCODING_OMITTED;
        key_count += is_node_column(result->columns[c]) ? rows.count : 0;
    }
    bool replaces_keys =
        can_replace_keys && MIN_UNUSED_KEY_FACTOR * key_count <= job->dataset->spaces[SPACE_NODES].keys.count;
    for (Column *column = result->columns; column < result->columns + result->column_count; column++)
        if (column->encoding != ENCODING_OMITTED &&
            (rows.indexes || (replaces_keys && is_node_column(*column))))
            *column = gather_column(*column, rows);
    result->row_count = rows.count;
    RELEASE(rows.indexes);
    if (replaces_keys)
        replace_keys(job, key_count);
}
