/* A test in C: adds two vectors through the op table, and judges the sum against known values.
 *
 *   cc compare.c $(pkg-config --cflags --libs vernier) */
#include <stdio.h>
#include <vernier/vernier.h>

static vn_status vector(const float values[4], vn_tensor **out, vn_error *err) {
    const vn_shape shape = {1, {4}};
    return vn_tensor_from_bytes(VN_FLOAT32, &shape, values, 4 * sizeof(float), NULL, out, err);
}

int main(void) {
    vn_tensor *x = NULL, *sum = NULL, *expected = NULL;
    vn_comparison result;
    vn_error err;

    vn_status status = vector((float[]){1, 2, 3, 4}, &x, &err);
    if (status == VN_OK) status = vector((float[]){2, 4, 6.5F, 8}, &expected, &err);
    if (status == VN_OK) {
        const vn_argument operand = {.type = VN_TYPE_TENSOR, .tensor = x};
        status = vn_op_call(vn_op_find("add"), (vn_argument[]){operand, operand}, 2, 0, &sum, &err);
    }
    if (status == VN_OK) {
        status = vn_compare(expected, sum, &(vn_tolerance){.rtol = 1e-6}, &result, NULL, &err);
    }

    if (status != VN_OK) {
        printf("%s error: %s\n", vn_status_name(status), err.message);
    } else if (result.verdict != VN_MATCH) {
        char text[1024];
        vn_comparison_format(&result, text, sizeof text);
        puts(text);
    }
    vn_tensor_release(expected);
    vn_tensor_release(sum);
    vn_tensor_release(x);
    return status != VN_OK;
}
