/* Replaces every key's offset or code by its rank, so that the smaller id is the smaller key. */
#ifndef GPUGRAPH_NUMBERING_H
#define GPUGRAPH_NUMBERING_H

#include "common/schema.h"
#include "common/size_limits.h"
#include "dataset/dataset.h"
#include "primitives/id_set.h"

/* The key columns of one key space that have rows. */
typedef struct SpaceColumns {
    int count;
    struct {
        KeyColumn *column;
        size_t row_count;
    } items[MAX_KEY_COLUMNS * TABLE_ROLE_COUNT];
} SpaceColumns;

typedef struct IdRange {
    uint32_t first;
    size_t span;
} IdRange;

SpaceColumns list_space_columns(Dataset *dataset, int space_id);

/* The range of a space's ids, after interning them if they are too sparse for a bitmap. */
IdRange compact_ids(Dataset *dataset, int space_id);

/* Converts all ids of the space to codes, and returns their range. */
IdRange intern_space(Dataset *dataset, int space_id);

/* The ids that occur in `columns`, minus range.first. */
IdSet find_present_ids(SpaceColumns columns, IdRange range);

/* Numbers every key space. The ids of SPACE_MATCH_VALUES are in no order, and its keys are released. */
void number_keys(Dataset *dataset);

/* Replaces each id by host_ranks[id], which is the same for the representations of equal keys. */
void merge_equal_keys(Dataset *dataset, int space_id, const uint32_t *host_ranks);

#endif
