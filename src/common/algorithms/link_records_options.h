/* The options of gpu_link_records. */
#ifndef GPUGRAPH_LINK_RECORDS_OPTIONS_H
#define GPUGRAPH_LINK_RECORDS_OPTIONS_H

#include <stdint.h>

typedef struct LinkRecordsOptions {
    int32_t max_shared; /* or UNLIMITED */
} LinkRecordsOptions;

#endif
