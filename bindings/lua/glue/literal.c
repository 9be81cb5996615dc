/* Numbers, booleans and nested tables as tensors. The data is measured, then checked, then copied,
 * so that nothing can raise while the core waits for its elements. */
#include "glue.h"
#include "hooks.h"

typedef struct literal {
    lua_State *L;
    int index;
    vn_shape shape;
    vn_kind widest;
    bool has_element;
    vn_dtype dtype;
    char *next; /* where the next element goes */
    const void *ancestors[VN_MAX_RANK];
    lua_Integer path[VN_MAX_RANK];
} literal;

lua_Integer vnl_list_length(lua_State *L, int index) {
    index = lua_absindex(L, index);
    const lua_Integer length = (lua_Integer)lua_rawlen(L, index);
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1), count++) {
        const lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        if (key >= 1 && key <= length) continue;
        vnl_raise(L, VN_ERROR_TYPE,
                  "a list has the keys 1 to n and no other, but this table has %s as a key; "
                  "options go in a last table of their own",
                  vnl_describe(L, -2));
    }
    if (count < length) vnl_raise(L, VN_ERROR_TYPE, "the list has a hole: an element is nil");
    return length;
}

/* "data[2][1]" */
static const char *push_path(const literal *data, int depth) {
    lua_pushliteral(data->L, "data");
    for (int i = 0; i < depth; i++) {
        lua_pushfstring(data->L, "[%I]", data->path[i]);
        lua_concat(data->L, 2);
    }
    return lua_tostring(data->L, -1);
}

static void check_not_cyclic(const literal *data, int depth) {
    for (int i = 0; i < depth; i++) {
        if (data->ancestors[i] != lua_topointer(data->L, -1)) continue;
        vnl_raise(data->L, VN_ERROR_VALUE, "the table is cyclic: %s contains itself",
                  push_path(data, i));
    }
}

/* The shape that the first elements suggest. A few shared tables can claim any size. */
static void measure(literal *data) {
    lua_State *L = data->L;
    int64_t claimed = 1;
    for (lua_pushvalue(L, data->index); lua_istable(L, -1); lua_remove(L, -2)) {
        const int depth = data->shape.rank;
        check_not_cyclic(data, depth);
        if (depth == VN_MAX_RANK) {
            vnl_raise(L, VN_ERROR_SHAPE, "the table is nested too deeply: rank is at most %d",
                      VN_MAX_RANK);
        }
        const int64_t side = (int64_t)lua_rawlen(L, -1);
        if (side > 0 && __builtin_mul_overflow(claimed, side, &claimed)) claimed = INT64_MAX;
        data->ancestors[depth] = lua_topointer(L, -1);
        data->path[depth] = 1;
        data->shape.sides[data->shape.rank++] = side;
        lua_rawgeti(L, -1, 1);
    }
    lua_pop(L, 1);
    vnl_check_room(L, claimed, sizeof(double), "a table");
}

static _Noreturn void refuse_element(const literal *data, int depth) {
    lua_State *L = data->L;
    const bool is_tensor = vnl_test_handle(L, -1) != NULL;
    const char *what = vnl_describe(L, -1);
    if (depth == 0) {
        vnl_raise(L, VN_ERROR_TYPE,
                  "Expected numeric data (a tensor, number, boolean or table), got %s", what);
    }
    vnl_raise(L, VN_ERROR_TYPE, "Expected numeric data, but %s is %s%s", push_path(data, depth),
              what, is_tensor ? "; use its item() or totable()" : "");
}

/* Checks the value on top, and pops it. */
static void check(literal *data, int depth) {
    lua_State *L = data->L;
    const bool is_table = lua_istable(L, -1);
    vn_scalar value = {0};
    if (!is_table && !vnl_to_scalar(L, -1, &value)) refuse_element(data, depth);
    if (is_table) check_not_cyclic(data, depth);
    if (is_table != (depth < data->shape.rank)) {
        vnl_raise(L, VN_ERROR_SHAPE,
                  "the table is ragged: %s is %sa table, unlike the first at its depth",
                  push_path(data, depth), is_table ? "" : "not ");
    }
    if (is_table) {
        const lua_Integer length = vnl_list_length(L, -1), side = data->shape.sides[depth];
        if (length != side) {
            vnl_raise(L, VN_ERROR_SHAPE, "the table is ragged: %s has %I elements, not %I",
                      push_path(data, depth), length, side);
        }
        data->ancestors[depth] = lua_topointer(L, -1);
        for (data->path[depth] = 1; data->path[depth] <= length; data->path[depth]++) {
            lua_rawgeti(L, -1, data->path[depth]);
            check(data, depth + 1);
        }
    } else {
        data->has_element = true;
        if (value.kind > data->widest) data->widest = value.kind;
    }
    lua_pop(L, 1);
}

/* Stores the value on top, and pops it. A finalizer may have changed the table since the check. */
static vn_status store(literal *data, int depth, vn_error *err) {
    lua_State *L = data->L;
    vn_status status = VN_OK;
    vn_scalar value;
    if (depth == data->shape.rank && vnl_to_scalar(L, -1, &value)) {
        status = vn_scalar_store(value, data->dtype, data->next, err);
        data->next += vn_dtype_describe(data->dtype)->size;
    } else if (depth < data->shape.rank && lua_istable(L, -1)) {
        for (int64_t i = 1; i <= data->shape.sides[depth] && status == VN_OK; i++) {
            lua_rawgeti(L, -1, i);
            status = store(data, depth + 1, err);
        }
    } else {
        *err = (vn_error){VN_ERROR_VALUE, "the table changed while it was read"};
        status = VN_ERROR_VALUE;
    }
    lua_pop(L, 1);
    return status;
}

static vn_status fill(void *context, void *elements, vn_error *err) {
    literal *data = context;
    data->next = elements;
    lua_pushvalue(data->L, data->index);
    return store(data, 0, err);
}

static void inspect(lua_State *L, int index, literal *data) {
    static const vn_dtype dtypes[] = {VN_BOOL, VN_INT64, VN_INT64, VN_FLOAT64, VN_COMPLEX128};
    luaL_checkstack(L, VN_MAX_RANK + 12, NULL);
    data->L = L;
    data->index = lua_absindex(L, index);
    data->shape.rank = 0;
    data->widest = VN_KIND_BOOL;
    data->has_element = false;
    measure(data);
    lua_pushvalue(L, data->index);
    check(data, 0);
    data->dtype = data->has_element ? dtypes[data->widest] : VN_FLOAT64;
}

vn_tensor *vnl_to_tensor(lua_State *L, int index) {
    vn_tensor **handle = vnl_test_handle(L, index);
    if (handle) return *handle ? *handle : vnl_check_tensor(L, index);
    if (lua_isboolean(L, index)) { /* perhaps from x == 0 */
        vnl_push_hook(L, "check_boolean");
        lua_call(L, 0, 0);
    }
    literal data;
    inspect(L, index, &data);
    handle = vnl_push_handle(L);
    VNL_RUN(L, vn_tensor_weak(data.dtype, &data.shape, fill, &data, handle, &err));
    return *handle;
}

void vnl_push_literal(lua_State *L, int index, const vn_dtype *dtype, const char *device) {
    literal data;
    inspect(L, index, &data);
    if (dtype) data.dtype = *dtype;
    vn_tensor **handle = vnl_push_handle(L);
    VNL_RUN(L, vn_tensor_from_filler(data.dtype, &data.shape, fill, &data, device, handle, &err));
}
