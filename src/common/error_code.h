/* Why a call failed in the engine. */
#ifndef GPUGRAPH_ERROR_CODE_H
#define GPUGRAPH_ERROR_CODE_H

typedef enum ErrorCode {
    ERROR_NONE,
    ERROR_HOST_OUT_OF_MEMORY,
    ERROR_GPU_OUT_OF_MEMORY,
    ERROR_GPU_FAULT,
    ERROR_GPU_UNAVAILABLE,
    ERROR_LIMIT_EXCEEDED,
    ERROR_OVERFLOW,
    ERROR_INTERNAL,
    ERROR_MISSING_Y, /* these four are data errors, reported in a Reply with a key id */
    ERROR_REPEATED_Y,
    ERROR_NO_USABLE_ROW,
    ERROR_ZERO_LENGTH,
    ERROR_CPU_FALLBACK /* never leaves the engine */
} ErrorCode;

#endif
