#include "base/exact_sum.h"

#include <float.h>
#include <math.h>

enum { FRACTION_BITS = DBL_MANT_DIG - 1, LEAST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG };
enum { HEAD_SIZE = offsetof(struct exact_sum, limbs) };

static void use_limbs(struct exact_sum *sum, uint32_t first, uint32_t end) {
    if (first == end)
        return;
    sum->first_limb = sum->end_limb > 0 ? MIN(sum->first_limb, first) : first;
    sum->end_limb = MAX(sum->end_limb, end);
}

/* Adds magnitude * 2^position, in units of the least double. */
static void add_bits(struct exact_sum *sum, uint64_t magnitude, uint32_t position, int64_t times) {
    const uint32_t limb = position / EXACT_LIMB_BITS;
    const uint128 shifted = (uint128)magnitude << position % EXACT_LIMB_BITS;
    for (uint32_t i = 0; i < 3; i++)
        sum->limbs[limb + i] += times * (uint32_t)(shifted >> i * EXACT_LIMB_BITS);
    use_limbs(sum, limb, limb + 3);
}

void exact_sum_add_any(struct exact_sum *sum, double term, int64_t times) {
    if (isnan(term))
        return;
    sum->terms += times;
    if (isinf(term)) {
        *(term > 0 ? &sum->above : &sum->below) += times;
        return;
    }
    uint64_t bits = 0;
    const double magnitude = fabs(term);
    memcpy(&bits, &magnitude, sizeof bits);
    /* Subnormal numbers have the scale of the least normal ones, and no leading 1. */
    const uint32_t position = MAX((uint32_t)(bits >> FRACTION_BITS), 1) - 1;
    add_bits(sum, bits - ((uint64_t)position << FRACTION_BITS), position, term < 0 ? -times : times);
}

static void merge(struct exact_sum *sum, const struct exact_sum *head, const int64_t *used_limbs) {
    sum->terms += head->terms;
    sum->whole += head->whole;
    sum->above += head->above;
    sum->below += head->below;
    for (uint32_t i = head->first_limb; i < head->end_limb; i++)
        sum->limbs[i] += used_limbs[i - head->first_limb];
    use_limbs(sum, head->first_limb, head->end_limb);
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *part) {
    merge(sum, part, part->limbs + part->first_limb);
}

void exact_sum_clear(struct exact_sum *sum) {
    memset(sum->limbs + sum->first_limb, 0, (sum->end_limb - sum->first_limb) * sizeof *sum->limbs);
    memset(sum, 0, HEAD_SIZE);
}

/* Leaves 32 bits in each limb of the sum times the sign. False if that is negative. */
static bool carry(const struct exact_sum *sum, int64_t sign, uint32_t *digits) {
    int64_t carried = 0;
    for (uint32_t i = sum->first_limb; i < MIN(sum->end_limb + 2, EXACT_LIMBS); i++) {
        carried += sign * sum->limbs[i];
        digits[i] = (uint32_t)carried;
        carried >>= EXACT_LIMB_BITS;
    }
    return carried >= 0;
}

/* The three highest digits hold more bits than a double, so the others only decide a tie. */
static double round_digits(const uint32_t *digits) {
    uint32_t low = EXACT_LIMBS - 3;
    while (low > 0 && digits[low + 2] == 0)
        low--;
    uint128 top =
        (uint128)digits[low + 2] << 2 * EXACT_LIMB_BITS | (uint64_t)digits[low + 1] << EXACT_LIMB_BITS | digits[low];
    for (uint32_t i = 0; i < low; i++)
        top |= digits[i] != 0;
    return ldexp((double)top, (int)low * EXACT_LIMB_BITS + LEAST_EXPONENT);
}

double exact_sum_value(const struct exact_sum *sum) {
    if (sum->above > 0)
        return sum->below > 0 ? NAN : INFINITY;
    if (sum->below > 0)
        return -INFINITY;
    if (sum->end_limb == 0)
        return (double)sum->whole;
    struct exact_sum all = *sum;
    add_bits(&all, (uint64_t)llabs(sum->whole), -LEAST_EXPONENT, sum->whole < 0 ? -1 : 1);
    uint32_t digits[EXACT_LIMBS] = {0};
    if (carry(&all, 1, digits))
        return round_digits(digits);
    carry(&all, -1, digits);
    return -round_digits(digits);
}

void exact_sum_pack(const struct exact_sum *sum, bytes *packed) {
    bytes_append(packed, sum, HEAD_SIZE);
    bytes_append(packed, sum->limbs + sum->first_limb, (sum->end_limb - sum->first_limb) * sizeof *sum->limbs);
}

const char *exact_sum_merge_packed(struct exact_sum *sum, const char *packed) {
    struct exact_sum head;
    memcpy(&head, packed, HEAD_SIZE);
    merge(sum, &head, (const int64_t *)(packed + HEAD_SIZE));
    return packed + HEAD_SIZE + (head.end_limb - head.first_limb) * sizeof *sum->limbs;
}
