/* A tensor as text, in the form of the Lua call that would make it. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/transfer.h"

enum { INDENT = sizeof "tensor(" - 1 };

static const vn_format_options defaults = {.threshold = 1000, .edge_items = 3, .line_width = 80};

/* The text of a real element, or of one part of a complex one. */
typedef struct part {
    int length;
    int fraction; /* what follows the leading digits; -1 for a word, such as nan */
} part;

typedef struct printer {
    vn_tensor *x;
    vn_format_options options;                    /* with the defaults filled in */
    int64_t head[VN_MAX_RANK], tail[VN_MAX_RANK]; /* how many are shown from each end */
    char (*cells)[VN_SCALAR_TEXT_SIZE];
    int count, column;
    int width;       /* of every element, with its padding */
    part columns[2]; /* all 0 when the elements fit on one line, with nothing to line up */
    FILE *out;
    vn_error *err;
} printer;

static int64_t shown_count(const printer *p) {
    int64_t count = 1;
    for (int axis = 0; axis < p->x->shape.rank; axis++) count *= p->head[axis] + p->tail[axis];
    return count;
}

/* Many short axes hide nothing by their edges, so the outer ones then show one slice each. */
static void choose_shown(printer *p) {
    const vn_shape *shape = &p->x->shape;
    const int64_t edge = p->options.edge_items;
    const int64_t most_shown = vn_max(p->options.threshold, defaults.threshold);
    for (int axis = 0; axis < shape->rank; axis++) {
        const bool cut = p->x->size > p->options.threshold && shape->sides[axis] - edge > edge;
        p->head[axis] = cut ? edge : shape->sides[axis];
        p->tail[axis] = cut ? edge : 0;
    }
    for (int axis = 0; axis < shape->rank - 1 && shown_count(p) > most_shown; axis++) {
        p->head[axis] = 1;
        p->tail[axis] = 0;
    }
}

static void measure(const char *cell, part parts[2]) {
    int real = 1; /* a sign starts the imaginary part, unless it is an exponent's */
    while (cell[real] && !(strchr("+-", cell[real]) && cell[real - 1] != 'e')) real++;
    for (int i = 0; i < 2; i++) {
        const int length = i == 0 ? real : (int)strlen(cell), sign = *cell == '-' || *cell == '+';
        const int digits = (int)strspn(cell + sign, "0123456789");
        parts[i] = (part){length, digits > 0 ? length - sign - digits : -1};
        cell += length;
    }
}

/* Numbers line up by their decimal points, and words by their ends. */
static void line_up(printer *p) {
    if (p->x->shape.rank < 2 &&
        INDENT + (int64_t)p->count * (p->width + 2) <= p->options.line_width)
        return;
    for (int pass = 0; pass < 2; pass++) { /* the first settles the fractions */
        for (int i = 0; i < 2 * p->count; i++) {
            part parts[2], *column = &p->columns[i % 2];
            measure(p->cells[i / 2], parts);
            const part own = parts[i % 2];
            column->fraction = (int)vn_max(column->fraction, own.fraction);
            const int padding = own.fraction < 0 ? 0 : column->fraction - own.fraction;
            column->length = (int)vn_max(column->length, own.length + padding);
        }
    }
    p->width = p->columns[0].length + p->columns[1].length;
}

static void print_cell(printer *p, const char *cell) {
    if (p->columns[0].length == 0) {
        p->column += fprintf(p->out, "%*s", p->width, cell);
        return;
    }
    part parts[2];
    measure(cell, parts);
    for (int i = 0; i < 2; i++) {
        const int padding = parts[i].fraction < 0 ? 0 : p->columns[i].fraction - parts[i].fraction;
        p->column += fprintf(p->out, "%*.*s%*s", p->columns[i].length - padding, parts[i].length,
                             cell, padding, "");
        cell += parts[i].length;
    }
}

static double round_to_digits(double value, int digits) {
    char text[VN_SCALAR_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    const double rounded = strtod(text, NULL);
    return isfinite(rounded) ? rounded : value;
}

/* Rounds a floating element to fewer digits, unless its exact text is as short. */
static void shorten(char *cell, vn_scalar value, int64_t digits) {
    if (digits == 0 || digits >= DBL_DECIMAL_DIG) return;
    if (value.kind != VN_KIND_REAL && value.kind != VN_KIND_COMPLEX) return;
    value.re = round_to_digits(value.re, (int)digits);
    value.im = round_to_digits(value.im, (int)digits);
    char text[VN_SCALAR_TEXT_SIZE];
    vn_scalar_format(value, value.kind == VN_KIND_REAL ? VN_FLOAT64 : VN_COMPLEX128, text);
    if (strlen(text) < strlen(cell)) memcpy(cell, text, sizeof text);
}

static vn_status collect(printer *p, int axis, int64_t offset) {
    if (axis == p->x->shape.rank) {
        vn_scalar value;
        VN_TRY(vn_tensor_read(p->x, offset, &value, p->err));
        char *cell = p->cells[p->count++];
        vn_scalar_format(value, p->x->dtype, cell);
        shorten(cell, value, p->options.digits);
        p->width = (int)vn_max(p->width, (int64_t)strlen(cell));
        return VN_OK;
    }
    const int64_t shown = p->head[axis] + p->tail[axis];
    for (int64_t i = 0; i < shown; i++) {
        const int64_t index = i < p->head[axis] ? i : p->x->shape.sides[axis] - (shown - i);
        VN_TRY(collect(p, axis + 1, offset + index * p->x->strides[axis]));
    }
    return VN_OK;
}

static void separate(printer *p, int axis) {
    const int below = p->x->shape.rank - 1 - axis;
    if (below == 0 && p->column + p->width + 3 <= p->options.line_width) {
        p->column += fprintf(p->out, ", ");
        return;
    }
    p->column = INDENT + axis + 1;
    fprintf(p->out, ",\n%s%*s", below > 1 ? "\n" : "", p->column, "");
}

static void print_axis(printer *p, int axis) {
    if (axis == p->x->shape.rank) {
        print_cell(p, p->cells[p->count++]);
        return;
    }
    const int64_t shown = p->head[axis] + p->tail[axis];
    p->column += fprintf(p->out, "{");
    for (int64_t i = 0; i < shown; i++) {
        if (i > 0) separate(p, axis);
        print_axis(p, axis + 1);
        if (i + 1 == p->head[axis] && shown < p->x->shape.sides[axis]) {
            separate(p, axis);
            p->column += fprintf(p->out, "...");
        }
    }
    p->column += fprintf(p->out, "}");
}

static vn_status print_elements(printer *p) {
    choose_shown(p);
    const bool is_countable = shown_count(p) <= INT32_MAX / 2;
    p->cells = is_countable ? malloc((size_t)shown_count(p) * sizeof *p->cells) : NULL;
    if (!p->cells) return VN_FAIL(p->err, VN_ERROR_MEMORY, "no memory to print a tensor");
    const vn_status status = collect(p, 0, 0);
    if (status == VN_OK) line_up(p);
    p->count = 0;
    if (status == VN_OK) print_axis(p, 0);
    free(p->cells);
    return status;
}

static vn_status print_tensor(vn_tensor *x, vn_format_options options, FILE *out, vn_error *err) {
    const char *dtype = vn_dtype_name(x->dtype);
    if (!x->storage) {
        fprintf(out, "placeholder(\"%s\") of shape %s", dtype, vn_shape_text(&x->shape).text);
        return VN_OK;
    }
    fputs(x->size == 0 ? "tensor({}" : "tensor(", out);
    printer p = {.x = x, .options = options, .out = out, .column = INDENT, .err = err};
    if (x->size > 0) VN_TRY(print_elements(&p));
    fprintf(out, ", \"%s\"", dtype);
    if (!vn_tensor_home(x)->backend->in_host_memory) fprintf(out, ", \"%s\"", vn_tensor_device(x));
    fputs(")", out);
    if (x->size == 0 || x->size > options.threshold) {
        fprintf(out, " of shape %s", vn_shape_text(&x->shape).text);
    }
    return VN_OK;
}

typedef struct text {
    char *bytes;
    size_t length;
} text;

/* open_memstream would do, but it drops what it has no memory for without setting the error flag.
 */
static ssize_t append(void *cookie, const char *bytes, size_t size) {
    text *t = cookie;
    char *grown = realloc(t->bytes, t->length + size + 1);
    if (!grown) return 0;
    memcpy(grown + t->length, bytes, size);
    *t = (text){grown, t->length + size};
    grown[t->length] = 0;
    return (ssize_t)size;
}

vn_status vn_tensor_format(vn_tensor *x, char **out, vn_error *err) {
    return vn_tensor_format_with(x, &defaults, out, err);
}

vn_status vn_tensor_format_with(vn_tensor *x, const vn_format_options *given, char **out,
                                vn_error *err) {
    *out = NULL;
    if (!given) return VN_FAIL(err, VN_ERROR_TYPE, "the options are NULL");
    const vn_format_options options = {
        .digits = vn_max(given->digits, 0),
        .threshold = given->threshold > 0 ? given->threshold : defaults.threshold,
        .edge_items = given->edge_items > 0 ? given->edge_items : defaults.edge_items,
        .line_width = given->line_width > 0 ? given->line_width : defaults.line_width,
    };
    text t = {0};
    FILE *stream = fopencookie(&t, "w", (cookie_io_functions_t){.write = append});
    if (!stream) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory to print a tensor");
    vn_status status = print_tensor(x, options, stream, err);
    const bool failed = ferror(stream);
    if ((fclose(stream) != 0 || failed) && status == VN_OK) {
        status = VN_FAIL(err, VN_ERROR_MEMORY, "no memory to print a tensor");
    }
    if (status == VN_OK) {
        *out = t.bytes;
    } else {
        free(t.bytes);
    }
    return status;
}
