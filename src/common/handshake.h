/*
 * The start of the shared Control block. Its layout never changes, so a library and an engine of any two
 * builds can detect that they differ. The offsets are those that version 0.1.0 uses.
 */
#ifndef GPUGRAPH_HANDSHAKE_H
#define GPUGRAPH_HANDSHAKE_H

#include "common/build_id.h"

#include <stddef.h>
#include <stdint.h>

#define BUILD_MISMATCH_ERROR_CODE 7 /* the code for which a 0.1.0 library prints error_text */

typedef struct Handshake {
    char reserved_version[16]; /* zero, which a 0.1.0 engine rejects */
    BuildId library_build_id;  /* written before the engine starts */
    char reserved_request[13504];
    BuildId engine_build_id;
    uint32_t error_code;
    char error_text[256];
} Handshake;

static_assert(offsetof(Handshake, library_build_id) == 16 && offsetof(Handshake, engine_build_id) == 13552 &&
                  offsetof(Handshake, error_code) == 13584 && offsetof(Handshake, error_text) == 13588,
              "other builds rely on these offsets");

#endif
