#include "primitives/arrays.h"

#include "backend/device.h"
#include "runtime/memory.h"

void *reserve_block(void *block, size_t count, size_t item_size)
{
    if (block && count <= get_block_size(block) / item_size)
        return block;
    /* Growing needs a copy on the GPU, but only an mremap() for a large host block. */
    size_t extra_count =
        BACKEND_MEMORY_SPACE == MEMORY_GPU || count * item_size < (1 << 20) ? count / 2 : count / 16;
    return resize_block(BACKEND_MEMORY_SPACE, block, count + extra_count, item_size);
}

DEVICE_INLINE void store_index(size_t i, uint32_t *ids)
{
    ids[i] = (uint32_t)i;
}

uint32_t *fill_identity(uint32_t *ids, size_t count)
{
    LAUNCH(store_index, count, ids);
    return ids;
}

uint32_t *create_identity(size_t count)
{
    return fill_identity(NEW(uint32_t, count), count);
}

DEVICE_INLINE void store_inverse_index(size_t index, const uint32_t *order, uint32_t *inverse)
{
    inverse[order[index]] = (uint32_t)index;
}

uint32_t *create_inverse(const uint32_t *order, size_t count)
{
    uint32_t *inverse = NEW(uint32_t, count);
    LAUNCH(store_inverse_index, count, order, inverse);
    return inverse;
}

DEVICE_INLINE void relabel_id(size_t i, uint32_t *ids, const uint32_t *labels)
{
    ids[i] = labels[ids[i]];
}

void relabel_ids(uint32_t *ids, size_t count, const uint32_t *labels)
{
    LAUNCH(relabel_id, count, ids, labels);
}

DEVICE_INLINE void store_double(size_t i, double *values, double value)
{
    values[i] = value;
}

double *create_doubles(size_t count, double value)
{
    double *values = NEW(double, count);
    LAUNCH(store_double, count, values, value);
    return values;
}
