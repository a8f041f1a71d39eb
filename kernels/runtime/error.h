/* Errors, which unwind the calling thread without running any cleanup. */
#ifndef GPUGRAPH_ERROR_H
#define GPUGRAPH_ERROR_H

#include "common/error_code.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Unwinds to the innermost run_with_error_handler(). */
[[noreturn]] [[gnu::format(printf, 2, 3)]] void raise_error(ErrorCode code, const char *format, ...);

/* Calls function(argument), and returns the code of the error that it raised, or ERROR_NONE. */
[[nodiscard]] ErrorCode run_with_error_handler(void (*function)(void *), void *argument);

/* Returns the message of the calling thread's latest error. */
const char *get_error_message(void);

#ifdef __cplusplus
}
#endif

#endif
