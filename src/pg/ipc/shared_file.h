/* Memory that a leader writes and its workers map. Unlike a DSM segment, it is not limited by /dev/shm. */
#ifndef GPUGRAPH_PG_SHARED_FILE_H
#define GPUGRAPH_PG_SHARED_FILE_H

#include "pg/base/compat.h"

typedef struct SharedFile {
    int owner_pid;
    int descriptor;
    size_t bytes;
    bool is_writable; /* through every process's mapping */
    char *mapping;    /* NULL until map_shared_file() */
} SharedFile;

/* Either file is closed and unmapped with the current memory context. */
SharedFile *create_shared_file(void);
SharedFile *attach_shared_file(const SharedFile *leader_file);

void append_to_shared_file(SharedFile *file, const void *bytes, size_t byte_count);

/* Pads the file so that the next bytes are aligned for any type, and returns their offset. */
size_t align_shared_file(SharedFile *file);

/* Nothing can be appended afterwards. */
char *map_shared_file(SharedFile *file);

#endif
