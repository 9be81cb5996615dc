/* Transforms that reduce to the Fourier transform: Hermitian ones, and the cosine transforms. */
#include <math.h>

#include "ops/composed/composed.h"

enum { LENGTH = 1, AXIS, NORM, TYPE, ORTHOGONALIZE };
enum { BACKWARD, ORTHO, FORWARD };
static const char *const NORMS[] = {"backward", "ortho", "forward", NULL};

static const long double PI = 3.141592653589793238462643383279502884L;

/* Each is the real transform of the other direction, conjugated. */
static vn_tensor *hermitian(vn_call *call, vn_scope *s) {
    const bool inverse = call->op == &vn_op_ihfft;
    vn_tensor *x = call->task.inputs[0];
    const vn_argument arguments[] = {TENSOR(inverse ? x : OP(conj, x)), call->arguments[LENGTH],
                                     call->arguments[AXIS],
                                     TEXT(NORMS[FORWARD - vn_scope_word(s, call, NORM, NORMS)])};
    vn_tensor *y = vn_scope_forward(s, call, inverse ? &vn_op_rfft : &vn_op_irfft, arguments, 4);
    return inverse ? OP(conj, y) : y;
}

/* clang-format off */
#define ONE_AXIS OPERAND("x"), OPTIONAL("n", INTEGER), OPTIONAL("axis", INTEGER), OPTION("norm", TEXT)
/* clang-format on */

ROW(hfft, "fft.hfft", "Fourier", hermitian,
    "The real spectrum, of `n` points, of the Hermitian signal whose first half is x.",
    "vn.fft.hfft{1, 2}", ONE_AXIS);
ROW(ihfft, "fft.ihfft", "Fourier", hermitian, "The inverse of `fft.hfft`.", "vn.fft.ihfft{3, -1}",
    ONE_AXIS);

/* Every type is y[k] = sum over j of weight[j] x[j] cos(pi (j + a) (k + b) / half_period), where a
 * and b are 0 or a half. So y is the real part of a Fourier transform of 2 half_period points, with
 * one twiddle factor before it and one after. */
typedef struct cosine {
    int type;
    int64_t length, half_period;
    bool orthogonalize;
    long double scale;
} cosine;

static long double input_shift(const cosine *c) { return c->type % 2 == 0 ? 0.5L : 0; }
static long double output_shift(const cosine *c) { return c->type > 2 ? 0.5L : 0; }

/* Whether a point lies on a mirror of the even extension, where it is its own image. */
static bool is_on_mirror(const cosine *c, int64_t at, long double shift) {
    return shift == 0 && (at == 0 || at == c->half_period);
}

static void twiddle(const cosine *c, bool after, int64_t at, long double parts[2]) {
    const long double a = input_shift(c), b = output_shift(c);
    const long double angle = -PI * (after ? a * (at + b) : at * b) / c->half_period;
    long double size = after ? c->scale : 2;
    if (is_on_mirror(c, at, after ? b : a)) size /= c->orthogonalize ? sqrtl(2) : after ? 1 : 2;
    parts[0] = size * cosl(angle);
    parts[1] = size * sinl(angle);
}

/* The factors as a vector along `axis` of x. For the reference each is the sum of two doubles. */
static vn_tensor *twiddles(vn_scope *s, const cosine *c, bool after, const vn_tensor *x, int axis) {
    vn_tensor *table = vn_scope_table(s, VN_COMPLEX128, (vn_shape){2, {2, c->length}});
    if (!table) return NULL;
    double *leading = (double *)table->data, *trailing = leading + 2 * c->length;
    for (int64_t at = 0; at < c->length; at++) {
        long double parts[2];
        twiddle(c, after, at, parts);
        for (int i = 0; i < 2; i++) {
            leading[2 * at + i] = (double)parts[i];
            trailing[2 * at + i] = (double)(parts[i] - leading[2 * at + i]);
        }
    }
    vn_tensor *factors = CALL(index, TENSOR(table), INTEGER(0));
    if (vn_reference_is_active())
        factors = OP(add, factors, CALL(index, TENSOR(table), INTEGER(1)));
    factors = vn_scope_convert(s, factors, vn_dtype_promote(x->dtype, VN_COMPLEX64));
    return vn_scope_along(s, vn_scope_beside(s, factors, x), axis, x->shape.rank);
}

static vn_tensor *real_cosine(vn_scope *s, const cosine *c, vn_tensor *x, int axis) {
    if (!x) return NULL;
    vn_tensor *turned = OP(multiply, x, twiddles(s, c, false, x, axis));
    vn_tensor *spectrum = CALL(fft, TENSOR(turned), INTEGER(2 * c->half_period), INTEGER(axis));
    spectrum = vn_scope_part(s, spectrum, axis, 0, c->length);
    return OP(real, OP(multiply, spectrum, twiddles(s, c, true, x, axis)));
}

static vn_tensor *cosine_transform(vn_call *call, vn_scope *s) {
    const bool inverse = call->op == &vn_op_idct;
    const int norm = vn_scope_word(s, call, NORM, NORMS);
    const int64_t type = vn_call_integer(call, TYPE, 2);
    const int axis = vn_scope_axis(s, call, AXIS, -1, call->shape.rank);
    vn_call_use_floating(call);
    call->dtype = vn_dtype_arithmetic(call->dtype);
    REQUIRE(type >= 1 && type <= 4, VN_ERROR_VALUE, "the type is 1, 2, 3 or 4, not %" PRId64, type);
    if (vn_call_lacks_rank(call)) return NULL;
    const int64_t length = vn_call_integer(call, LENGTH, call->shape.sides[axis]);
    const int least = type == 1 ? 2 : 1;
    REQUIRE(length >= least || (length == VN_UNKNOWN && !vn_call_has(call, LENGTH)), VN_ERROR_VALUE,
            "this transform has at least %d points, not %" PRId64, least, length);
    call->shape.sides[axis] = length;
    if (!vn_scope_check(s, vn_shape_check(&call->shape, true, s->err)) || call->has_placeholder)
        return NULL;

    cosine c = {(int)type, length, length - (type == 1)};
    if (inverse && (type == 2 || type == 3)) c.type = type == 2 ? 3 : 2;
    c.orthogonalize =
        vn_call_has(call, ORTHOGONALIZE) ? vn_call_flag(call, ORTHOGONALIZE) : norm == ORTHO;
    c.scale = powl(2.0L * c.half_period, -(inverse ? FORWARD - norm : norm) / 2.0L);
    vn_tensor *x =
        vn_scope_resize(s, vn_scope_convert(s, call->task.inputs[0], call->dtype), axis, length);
    if (!vn_dtype_is_complex(call->dtype)) return real_cosine(s, &c, x, axis);
    return OP(complex, real_cosine(s, &c, OP(real, x), axis),
              real_cosine(s, &c, OP(imag, x), axis));
}

ROW(dct, "fft.dct", "Fourier", cosine_transform,
    "The cosine transform of `type` 1 to 4, by default 2, scaled as SciPy's. `n` and `norm` are as "
    "in `fft.fft`. `orthogonalize`, the default under \"ortho\", weighs the end points so that the "
    "matrix is orthogonal.",
    "vn.fft.dct{3}", ONE_AXIS, OPTION("type", INTEGER), OPTION("orthogonalize", BOOLEAN));
ROW(idct, "fft.idct", "Fourier", cosine_transform, "The inverse of `fft.dct` of the same type.",
    "vn.fft.idct{6}", ONE_AXIS, OPTION("type", INTEGER), OPTION("orthogonalize", BOOLEAN));
