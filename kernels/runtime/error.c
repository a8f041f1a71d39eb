#include "runtime/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

/* Per thread, because CUDA is started on a thread of its own. */
static thread_local jmp_buf *handler;
static thread_local ErrorCode last_error_code;
static thread_local char last_message[256];

void raise_error(ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-security.VAList): the analyzer does not model C23's va_start. */
    vsnprintf(last_message, sizeof last_message, format, arguments);
    va_end(arguments);
    last_error_code = code;
    longjmp(*handler, 1);
}

ErrorCode run_with_error_handler(void (*function)(void *), void *argument)
{
    jmp_buf jump_buffer;
    jmp_buf *outer_handler = handler;
    handler = &jump_buffer;
    if (setjmp(jump_buffer) != 0) {
        handler = outer_handler;
        return last_error_code;
    }
    function(argument);
    handler = outer_handler;
    return ERROR_NONE;
}

const char *get_error_message(void)
{
    return last_message;
}
