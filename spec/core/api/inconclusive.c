/* Prints the verdicts of the C API for zeros against values that their bound exceeds. */
#include <math.h>
#include <stdio.h>
#include <vernier/vernier.h>

static vn_tensor *pair(double first, double second) {
    vn_tensor *x = NULL;
    vn_error err;
    const double values[] = {first, second};
    const vn_shape shape = {1, {2}};
    return vn_tensor_from_bytes(VN_FLOAT64, &shape, values, sizeof values, NULL, &x, &err) ? NULL
                                                                                           : x;
}

int main(void) {
    vn_tensor *expected = pair(400, -700), *zeros = pair(0, 0), *bound = pair(1900, 1900);
    const vn_tolerance wide = {.atol_tensor = bound}, infinite = {.atol = INFINITY};
    vn_comparison results[4];
    vn_error err;
    const bool has_failed = vn_compare(expected, expected, &wide, &results[0], NULL, &err) ||
                            vn_compare_elements(expected, zeros, &wide, &results[1], NULL, &err) ||
                            vn_compare(expected, zeros, &infinite, &results[2], NULL, &err) ||
                            vn_compare(expected, zeros, &wide, &results[3], NULL, &err);
    for (int i = 0; !has_failed && i < 4; i++) {
        char text[1024];
        vn_comparison_format(&results[i], text, sizeof text);
        puts(results[i].verdict == VN_MATCH ? "match" : text);
    }
    vn_tensor_release(bound);
    vn_tensor_release(zeros);
    vn_tensor_release(expected);
    return has_failed;
}
