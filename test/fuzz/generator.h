/* Derives from the fuzzer's input a request and rows that the extension could send. */
#ifndef GPUGRAPH_FUZZ_GENERATOR_H
#define GPUGRAPH_FUZZ_GENERATOR_H

#include "bytes.h"
#include "common/protocol.h"
#include "dataset/dataset.h"

/* The properties that all messages of a call share. */
typedef struct Generator {
    Bytes bytes;
    uint32_t key_counts[SPACE_COUNT];
    int64_t key_base;
    uint32_t key_stride;
    uint32_t term_count;
    bool has_extreme_values;
    bool is_logistic, has_basis;
} Generator;

/* Also initializes the generator's other fields from `bytes`. */
Request generate_request(Generator *generator);

/* The total for a table that has a schema. */
uint32_t generate_row_count(Generator *generator, TableRole role);

/* Writes the rows first_row to first_row + row_count - 1 of the table `role` to `ring_slot`. */
Message generate_rows(Generator *generator, const Dataset *dataset, TableRole role, uint32_t first_row,
                      uint32_t row_count, char *ring_slot);

#endif
