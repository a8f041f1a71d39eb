#include "pg/base/numbers.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/fmgrprotos.h"

/* The short on-disk form of numeric: this header, then digits in base 10,000. */
#define FORM_MASK 0xC000
#define SHORT_FORM 0x8000
#define SIGN_BIT 0x2000
#define SCALE_MASK 0x1F80
#define WEIGHT_SIGN 0x0040
#define WEIGHT_MASK 0x003F

constexpr int MAX_DIGIT_COUNT = 9;          /* the significand must fit 128 bits */
constexpr int MAX_FRACTION_DIGIT_COUNT = 7; /* a quotient by 625^7 still has more bits than a double */

/*
 * significand / 10000^fraction_digit_count, correctly rounded. A remainder sets the quotient's lowest bit
 * (the sticky bit), so that an inexact quotient is never rounded as a tie.
 */
static double divide_exactly(uint128 significand, int fraction_digit_count)
{
    uint128 divisor = 1;
    for (int i = 0; i < fraction_digit_count; i++)
        divisor *= 625;
    int shift =
        significand >> 64 ? __builtin_clzll(significand >> 64) : 64 + __builtin_clzll(significand | 1);
    significand <<= shift;
    uint128 quotient = significand / divisor;
    return ldexp((double)(quotient | (quotient * divisor != significand)), -shift - 4 * fraction_digit_count);
}

typedef struct ShortNumeric {
    uint16 header;
    uint128 significand;
    int fraction_digit_count; /* the magnitude is significand / 10000^fraction_digit_count */
} ShortNumeric;

static inline bool unpack_numeric(const struct varlena *numeric, ShortNumeric *number)
{
    const char *data = VARDATA_ANY(numeric);
    int digit_count = (int)VARSIZE_ANY_EXHDR(numeric) / 2 - 1;
    uint16 header, digit;
    memcpy(&header, data, sizeof header);
    if ((header & FORM_MASK) != SHORT_FORM || digit_count > MAX_DIGIT_COUNT)
        return false;
    uint128 significand = 0;
    for (int i = 1; i <= digit_count; i++) {
        memcpy(&digit, data + i * sizeof digit, sizeof digit);
        significand = significand * 10000 + digit;
    }
    *number = (ShortNumeric){header, significand,
                             digit_count - 1 - ((header & WEIGHT_MASK) - (header & WEIGHT_SIGN))};
    return true;
}

bool try_convert_numeric_to_int64(const struct varlena *numeric, int64 *integer)
{
    ShortNumeric number;
    if (!unpack_numeric(numeric, &number) || number.header & SCALE_MASK || number.significand > PG_INT64_MAX)
        return false;
    *integer = number.header & SIGN_BIT ? -(int64)number.significand : (int64)number.significand;
    for (int i = number.fraction_digit_count; i < 0; i++)
        if (pg_mul_s64_overflow(*integer, 10000, integer))
            return false;
    return true;
}

/* PostgreSQL converts through text. Rounding once gives the same double without printing and parsing. */
double convert_short_numeric(const struct varlena *numeric)
{
    static const double powers[] = {1e0, 1e4, 1e8, 1e12, 1e16, 1e20};
    ShortNumeric number;
    if (!unpack_numeric(numeric, &number))
        return NAN;
    uint128 significand = number.significand;
    int fraction_digit_count = number.fraction_digit_count;
    double result = NAN;
    if (significand >> 53 == 0 && abs(fraction_digit_count) < (int)lengthof(powers))
        result = fraction_digit_count > 0 ? (double)(int64)significand / powers[fraction_digit_count]
                                          : (double)(int64)significand * powers[-fraction_digit_count];
    else if (fraction_digit_count >= 0 && fraction_digit_count <= MAX_FRACTION_DIGIT_COUNT)
        result = divide_exactly(significand, fraction_digit_count);
    return number.header & SIGN_BIT ? -result : result;
}

double convert_datum_to_double(Datum value, Oid type)
{
    double result;
    switch (type) {
    case FLOAT8OID:
        return DatumGetFloat8(value);
    case FLOAT4OID:
        return DatumGetFloat4(value);
    case INT8OID:
        return (double)DatumGetInt64(value);
    case INT4OID:
        return DatumGetInt32(value);
    case INT2OID:
        return DatumGetInt16(value);
    case BOOLOID:
        return DatumGetBool(value);
    default:
        result = convert_short_numeric(PG_DETOAST_DATUM_PACKED(value));
        return isnan(result) ? DatumGetFloat8(DirectFunctionCall1(numeric_float8, value)) : result;
    }
}
