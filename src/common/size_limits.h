/* Size limits and sentinels that the extension and the engine share. */
#ifndef GPUGRAPH_SIZE_LIMITS_H
#define GPUGRAPH_SIZE_LIMITS_H

#include <stddef.h>
#include <stdint.h>

#define MAX_NODES INT32_MAX
#define MAX_TERMS 100000
#define MAX_TALL_TERMS 10000 /* of a dense fit with any number of rows */
#define MAX_WIDE_ROWS 10000  /* of a dense fit with more terms than that */
#define MAX_KEY_BYTES 8192
#define MAX_KEY_WORDS (MAX_KEY_BYTES / 8 + 1)
#define MAX_KEY_COLUMNS 4 /* of one input table */
#define MAX_RESULT_COLUMNS 8
#define MAX_OPTION_BYTES 128

#define NO_NODE UINT32_MAX
#define NO_TERM (-1)
#define UNLIMITED (-1) /* an integer option that is NULL */

#endif
