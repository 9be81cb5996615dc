/* A tensor as text, in the form of the Lua call that would make it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/transfer.h"

enum {
    MAX_SHOWN = 1000, /* elements; a larger tensor shows only its edges */
    EDGE = 3,
    LINE_WIDTH = 80,
    INDENT = sizeof "tensor(" - 1,
};

/* The text of a real element, or of one part of a complex one. */
typedef struct part {
    int length;
    int fraction; /* what follows the leading digits; -1 for a word, such as nan */
} part;

typedef struct printer {
    vn_tensor *x;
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
    for (int axis = 0; axis < shape->rank; axis++) {
        const bool cut = p->x->size > MAX_SHOWN && shape->sides[axis] > EDGE + EDGE;
        p->head[axis] = cut ? EDGE : shape->sides[axis];
        p->tail[axis] = cut ? EDGE : 0;
    }
    for (int axis = 0; axis < shape->rank && shown_count(p) > MAX_SHOWN; axis++) {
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
    if (p->x->shape.rank < 2 && INDENT + p->count * (p->width + 2) <= LINE_WIDTH) return;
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

static vn_status collect(printer *p, int axis, int64_t offset) {
    if (axis == p->x->shape.rank) {
        vn_scalar value;
        VN_TRY(vn_tensor_read(p->x, offset, &value, p->err));
        char *cell = p->cells[p->count++];
        vn_scalar_format(value, p->x->dtype, cell);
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
    if (below == 0 && p->column + p->width + 3 <= LINE_WIDTH) {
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
    p->cells = malloc((size_t)shown_count(p) * sizeof *p->cells);
    if (!p->cells) return VN_FAIL(p->err, VN_ERROR_MEMORY, "no memory to print a tensor");
    const vn_status status = collect(p, 0, 0);
    if (status == VN_OK) line_up(p);
    p->count = 0;
    if (status == VN_OK) print_axis(p, 0);
    free(p->cells);
    return status;
}

static vn_status print_tensor(vn_tensor *x, FILE *out, vn_error *err) {
    const char *dtype = vn_dtype_name(x->dtype);
    if (!x->storage) {
        fprintf(out, "placeholder(\"%s\") of shape %s", dtype, vn_shape_text(&x->shape).text);
        return VN_OK;
    }
    fputs(x->size == 0 ? "tensor({}" : "tensor(", out);
    printer p = {.x = x, .out = out, .column = INDENT, .err = err};
    if (x->size > 0) VN_TRY(print_elements(&p));
    fprintf(out, ", \"%s\"", dtype);
    if (!vn_tensor_home(x)->backend->in_host_memory) fprintf(out, ", \"%s\"", vn_tensor_device(x));
    fputs(")", out);
    if (x->size == 0 || x->size > MAX_SHOWN) {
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
    *out = NULL;
    text t = {0};
    FILE *stream = fopencookie(&t, "w", (cookie_io_functions_t){.write = append});
    if (!stream) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory to print a tensor");
    vn_status status = print_tensor(x, stream, err);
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
