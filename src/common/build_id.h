/* Identifies a build, since the library and the engine work together only if theirs are equal. */
#ifndef GPUGRAPH_BUILD_ID_H
#define GPUGRAPH_BUILD_ID_H

#include <string.h>

/* A hash of the sources and of the switches that change shared structures, in hexadecimal digits. */
typedef struct BuildId {
    char digits[32];
} BuildId;

extern const BuildId current_build_id;
extern const char latest_sql_version[];

static inline bool is_current_build(const BuildId *build_id)
{
    return memcmp(build_id, &current_build_id, sizeof current_build_id) == 0;
}

#endif
