/* The input columns that a call's options name. */
#ifndef GPUGRAPH_NAMED_COLUMNS_H
#define GPUGRAPH_NAMED_COLUMNS_H

#include "pg/base/compat.h"

#include "pg/call/call.h"
#include "pg/query/input.h"

/* `argument` is the parameter that gave `name`, for the error. */
InputColumn *require_named_column(const Input *input, const char *name, const char *argument);

/* The column that the option `argument` names, or NULL if that is NULL or absent. */
InputColumn *find_option_column(const Call *call, const Input *input, const char *argument);

#endif
