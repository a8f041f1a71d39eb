/* One weighted search that uses the whole device. */
#ifndef GPUGRAPH_DELTA_STEPPING_H
#define GPUGRAPH_DELTA_STEPPING_H

#include "backend/bits.h"
#include "backend/csr_matrix.h"

static constexpr uint64_t UNREACHED = UINT64_MAX;

/* The mean number of visits per node and edge above which Dijkstra's algorithm is used instead. */
static constexpr size_t MAX_MEAN_VISITS = 24;

typedef struct DistanceQuery {
    const uint32_t *starts;
    size_t start_count;
    const uint32_t *targets; /* nullptr for every node */
    size_t target_count;
    double max_distance;
} DistanceQuery;

/*
 * The distance of each node from the nearest start, as the bits of a double, or UNREACHED. A node that is
 * farther than every target may have too large a value. With `can_restart`, nullptr means that the caller
 * must call reorder_nodes() and search again.
 */
uint64_t *find_distances(Csr graph, DistanceQuery query, bool can_restart);

double estimate_bucket_width(Csr graph);

/* The bits of -0.0 would order above every distance. */
HOST_DEVICE uint64_t encode_max_distance(double max_distance)
{
    return double_to_bits(fabs(max_distance));
}

#endif
