/* Test values for integer dtypes and bool. 128 bits hold both int64 and uint64, with room to spare.
 */
#include "runtime/pattern.h"

typedef __int128_t wide;

static wide widen(const vn_stream *s, int64_t value) {
    return s->part == VN_UINT64 ? (wide)(uint64_t)value : value;
}

static wide with_sign(wide x, uint64_t *word) { return vn_take(word, 2) ? -x : x; }

static wide power_of_two(const vn_stream *s, uint64_t *word) {
    return (wide)1 << vn_take(word, vn_dtypes[s->part].precision + 1);
}

/* May lie outside the range. */
static wide unbounded(const vn_stream *s, vn_pattern_kind kind, bits source, int64_t position) {
    const wide low = widen(s, s->pattern.low.integer), high = widen(s, s->pattern.high.integer);
    uint64_t traits = s->traits.word[1], *word = &source.word[1];
    switch (kind) {
    case VN_PATTERN_SMALL: return vn_take(word, 9) - 4;
    case VN_PATTERN_BELL: {
        const int first = vn_take(word, 65);
        return first - vn_take(word, 65);
    }
    case VN_PATTERN_SCALES: {
        const wide size = source.word[0] & (power_of_two(s, word) - 1);
        return with_sign(size, word);
    }
    case VN_PATTERN_SPECIAL: {
        const wide values[] = {0, 1, -1, low, high, 0, -1, low, 2, low + 1, high - 1};
        return values[vn_take(word, sizeof values / sizeof *values)];
    }
    case VN_PATTERN_THRESHOLDS: { /* the second kind is beside a shift's width */
        const wide edge = vn_take(word, 4) ? power_of_two(s, word) : 8 << vn_take(word, 4);
        const wide near = edge + vn_take(word, 3) - 1;
        return with_sign(near, word);
    }
    case VN_PATTERN_OFFSET: {
        const wide offset = power_of_two(s, &traits) / 2;
        return with_sign(offset, &traits) + vn_take(word, 9) - 4;
    }
    case VN_PATTERN_RAMP: {
        const wide first = vn_take(&traits, 9) - 4;
        return first + with_sign(position, &traits);
    }
    default: return low + integer_up_to(source, (uint64_t)(high - low));
    }
}

uint64_t vn_stream_integer(const vn_stream *s, int64_t position) {
    bits source;
    bool is_zero = false;
    const vn_pattern_kind kind = vn_stream_element(s, position, 0, &source, &is_zero);
    const wide low = widen(s, s->pattern.low.integer), high = widen(s, s->pattern.high.integer);
    if (is_zero) return (uint64_t)(low > 0 ? low : high < 0 ? high : 0);
    const wide x = unbounded(s, kind, source, position);
    if (x >= low && x <= high) return (uint64_t)x;
    if (-x >= low && -x <= high) return (uint64_t)-x;
    return (uint64_t)(low + (x < 0 ? -x : x) % (high - low + 1));
}
