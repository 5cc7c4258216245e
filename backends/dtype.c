#include "backends/dtype.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "narrow values are a word's first bytes");

#define PACKED(name, ...)                               \
    {                                                   \
        name, "unsigned char", 1, 0, false, __VA_ARGS__ \
    }

const dtype_traits dtypes[DTYPE_END] = {
    [KTUNE_F32] = {"f32", "float", 4, 24, true},
    [KTUNE_F64] = {"f64", "double", 8, 53, true},
    [KTUNE_F16] = {"f16", "unsigned short", 2, 11, true},
    [KTUNE_BF16] = {"bf16", "unsigned short", 2, 8, true},
    [KTUNE_I8] = {"i8", "signed char", 1, 0, true},
    [KTUNE_U8] = {"u8", "unsigned char", 1, 0, false},
    [KTUNE_I16] = {"i16", "short", 2, 0, true},
    [KTUNE_U16] = {"u16", "unsigned short", 2, 0, false},
    [KTUNE_I32] = {"i32", "int", 4, 0, true},
    [KTUNE_U32] = {"u32", "unsigned int", 4, 0, false},
    [KTUNE_I64] = {"i64", "long", 8, 0, true},
    [KTUNE_U64] = {"u64", "unsigned long", 8, 0, false},
    [KTUNE_Q8F] = PACKED("q8f", CODING_INTEGER, 8, 0, -128, 127),
    [KTUNE_Q4F] = PACKED("q4f", CODING_INTEGER, 4, 0, -8, 7),
    [KTUNE_Q2F] = PACKED("q2f", CODING_INTEGER, 2, 0, -2, 1),
    [KTUNE_Q8S] = PACKED("q8s", CODING_INTEGER, 8, 0, -127, 127),
    [KTUNE_Q4S] = PACKED("q4s", CODING_INTEGER, 4, 0, -7, 7),
    [KTUNE_Q2S] = PACKED("q2s", CODING_INTEGER, 2, 0, -1, 1),
    [KTUNE_E4M3] = PACKED("e4m3", CODING_FLOAT, 8, 4, -448, 448),
    [KTUNE_E5M2] = PACKED("e5m2", CODING_FLOAT, 8, 5, -57344, 57344),
    [KTUNE_E2M1] = PACKED("e2m1", CODING_FLOAT, 4, 2, -6, 6),
    [KTUNE_BINARY] = PACKED("binary", CODING_BINARY, 1, 0, -1, 1),
    [KTUNE_TERNARY] = PACKED("ternary", CODING_TERNARY, 2, 0, -1, 1),
    [KTUNE_Q8U] = PACKED("q8u", CODING_UNSIGNED, 8, 0, 0, 255),
    [KTUNE_Q4U] = PACKED("q4u", CODING_UNSIGNED, 4, 0, 0, 15),
};

ktune_dtype dtype_named(const char *name)
{
    for (int type = KTUNE_F32; type < DTYPE_END; type++)
        if (strcmp(dtypes[type].name, name) == 0)
            return (ktune_dtype)type;
    return 0;
}

/* f16 and bf16 differ only in where the exponent ends and the fraction begins. */
static int exponent_bias(int fraction_bits)
{
    return (1 << (14 - fraction_bits)) - 1;
}

/* Quicker than ldexp, for an exponent that a normal f64 has. */
static double power_of_two(int exponent)
{
    union {
        uint64_t bits;
        double value;
    } power = {(uint64_t)(exponent + 1023) << 52};
    return power.value;
}

static inline double decode_half(uint32_t bits, int fraction_bits)
{
    int bias = exponent_bias(fraction_bits);
    int exponent = (int)(bits & 0x7FFF) >> fraction_bits;
    uint32_t hidden = 1U << fraction_bits;
    uint32_t fraction = bits & (hidden - 1);
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent == 0)
        magnitude = fraction * power_of_two(1 - bias - fraction_bits);
    else if (exponent <= 2 * bias)
        magnitude = (hidden | fraction) * power_of_two(exponent - bias - fraction_bits);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t encode_half(double number, int fraction_bits)
{
    int bias = exponent_bias(fraction_bits);
    uint32_t sign = signbit(number) ? 0x8000 : 0;
    uint32_t infinity = (uint32_t)(2 * bias + 1) << fraction_bits;
    double magnitude = fabs(number);
    if (isnan(number))
        return 0x7FFF;
    if (magnitude >= power_of_two(bias + 1))
        return (uint16_t)(sign | infinity);
    int exponent = magnitude < power_of_two(1 - bias) ? 1 - bias : ilogb(magnitude);
    /* The hidden bit, and a carry from rounding, both add to the exponent's field. */
    uint32_t steps = (uint32_t)nearbyint(magnitude * power_of_two(fraction_bits - exponent));
    return (uint16_t)(sign | (((uint32_t)(exponent + bias - 1) << fraction_bits) + steps));
}

static double decode_float(const dtype_traits *type, uint32_t code)
{
    uint32_t sign = 1U << (type->width - 1), hidden = sign >> type->exponent_bits;
    int exponent = (int)((code & (sign - 1)) / hidden), bias = (1 << (type->exponent_bits - 1)) - 1;
    double fraction = (double)(code % hidden) / hidden;
    double magnitude = exponent ? (1 + fraction) * power_of_two(exponent - bias)
                                : fraction * power_of_two(1 - bias);
    if (magnitude > type->greatest)
        magnitude = fraction == 0 ? INFINITY : NAN;
    return code & sign ? -magnitude : magnitude;
}

double dtype_decode(ktune_dtype type, uint32_t bits)
{
    uint32_t count = 1U << dtypes[type].width, code = bits & (count - 1);
    switch (dtypes[type].coding) {
    case CODING_FLOAT:
        return decode_float(&dtypes[type], code);
    case CODING_UNSIGNED:
        return code;
    case CODING_BINARY:
        return code ? 1 : -1;
    case CODING_TERNARY:
        return code == 3 ? 0 : (double)code - 1;
    default:
        return code < count / 2 ? code : (double)code - count;
    }
}

/* A copy of a constant size is one instruction. */
static inline void copy_element(void *to, const void *from, size_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 2)
        memcpy(to, from, 2);
    else if (size == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, 1);
}

double dtype_load(ktune_dtype type, const void *array, size_t index)
{
    const dtype_traits *traits = &dtypes[type];
    union {
        uint64_t bits;
        float f32;
        double f64;
    } element = {0};
    copy_element(&element, (const char *)array + index * traits->size, traits->size);
    if (type == KTUNE_F32 || type == KTUNE_F64)
        return type == KTUNE_F32 ? element.f32 : element.f64;
    if (dtype_is_float(type))
        return decode_half((uint32_t)element.bits, (int)traits->mantissa_bits - 1);
    uint32_t unused = 64 - 8 * traits->size;
    return traits->is_signed ? (double)((int64_t)(element.bits << unused) >> unused)
                             : (double)element.bits;
}

void dtype_store(ktune_dtype type, void *array, size_t index, double number)
{
    union {
        uint64_t bits;
        float f32;
        double f64;
    } element;
    if (type == KTUNE_F32)
        element.f32 = (float)number;
    else if (type == KTUNE_F64)
        element.f64 = number;
    else if (dtype_is_float(type))
        element.bits = encode_half(number, (int)dtypes[type].mantissa_bits - 1);
    else
        element.bits = number < 0 ? (uint64_t)llrint(number) : (uint64_t)nearbyint(number);
    copy_element((char *)array + index * dtypes[type].size, &element, dtypes[type].size);
}

void dtype_store_integer(ktune_dtype type, void *array, size_t index, int64_t number)
{
    if (dtype_is_float(type))
        dtype_store(type, array, index, (double)number);
    else
        memcpy((char *)array + index * dtypes[type].size, &number, dtypes[type].size);
}

bool dtype_holds(ktune_dtype type, double number)
{
    const dtype_traits *traits = &dtypes[type];
    double end = 2 * (double)(UINT64_C(1) << (8 * traits->size - traits->is_signed - 1));
    return dtype_is_float(type) ||
           (number == floor(number) && number < end && number >= (traits->is_signed ? -end : 0));
}
