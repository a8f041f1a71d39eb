#include "fit/solvers/log_loss.h"

#include "backend/bits.h"
#include "backend/device.h"
#include "common/error_code.h"
#include "runtime/error.h"

/* Not 0 for an invalid value, so the maximum identifies one that does not depend on the row order. */
DEVICE_INLINE uint64_t encode_invalid_response(size_t row, const double *y, size_t stride)
{
    double value = y[row * stride];
    return value == 0 || value == 1 ? 0 : double_to_bits(value);
}

void require_binary_response(const double *y, size_t stride, size_t row_count)
{
    uint64_t bits = REDUCE_MAX(encode_invalid_response, row_count, y, stride);
    if (bits != 0)
        raise_error(ERROR_INVALID_INPUT, "y contains %.15g, but a logistic fit needs a boolean, or 0 and 1",
                    bits_to_double(bits));
}
