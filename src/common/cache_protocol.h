/*
 * The graph cache as the extension and its engine see it. The extension decides whether an input is
 * unchanged. The engine stores each graph under an id that is never reused, and may drop any graph at any
 * time.
 */
#ifndef GPUGRAPH_CACHE_PROTOCOL_H
#define GPUGRAPH_CACHE_PROTOCOL_H

#include <stdint.h>

#define MAX_CACHED_GRAPHS 16

typedef enum CacheAction : uint32_t {
    CACHE_BYPASS,
    CACHE_STORE, /* all rows are sent, and the graph is kept after the call */
    CACHE_LOAD   /* only the starts are sent */
} CacheAction;

typedef struct CacheRequest {
    CacheAction action;
    uint32_t stores_weights; /* the edges have a value, whether or not the algorithm reads it */
    uint64_t graph_id;
    uint64_t backend_bytes;                /* that the extension holds for a stored graph */
    uint64_t valid_ids[MAX_CACHED_GRAPHS]; /* every other graph is dropped */
} CacheRequest;

/* After the last two the reply has no result, and the extension repeats the call. */
typedef enum CacheStatus : uint32_t {
    CACHE_OK,
    CACHE_NOT_STORED,
    CACHE_NOT_FOUND,
    CACHE_UNUSABLE /* for lack of memory, or because a start needs ranking */
} CacheStatus;

static inline bool has_result(CacheStatus status)
{
    return status <= CACHE_NOT_STORED;
}

#endif
