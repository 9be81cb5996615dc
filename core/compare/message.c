/* The text of a comparison, for tests written in C. Indices start at 0. */
#include <inttypes.h>
#include <stdio.h>

#include "tensor/dtype.h"
#include "tensor/shape.h"
#include "vernier/compare.h"

typedef struct number_text {
    char text[VN_SCALAR_TEXT_SIZE];
} number_text;

static number_text element(vn_scalar value, vn_dtype dtype) {
    number_text out;
    vn_scalar_format(value, dtype, out.text);
    return out;
}

/* float32's digits are enough for an error, where its range is. */
static number_text figure(double value) {
    const bool fits = value > 1e-30 && value < 1e30;
    const vn_scalar shown = {.kind = VN_KIND_REAL, .re = fits ? (float)value : value};
    return element(shown, fits ? VN_FLOAT32 : VN_FLOAT64);
}

static void describe_worst(const vn_comparison *c, char *text, size_t size) {
    vn_shape index = {c->actual_shape.rank};
    for (int axis = 0; axis < index.rank; axis++) index.sides[axis] = c->worst.index[axis];
    const bool has_place = index.rank > 0;
    snprintf(text, size, "\n  %s%s%sexpected %s, actual %s\n  its error: %s; allowed %s",
             has_place ? "worst at " : "", has_place ? vn_shape_text(&index).text : "",
             has_place ? ": " : "", element(c->worst.expected, c->expected_dtype).text,
             element(c->worst.actual, c->actual_dtype).text, figure(c->worst.abs).text,
             figure(c->worst.allowed).text);
}

void vn_comparison_format(const vn_comparison *comparison, char *text, size_t size) {
    const vn_comparison *c = comparison;
    if (c->verdict == VN_SHAPES_DIFFER || c->verdict == VN_DTYPES_DIFFER) {
        snprintf(text, size, "%s differ: expected %s %s, actual %s %s",
                 c->verdict == VN_SHAPES_DIFFER ? "shapes" : "dtypes",
                 vn_dtype_name(c->expected_dtype), vn_shape_text(&c->expected_shape).text,
                 vn_dtype_name(c->actual_dtype), vn_shape_text(&c->actual_shape).text);
        return;
    }
    if (c->verdict == VN_VALUES_DIFFER && c->mismatches == 0) {
        snprintf(text, size, "the comparison could not be made");
        return;
    }
    if (c->verdict == VN_INCONCLUSIVE) {
        snprintf(text, size,
                 "inconclusive: %" PRId64 " of %" PRId64 " elements were judged (%s %s)\n"
                 "  for the others atol is infinite, or larger than the expected value",
                 c->judged, c->size, vn_dtype_name(c->actual_dtype),
                 vn_shape_text(&c->actual_shape).text);
        return;
    }
    const size_t used = (size_t)snprintf(
        text, size, "%" PRId64 " of %" PRId64 " elements mismatch (%s %s)", c->mismatches, c->size,
        vn_dtype_name(c->actual_dtype), vn_shape_text(&c->actual_shape).text);
    if (c->has_worst && used < size) describe_worst(c, text + used, size - used);
}
