/* Reads a fitted model, and finds the columns of the data that its terms name. */
#ifndef GPUGRAPH_MODEL_INPUT_H
#define GPUGRAPH_MODEL_INPUT_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/query/input.h"

#include "lib/stringinfo.h"

typedef struct ModelRow {
    char *term;
    double coefficient;
    double ordinal; /* the model's column of that name, or else the position of the row */
} ModelRow;

typedef struct ModelRows {
    ModelRow *rows; /* any intercept, then the terms by ordinal */
    int count;
    bool has_intercept;
} ModelRows;

ModelRows read_model_rows(const Call *call);

/* Returns a Model and its labels. Appends the columns of `data` that its terms use to `columns`. */
StringInfoData bind_model(ModelRows rows, const Input *data, List **columns);

#endif
