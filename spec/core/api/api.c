/* The public C API, as a C program uses it. Prints each check that fails. */
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <vernier/vernier.h>

static int failures;

static void expect(bool holds, const char *what, int line) {
    if (holds) return;
    printf("line %d: %s\n", line, what);
    __atomic_fetch_add(&failures, 1, __ATOMIC_RELAXED);
}
#define EXPECT(condition) expect(condition, #condition, __LINE__)

#define TENSOR(x)                                                                                  \
    { .type = VN_TYPE_TENSOR, .tensor = (x) }
#define INTEGER(n)                                                                                 \
    { .type = VN_TYPE_INTEGER, .integer = (n) }

static vn_tensor *matrix(void) {
    const double values[] = {1, 2, 3, 4, 5, 6};
    vn_tensor *x = NULL;
    vn_error err;
    EXPECT(vn_tensor_from_bytes(VN_FLOAT64, &(vn_shape){2, {2, 3}}, values, sizeof values, NULL, &x,
                                &err) == VN_OK);
    return x;
}

static double item(vn_tensor *x, const int64_t *index, int count) {
    vn_scalar value = {0};
    vn_error err;
    EXPECT(vn_tensor_item(x, index, count, 0, &value, &err) == VN_OK);
    return value.re;
}

static void axes_start_at_0(vn_tensor *x) {
    const vn_op *sum = vn_op_find("sum");
    vn_tensor *y = NULL;
    vn_error err;
    EXPECT(vn_op_call(sum, (vn_argument[]){TENSOR(x), INTEGER(0)}, 2, 0, &y, &err) == VN_OK);
    EXPECT(vn_tensor_size(y) == 3 && item(y, (int64_t[]){0}, 1) == 5);
    vn_tensor_release(y);

    const vn_argument twice[] = {TENSOR(x), {VN_TYPE_INTEGERS, 2, .integers = (int64_t[]){0, 0}}};
    EXPECT(vn_op_call(vn_op_find("transpose"), twice, 2, 0, &y, &err) == VN_ERROR_VALUE);
    EXPECT(!y && strstr(err.message, "1 is missing"));
}

static void bad_calls_are_errors(vn_tensor *x) {
    const vn_op *add = vn_op_find("add"), *split = vn_op_find("split");
    vn_tensor *y = NULL;
    vn_error err;
    EXPECT(vn_op_call(vn_op_find("nothing"), NULL, 0, 0, &y, &err) == VN_ERROR_VALUE);
    EXPECT(vn_op_call(add, (vn_argument[]){TENSOR(x)}, 1, 0, &y, &err) == VN_ERROR_TYPE);
    EXPECT(vn_op_call(add, (vn_argument[]){TENSOR(x), TENSOR(NULL)}, 2, 0, &y, &err) ==
           VN_ERROR_TYPE);
    EXPECT(vn_op_call(add, (vn_argument[]){TENSOR(x), INTEGER(1)}, 2, 0, &y, &err) ==
           VN_ERROR_TYPE);
    EXPECT(vn_tensor_from_bytes(VN_FLOAT32, &(vn_shape){17}, "", 0, NULL, &y, &err) ==
           VN_ERROR_SHAPE);
    EXPECT(vn_tensor_from_bytes(VN_DTYPE_COUNT, &(vn_shape){0}, "", 1, NULL, &y, &err) ==
           VN_ERROR_TYPE);
    EXPECT(vn_tensor_to_bytes(x, &err, 7, &err) == VN_ERROR_VALUE);

    const vn_argument halves[] = {TENSOR(x), INTEGER(2)};
    vn_tensor_list parts;
    EXPECT(vn_op_call(split, halves, 2, 0, &y, &err) == VN_ERROR_TYPE);
    EXPECT(vn_op_call_list(split, halves, 2, 0, &parts, &err) == VN_OK && parts.count == 2);
    vn_tensor_list_release(&parts);
}

/* What a caller holds after a failure is NULL, and passing that on is one more error. */
static void null_is_an_error(vn_tensor *x) {
    vn_tensor *y = NULL;
    vn_tensor_list list;
    vn_comparison comparison;
    vn_scalar value;
    vn_error err;
    const vn_tolerance exact = {0};
    EXPECT(vn_compare(x, NULL, &exact, &comparison, NULL, &err) == VN_ERROR_TYPE);
    EXPECT(comparison.verdict != VN_MATCH);
    EXPECT(vn_compare(NULL, x, &exact, &comparison, NULL, &err) == VN_ERROR_TYPE);
    EXPECT(vn_compare(x, x, NULL, &comparison, NULL, &err) == VN_ERROR_TYPE);
    EXPECT(vn_tensor_to_bytes(NULL, &value, 0, &err) == VN_ERROR_TYPE);
    EXPECT(vn_tensor_item(NULL, NULL, 0, 0, &value, &err) == VN_ERROR_TYPE);
    EXPECT(vn_tensor_assign(x, NULL, &err) == VN_ERROR_TYPE);
    EXPECT(vn_tensor_assign(NULL, x, &err) == VN_ERROR_TYPE);
    EXPECT(vn_reference_adapt(NULL, &y, &err) == VN_ERROR_TYPE);
    EXPECT(vn_reference_bound(NULL, &y, &err) == VN_ERROR_TYPE);
    EXPECT(vn_tape_watch(NULL, x, &y, &err) == VN_ERROR_VALUE);
    EXPECT(vn_tape_pullback(NULL, x, x, &list, &err) == VN_ERROR_TYPE);
    EXPECT(vn_tensor_from_bytes(VN_INT8, NULL, "", 1, NULL, &y, &err) == VN_ERROR_TYPE);
    EXPECT(vn_tensor_from_bytes(VN_INT8, &(vn_shape){0}, NULL, 1, NULL, &y, &err) == VN_ERROR_TYPE);
}

static bool says(vn_tensor *expected, vn_tensor *actual, vn_tolerance tolerance, const char *text) {
    vn_comparison comparison;
    vn_error err;
    char said[1024], cut[8];
    const vn_status status = vn_compare(expected, actual, &tolerance, &comparison, NULL, &err);
    vn_comparison_format(&comparison, said, sizeof said);
    vn_comparison_format(&comparison, cut, sizeof cut);
    EXPECT(strlen(cut) == 7 && strncmp(cut, said, 7) == 0);
    return strstr(said, text) || (status != VN_OK && strstr(err.message, text));
}

static void comparisons_explain_themselves(vn_tensor *x) {
    vn_tensor *near = NULL, *flat = NULL, *single = NULL;
    vn_error err;
    const double values[] = {1, 2, 3, 4, 5.25, 6};
    EXPECT(!vn_tensor_from_bytes(VN_FLOAT64, vn_tensor_shape(x), values, 48, NULL, &near, &err));
    EXPECT(!vn_tensor_from_bytes(VN_FLOAT64, &(vn_shape){1, {6}}, values, 48, NULL, &flat, &err));
    EXPECT(!vn_tensor_from_bytes(VN_FLOAT32, vn_tensor_shape(x), values, 24, NULL, &single, &err));
    const vn_tolerance exact = {0};
    EXPECT(says(x, near, (vn_tolerance){.atol = 0.1},
                "1 of 6 elements mismatch (float64 [2, 3])\n"
                "  worst at [1, 1]: expected 5.0, actual 5.25\n  its error: 0.25; allowed 0.1"));
    EXPECT(says(x, x, exact, "0 of 6 elements mismatch"));
    EXPECT(says(x, flat, exact, "shapes differ: expected float64 [2, 3], actual float64 [6]"));
    EXPECT(says(x, single, exact, "dtypes differ: expected float64 [2, 3], actual float32"));
    EXPECT(says(x, NULL, exact, "the comparison could not be made"));
    EXPECT(says(x, x, (vn_tolerance){.reserved[7] = 1}, "a later version"));
    EXPECT(says(x, x, (vn_tolerance){.rtol = -0.5}, "not -0.5"));
    EXPECT(says(x, x, (vn_tolerance){.rtol = -NAN}, "not nan"));
    vn_tensor_release(single);
    vn_tensor_release(flat);
    vn_tensor_release(near);
}

static void tapes_give_gradients(vn_tensor *x) {
    vn_tape *tape = NULL;
    vn_tensor *watched = NULL, *squares = NULL;
    vn_tensor_list gradients = {0};
    vn_error err;
    EXPECT(vn_tape_open(&tape, &err) == VN_OK && vn_tape_watch(tape, x, &watched, &err) == VN_OK);
    EXPECT(vn_op_call(vn_op_find("square"), (vn_argument[]){TENSOR(watched)}, 1, 0, &squares,
                      &err) == VN_OK);
    vn_tape_close(tape);
    EXPECT(vn_tensor_assign(x, squares, &err) == VN_ERROR_VALUE);
    EXPECT(vn_tape_pullback(tape, squares, x, &gradients, &err) == VN_OK);
    EXPECT(gradients.count == 1 && item(gradients.items[0], (int64_t[]){1, 2}, 2) == 72);
    vn_tensor_list_release(&gradients);
    vn_tensor_release(squares);
    vn_tensor_release(watched);
    vn_tape_release(tape);
}

/* More lengths than the plan cache holds, from several threads at once. */
static void *transform_many(void *unused) {
    for (int64_t side = 1; side <= 150; side++) {
        const vn_argument shape = {VN_TYPE_INTEGERS, 2, .integers = (int64_t[]){side, 3}};
        vn_tensor *ones = NULL, *spectrum = NULL;
        vn_error err;
        EXPECT(vn_op_call(vn_op_find("ones"), &shape, 1, 0, &ones, &err) == VN_OK);
        EXPECT(vn_op_call(vn_op_find("fft2d"), (vn_argument[]){TENSOR(ones)}, 1, 0, &spectrum,
                          &err) == VN_OK);
        const double share = item(spectrum, (int64_t[]){0, 0}, 2) / (3.0 * (double)side);
        EXPECT(share > 1 - 1e-14 && share < 1 + 1e-14); /* a prime length rounds even here */
        vn_tensor_release(spectrum);
        vn_tensor_release(ones);
    }
    return unused;
}

/* An argument is the decimal point that the locale of the environment is to have. */
int main(int count, char **arguments) {
    if (count > 1) EXPECT(setlocale(LC_ALL, "") && *localeconv()->decimal_point == *arguments[1]);
    vn_tensor *x = matrix();
    axes_start_at_0(x);
    bad_calls_are_errors(x);
    null_is_an_error(x);
    comparisons_explain_themselves(x);
    tapes_give_gradients(x);
    vn_tensor_release(x);

    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, transform_many, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);

    EXPECT(vn_memory().tensors == 0 && vn_memory().host == 0);
    if (count > 1) EXPECT(*localeconv()->decimal_point == *arguments[1]);
    return failures != 0;
}
