/* The terms of a dense fit, which are known once its input has been read. */
#ifndef GPUGRAPH_PG_DENSE_TERMS_H
#define GPUGRAPH_PG_DENSE_TERMS_H

#include "pg/base/compat.h"

#include "common/protocol.h"
#include "pg/keys/keys.h"
#include "pg/reader/sink.h"

typedef struct DenseTerms {
    int term_count;
    Keys *names;             /* of each term, and then of the intercept */
    double *term_indexes;    /* the rows of TABLE_CATEGORIES */
    size_t term_index_count; /* 0 without a categorical column */
} DenseTerms;

/* With `omits_first_category`, the first value of each categorical column has no term. */
DenseTerms build_dense_terms(const InputScan *scan, int first_term_field, const SharedInputState *input_state,
                             bool omits_first_category);

#endif
