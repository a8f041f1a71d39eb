/* A spanning forest, rooted and numbered in preorder without a depth-first search. */
#ifndef GPUGRAPH_PREORDER_H
#define GPUGRAPH_PREORDER_H

#include "dataset/edges.h"

typedef struct __attribute__((aligned(16))) TreeNode {
    uint32_t node;
    uint32_t parent_node; /* NO_NODE for a root */
    uint32_t parent_edge; /* an index into the input, unless the node is a root */
    uint32_t end;         /* the preorder number that follows the node's subtree */
} TreeNode;

/* Returns the nodes in preorder, tree after tree. The forest, its roots and their order are arbitrary. */
TreeNode *list_nodes_in_preorder(Edges edges);

#endif
