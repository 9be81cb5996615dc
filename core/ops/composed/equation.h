/* The equation of an einsum, read and checked against its operands. */
#ifndef VN_OPS_COMPOSED_EQUATION_H
#define VN_OPS_COMPOSED_EQUATION_H

#include "ops/composed/composed.h"

/* A label is a letter's index in A to Z and a to z, or after those an axis that "..." stands for.
 */
enum { VN_LETTERS = 52, VN_LABELS = VN_LETTERS + VN_MAX_RANK, VN_MAX_EINSUM_OPERANDS = 64 };

/* The label of each axis of a tensor. */
typedef struct vn_labels {
    int count;
    uint8_t items[VN_MAX_RANK];
} vn_labels;

typedef struct vn_equation {
    vn_labels operands[VN_MAX_EINSUM_OPERANDS], result;
    int64_t sides[VN_LABELS]; /* after broadcasting; may be unknown for placeholders */
} vn_equation;

/* Reads the call's first argument. Every input has a known rank. */
bool vn_equation_read(vn_scope *s, const vn_call *call, vn_equation *out);

/* The first axis with this label, or -1. */
static inline int vn_labels_find(const vn_labels *labels, int label) {
    for (int axis = 0; axis < labels->count; axis++) {
        if (labels->items[axis] == label) return axis;
    }
    return -1;
}

#endif
