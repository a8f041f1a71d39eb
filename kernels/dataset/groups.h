/*
 * group_by for graphs. Each pair of a group and a key becomes a node, so an algorithm runs once on the
 * disjoint union. Within a group, the ids keep the order of the keys.
 */
#ifndef GPUGRAPH_GROUPS_H
#define GPUGRAPH_GROUPS_H

#include "dataset/dataset.h"
#include "dataset/job.h"

/* Renumbers the nodes of a numbered dataset, and drops its group columns. Does nothing without them. */
void separate_groups(Dataset *dataset);

/* Appends the column `grp` to the result of separated groups, and converts its nodes back to keys. */
void restore_groups(Job *job);

#endif
