/* The nodes are grouped by depth after the traversal, so that its loop over levels stays on the GPU. */
#include "primitives/levels.h"

#include "primitives/arrays.h"
#include "primitives/csr.h"
#include "runtime/memory.h"

DEVICE_INLINE void clamp_depth(size_t node, const uint32_t *depths, uint32_t level_count, uint32_t *rows)
{
    rows[node] = MIN(depths[node], level_count);
}

Csr group_nodes_by_depth(const uint32_t *depths, uint32_t node_count, uint32_t level_count)
{
    uint32_t *rows = NEW(uint32_t, node_count), *nodes = create_identity(node_count);
    LAUNCH(clamp_depth, node_count, depths, level_count, rows);
    /* The unreached nodes form an extra row, which is then dropped. */
    Csr levels = group_into_csr(&rows, &nodes, node_count, level_count + 1);
    RELEASE(rows);
    uint64_t reached_count;
    download_memory(&reached_count, &levels.offsets[level_count], sizeof reached_count);
    levels.row_count = level_count;
    levels.column_count = node_count;
    levels.entry_count = reached_count;
    return levels;
}
