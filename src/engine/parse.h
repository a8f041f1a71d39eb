/* Checks what the backend sends before any of it is used as a size or an index. */
#ifndef GPUGRAPH_ENGINE_PARSE_H
#define GPUGRAPH_ENGINE_PARSE_H

#include "common/descriptor.h"
#include "common/protocol.h"
#include "common/selection.h"
#include "dataset/dataset.h"

/* Checks the request, and initializes `dataset` for its tables. */
void parse_request(const Request *request, Dataset *dataset);
void check_selection(const Selection *selection, int column_count);

/* Checks `message`, and returns the rows that it describes in `ring_slot`. */
Chunk parse_rows(const Dataset *dataset, const Message *message, const char *ring_slot);

#endif
