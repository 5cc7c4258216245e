/* Python's operators on doubles, for expressions that are compiled to C. They are exact for whole
 * numbers up to 2^53, and set *fault where Python would raise an error. Generated headers hold a
 * copy of this file, so it is C99 and C++, and needs no library. */
#pragma once

static inline double kt_fault(int *fault)
{
    *fault = 1;
    return 1;
}

static inline long long kt_int(double a, int *fault)
{
    const double exact = 9007199254740992.0;
    return (long long)(a * a < exact * exact ? a : kt_fault(fault));
}

static inline double kt_floor(double a, int *fault)
{
    long long whole = kt_int(a, fault);
    return (double)(whole - (a < (double)whole));
}

static inline double kt_ceil(double a, int *fault)
{
    long long whole = kt_int(a, fault);
    return (double)(whole + (a > (double)whole));
}

static inline double kt_abs(double a)
{
    return a < 0 ? -a : a;
}

static inline double kt_min(double a, double b)
{
    return b < a ? b : a;
}

static inline double kt_max(double a, double b)
{
    return b > a ? b : a;
}

static inline double kt_divide(double a, double b, int *fault)
{
    return b != 0 ? a / b : kt_fault(fault);
}

static inline double kt_floor_divide(double a, double b, int *fault)
{
    kt_int(a, fault);
    return kt_floor(kt_divide(a, b, fault), fault);
}

static inline double kt_modulo(double a, double b, int *fault)
{
    return a - b * kt_floor_divide(a, b, fault);
}

/* Newton's steps fall towards the root, and end when they no longer do. */
static inline double kt_sqrt(double a, int *fault)
{
    double root = a + 1, next = (root + a / root) / 2;
    if (!(a > 0))
        return a == 0 ? 0 : kt_fault(fault);
    while (next < root) {
        root = next;
        next = (root + a / root) / 2;
    }
    return root;
}

/* Each squaring gives one more binary digit. */
static inline double kt_log2(double a, int *fault)
{
    double result = 0, digit = 1;
    if (!(a > 0 && a < 1e300))
        return kt_fault(fault);
    for (; a < 1; result--)
        a *= 2;
    for (; a >= 2; result++)
        a /= 2;
    for (int i = 0; i < 52; i++) {
        digit /= 2;
        a *= a;
        result += a >= 2 ? digit : 0;
        a /= a >= 2 ? 2 : 1;
    }
    return result;
}

static inline double kt_power(double a, double b, int *fault)
{
    long long whole = kt_int(kt_abs(b), fault);
    double result = 1, square = a, fraction = kt_abs(b) - (double)whole;
    for (; whole > 0; whole /= 2) {
        result *= whole % 2 ? square : 1;
        square *= square;
    }
    for (int i = 0; i < 52 && fraction > 0; i++) {
        a = kt_sqrt(a, fault);
        result *= fraction >= 0.5 ? a : 1;
        fraction = 2 * fraction - (fraction >= 0.5);
    }
    return b < 0 ? kt_divide(1, result, fault) : result;
}

/* What a shift multiplies or divides by. */
static inline double kt_shift(double bits, int *fault)
{
    return bits >= 0 ? kt_power(2, bits < 64 ? bits : 64, fault) : kt_fault(fault);
}

/* A whole number from `least` to below `end`. */
static inline double kt_whole(double a, double least, double end, int *fault)
{
    return a >= least && a < end && (double)kt_int(a, fault) == a ? a : kt_fault(fault);
}
