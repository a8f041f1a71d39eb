/* QR factorization of each group of a table's rows. */
#ifndef GPUGRAPH_GROUP_FACTORS_H
#define GPUGRAPH_GROUP_FACTORS_H

#include "dataset/dataset.h"
#include "fit/fits.h"

/*
 * Reduces each group's rows to an R factor of at most `table->width` rows. Group ids are below `group_count`.
 * With `intercept`, one row of each group is subtracted from the others as its origin.
 */
Groups factor_groups(const Table *table, uint32_t group_count, bool intercept);

#endif
