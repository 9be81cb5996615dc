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

typedef struct printer {
    vn_tensor *x;
    int64_t head[VN_MAX_RANK], tail[VN_MAX_RANK]; /* how many are shown from each end */
    char (*cells)[VN_SCALAR_TEXT_SIZE];
    int count, width, column;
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
        p->column += fprintf(p->out, "%*s", p->width, p->cells[p->count++]);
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

vn_status vn_tensor_format(vn_tensor *x, char **out, vn_error *err) {
    *out = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(out, &length);
    if (!stream) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory to print a tensor");
    vn_status status = print_tensor(x, stream, err);
    const bool failed = ferror(stream);
    if ((fclose(stream) != 0 || failed || !*out) && status == VN_OK) {
        status = VN_FAIL(err, VN_ERROR_MEMORY, "no memory to print a tensor");
    }
    if (status == VN_OK) return VN_OK;
    free(*out);
    *out = NULL;
    return status;
}
