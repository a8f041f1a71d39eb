/* Converts fits to result columns, with one row for each term of each fit. */
#ifndef GPUGRAPH_RESULT_COLUMNS_H
#define GPUGRAPH_RESULT_COLUMNS_H

#include "dataset/job.h"
#include "fit/fits.h"

/* `intercept_term` is the id that the term column contains for the intercept. Returns each row's group. */
uint32_t *add_fit_columns(Job *job, Fits fits, uint32_t intercept_term);

/* Records aliased terms, failures to converge and the iteration count, as add_fit_columns() does. */
void collect_solver_findings(Job *job, Fits fits);

/* `values` names the result columns that may have overflowed. */
[[noreturn]] void raise_overflow_error(const char *values);

#endif
