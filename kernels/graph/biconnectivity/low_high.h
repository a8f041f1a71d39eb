/* The low and high values of a spanning forest's subtrees, from which bridges and blocks follow. */
#ifndef GPUGRAPH_LOW_HIGH_H
#define GPUGRAPH_LOW_HIGH_H

#include "backend/bits.h"
#include "dataset/job.h"
#include "graph/biconnectivity/preorder.h"

/* Both arrays are indexed by preorder number. */
typedef struct TaggedForest {
    TreeNode *tree_nodes; /* a bridge is given by its row with the smallest edge id */
    /*
     * The smallest and largest preorder number in the subtree or among its neighbors. A tree edge counts only
     * if the input has it more than once in the same direction.
     */
    Pair *extents;
} TaggedForest;

/* Of the job's edges, as undirected. Ends the build phase, and reports each pass over the edges. */
TaggedForest build_tagged_forest(Job *job);

/* Whether `extent` lies in the subtree of the node with the number `preorder`. */
DEVICE_INLINE bool is_within_subtree(Pair extent, uint32_t preorder, TaggedForest forest)
{
    return extent.first >= preorder && extent.second < forest.tree_nodes[preorder].end;
}

#endif
