/*
 * Categorical terms. A row of TABLE_OBSERVATIONS arrives with one code for each categorical column, and these
 * functions replace the codes by 0/1 terms. The descriptor must list CATEGORY_TABLE.
 *
 * Each row of TABLE_CATEGORIES is a term index. First comes one for each x column of an observation: NO_TERM
 * if the column is categorical. Then comes one for each code: NO_TERM for a reference category.
 */
#ifndef GPUGRAPH_CATEGORIES_H
#define GPUGRAPH_CATEGORIES_H

#include "common/schema.h"
#include "dataset/job.h"

/* Known from the start of the call, although TABLE_CATEGORIES arrives after the observations. */
static inline bool expects_categories(const Job *job)
{
    return get_table(job, TABLE_CATEGORIES)->schema.roles != 0;
}

/* Whether the observations contain codes. The input must be complete, here and below. */
static inline bool has_category_codes(const Job *job)
{
    return get_table(job, TABLE_CATEGORIES)->row_count > 0;
}

/* The width of a row (weight, terms..., y). */
uint32_t get_expanded_width(const Job *job);

/* Returns a new block with `row_count` observations from `first_row`. Requires has_category_codes(). */
double *create_expanded_rows(const Job *job, size_t first_row, size_t row_count);

/*
 * Makes every column of TABLE_OBSERVATIONS an ordinary term, so call it before reading the table's `width` or
 * `values`. It does nothing if there are no codes, as in a repeated operation.
 */
void expand_categories(Job *job);

#endif
