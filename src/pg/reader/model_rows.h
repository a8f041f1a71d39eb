/* Evaluates the terms of a fitted model on the rows of an input. */
#ifndef GPUGRAPH_MODEL_ROWS_H
#define GPUGRAPH_MODEL_ROWS_H

#include "pg/base/compat.h"

#include "pg/reader/writer.h"

/* A number column, an element of an array column, or a category of a text column. */
typedef struct ModelTerm {
    int field;
    int field_end; /* the index after the last term of this field */
    int subscript;
    int label_offset, label_length; /* in the bytes that follow the terms */
    Oid collation;                  /* of the label: C unless the column's is nondeterministic */
    int position;                   /* among the model's terms, without the intercept */
    double coefficient;
} ModelTerm;

/* It has no pointers, so that it can be copied to parallel workers. */
typedef struct Model {
    double intercept;
    bool has_logit_link;
    int term_count;
    ModelTerm terms[FLEXIBLE_ARRAY_MEMBER]; /* in the order of compare_model_terms() */
} Model;

/* `labels` is the address that label_offset counts from. */
int compare_model_terms(const void *first_term, const void *second_term, void *labels);

/* The fields are the id, then the terms' columns. */
void append_prediction_row(Writer *writer, const Datum *values, const bool *nulls);

/* The fields are the terms' columns, y, then any weight. */
void append_model_observation(Writer *writer, const Datum *values, const bool *nulls);

#endif
