/* The direction in which edges are followed. */
#ifndef GPUGRAPH_DIRECTION_H
#define GPUGRAPH_DIRECTION_H

#include <stdint.h>

typedef enum Direction : uint8_t {
    DIRECTION_OUT = 1,
    DIRECTION_IN = 2,
    DIRECTION_BOTH = DIRECTION_OUT | DIRECTION_IN
} Direction;

#endif
