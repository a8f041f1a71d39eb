/* Matches a sparse matrix with y, subtracts large offsets and weights the rows. */
#ifndef GPUGRAPH_SPARSE_INPUT_H
#define GPUGRAPH_SPARSE_INPUT_H

#include "dataset/job.h"
#include "fit/fit_state.h"
#include "primitives/csr.h"

/* Fills in the matrices and `sparse` of the job's FitState. Returns false if it sets `data_error`. */
[[nodiscard]] bool prepare_sparse_input(Job *job);

/* The same in two steps, for other inputs. `fit` has only y and root_weights, which are not all 0. */
void build_sparse_matrices(Job *job, Entries entries, uint32_t row_count, uint32_t column_count);
void finish_sparse_input(Job *job, SparseFit fit);

#endif
