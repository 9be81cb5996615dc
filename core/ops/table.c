/* The table of ops, and finding one by its name. */
#include <string.h>

#include "ops/op.h"

static const vn_op *const table[] = {
#define VN_MAP(name, ...) &vn_op_##name,
#include "formulas/elementwise.def"
#define VN_OP(name) &vn_op_##name,
#include "ops/ops.def"
    NULL,
};

const vn_op *vn_op_at(int index) {
    for (const vn_op *const *op = table; *op; op++) {
        if ((*op)->info.family && index-- == 0) return *op;
    }
    return NULL;
}

const vn_op *vn_op_find(const char *name) {
    for (const vn_op *const *op = table; *op; op++) {
        if ((*op)->info.family && strcmp((*op)->info.name, name) == 0) return *op;
    }
    return NULL;
}

const vn_op_info *vn_op_describe(const vn_op *op) { return &op->info; }
