/* Reading the equation of an einsum, by NumPy's rules. */
#include "ops/composed/equation.h"

#include <string.h>

static const char LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* The letters of one operand or of the result. */
typedef struct subscripts {
    vn_labels letters;
    int ellipsis_at; /* how many letters come before "...", or -1 without it */
} subscripts;

/* Reads up to a comma, an arrow or the end, and leaves `*text` there. */
static bool read_subscripts(vn_scope *s, const char **text, subscripts *out) {
    *out = (subscripts){.ellipsis_at = -1};
    for (; **text && **text != ',' && strncmp(*text, "->", 2) != 0; ++*text) {
        const char *letter = strchr(LETTERS, **text);
        if (letter) {
            if (!vn_scope_check(s, vn_rank_check(out->letters.count + 1, s->err))) return false;
            out->letters.items[out->letters.count++] = (uint8_t)(letter - LETTERS);
        } else if (**text != ' ') {
            REQUIRE(
                strncmp(*text, "...", 3) == 0 && out->ellipsis_at < 0, VN_ERROR_VALUE,
                "the equation is wrong at \"%.16s\": a term has letters and at most one \"...\"",
                *text);
            out->ellipsis_at = out->letters.count;
            *text += 2;
        }
    }
    return true;
}

/* Puts `count` axes in the place of "...". Their labels count from the back, as in broadcasting. */
static vn_labels with_ellipsis(const subscripts *given, int count) {
    vn_labels labels = {0};
    for (int i = 0; i <= given->letters.count; i++) {
        for (int back = count; i == given->ellipsis_at && back > 0; back--)
            labels.items[labels.count++] = (uint8_t)(VN_LABELS - back);
        if (i < given->letters.count) labels.items[labels.count++] = given->letters.items[i];
    }
    return labels;
}

/* A side of 1 broadcasts between operands, but not along a diagonal. */
static bool merge_sides(vn_scope *s, const vn_tensor *x, const vn_labels *labels, int64_t *sides) {
    for (int axis = 0; axis < labels->count; axis++) {
        const int label = labels->items[axis];
        const int64_t side = x->shape.sides[axis],
                      own = x->shape.sides[vn_labels_find(labels, label)];
        const int64_t other = vn_side_fits(side, own) ? sides[label] : own;
        const char name[] = {LETTERS[vn_min(label, VN_LETTERS)], '\0'};
        REQUIRE(vn_side_fits(side, own) && (side == 1 || other == 1 || vn_side_fits(side, other)),
                VN_ERROR_SHAPE, "\"%s\" stands for a side of %" PRId64 " and for one of %" PRId64,
                *name ? name : "...", other, side);
        if (other == 1 || (other == VN_UNKNOWN && side != 1)) sides[label] = side;
    }
    return true;
}

/* With no arrow the result has "...", then the letters that stand once, in order. */
static bool implicit_result(vn_scope *s, const int *uses, subscripts *out) {
    *out = (subscripts){0};
    for (int label = 0; label < VN_LETTERS; label++) {
        if (uses[label] != 1) continue;
        if (!vn_scope_check(s, vn_rank_check(out->letters.count + 1, s->err))) return false;
        out->letters.items[out->letters.count++] = (uint8_t)label;
    }
    return true;
}

static bool explicit_result(vn_scope *s, const char *text, const int *uses, subscripts *out) {
    if (!read_subscripts(s, &text, out)) return false;
    REQUIRE(!*text, VN_ERROR_VALUE, "the equation is wrong at \"%.16s\": it has one result", text);
    for (int axis = 0; axis < out->letters.count; axis++) {
        const int label = out->letters.items[axis];
        REQUIRE(uses[label] > 0, VN_ERROR_VALUE, "the result has \"%c\", which no operand has",
                LETTERS[label]);
        REQUIRE(vn_labels_find(&out->letters, label) == axis, VN_ERROR_VALUE,
                "the result has \"%c\" twice", LETTERS[label]);
    }
    return true;
}

bool vn_equation_read(vn_scope *s, const vn_call *call, vn_equation *out) {
    const char *text = call->arguments[0].text;
    int64_t terms = 1;
    for (const char *at = text; *at && strncmp(at, "->", 2) != 0; at++) terms += *at == ',';
    REQUIRE(terms == call->task.input_count, VN_ERROR_VALUE,
            "the equation is for %" PRId64 " operands, but got %" PRId64, terms,
            call->task.input_count);
    REQUIRE(terms <= VN_MAX_EINSUM_OPERANDS, VN_ERROR_VALUE, "it takes at most %d operands",
            VN_MAX_EINSUM_OPERANDS);

    int uses[VN_LETTERS] = {0}, ellipsis_rank = 0;
    for (int label = 0; label < VN_LABELS; label++) out->sides[label] = 1;
    subscripts given;
    for (int i = 0; i < terms; i++, text += *text == ',') {
        const vn_tensor *x = call->task.inputs[i];
        if (!read_subscripts(s, &text, &given)) return false;
        const int spare = x->shape.rank - given.letters.count;
        REQUIRE(spare == 0 || (spare > 0 && given.ellipsis_at >= 0), VN_ERROR_SHAPE,
                "operand %d has shape %s, but the equation gives it %d letters", i + call->origin,
                SHAPE_TEXT(x), given.letters.count);
        for (int axis = 0; axis < given.letters.count; axis++) uses[given.letters.items[axis]]++;
        ellipsis_rank = (int)vn_max(ellipsis_rank, spare);
        out->operands[i] = with_ellipsis(&given, spare);
        if (!merge_sides(s, x, &out->operands[i], out->sides)) return false;
    }

    if (!(*text ? explicit_result(s, text + 2, uses, &given) : implicit_result(s, uses, &given)))
        return false;
    REQUIRE(ellipsis_rank == 0 || given.ellipsis_at >= 0, VN_ERROR_VALUE,
            "\"...\" stands for %d axes of the operands, so the result needs it too",
            ellipsis_rank);
    if (!vn_scope_check(s, vn_rank_check(given.letters.count + ellipsis_rank, s->err)))
        return false;
    out->result = with_ellipsis(&given, ellipsis_rank);
    return true;
}
