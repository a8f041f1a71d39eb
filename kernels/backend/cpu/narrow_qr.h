/* The QR update for few columns, where LAPACK spends most of its time on copies and calls. */
#ifndef GPUGRAPH_NARROW_QR_H
#define GPUGRAPH_NARROW_QR_H

#include "backend/cpu/row_selection.h"

/* In doubles. */
static constexpr size_t NARROW_QR_SCRATCH_LENGTH = 50000;

/*
 * Adds selected rows to the row-major `r_factor`, and advances the selection past them. It leaves the rest to
 * the caller: all rows if the width or the processor is unsuitable, and otherwise those from a value of
 * extreme magnitude.
 */
void update_narrow_qr(double *r_factor, size_t width, RowSelection *selection, double *scratch);

#endif
