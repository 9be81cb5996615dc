/* Making tensors from Lua data, and their fields, reading and writing. */
#include <string.h>

#include "printing.h"
#include "writes.h"

static int make_tensor(lua_State *L) {
    static const vn_parameter parameters[] = {
        {"dtype", VN_TYPE_DTYPE, VN_OPTIONAL}, {"device", VN_TYPE_TEXT, VN_OPTIONAL}, {0}};
    vn_argument arguments[2];
    if (lua_gettop(L) == 0) lua_pushnil(L);
    vnl_parse(L, 2, parameters, arguments);
    const vn_dtype *dtype = arguments[0].type ? &arguments[0].dtype : NULL;
    const char *device = arguments[1].type ? arguments[1].text : NULL;
    if (vnl_test_handle(L, 1)) {
        vn_argument cast[] = {{VN_TYPE_TENSOR, .tensor = vnl_check_tensor(L, 1)}, arguments[0]};
        vn_tensor **copy = vnl_push_handle(L);
        VNL_RUN(L, vn_op_call(vn_op_find(dtype ? "astype" : "copy"), cast, dtype ? 2 : 1,
                              VNL_ORIGIN, copy, &err));
        const vn_argument move[] = {{VN_TYPE_TENSOR, .tensor = *copy}, arguments[1]};
        vn_tensor **moved = device ? vnl_push_handle(L) : NULL;
        if (moved) VNL_RUN(L, vn_op_call(vn_op_find("to"), move, 2, VNL_ORIGIN, moved, &err));
    } else {
        vnl_push_literal(L, 1, dtype, device);
    }
    vnl_collect_if_heavy(L);
    return 1;
}

static int from_bytes(lua_State *L) {
    static const vn_parameter parameters[] = {{"dtype", VN_TYPE_DTYPE},
                                              {"shape", VN_TYPE_INTEGERS, VN_OR_INTEGER},
                                              {"device", VN_TYPE_TEXT, VN_OPTIONAL},
                                              {0}};
    if (lua_type(L, 1) != LUA_TSTRING) {
        vnl_raise(L, VN_ERROR_TYPE, "bytes must be a string, got %s", vnl_describe(L, 1));
    }
    vn_argument arguments[3];
    vnl_parse(L, 2, parameters, arguments);
    const vn_shape shape = vnl_shape_of(L, &arguments[1]);
    const char *device = arguments[2].type ? arguments[2].text : NULL;
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, vn_tensor_from_bytes(arguments[0].dtype, &shape, lua_tostring(L, 1),
                                    lua_rawlen(L, 1), device, result, &err));
    vnl_collect_if_heavy(L);
    return 1;
}

static int make_placeholder(lua_State *L) {
    static const vn_parameter parameters[] = {
        {"dtype", VN_TYPE_DTYPE}, {"shape", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER}, {0}};
    vn_argument arguments[2];
    vnl_parse(L, 1, parameters, arguments);
    const vn_shape shape =
        arguments[1].type ? vnl_shape_of(L, &arguments[1]) : (vn_shape){VN_UNKNOWN};
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, vn_tensor_placeholder(arguments[0].dtype, &shape, result, &err));
    return 1;
}

static int push_if_known(lua_State *L, int64_t value) {
    if (value == VN_UNKNOWN) return 0;
    lua_pushinteger(L, value);
    return 1;
}

static int push_field(lua_State *L, const vn_tensor *x, const char *key) {
    const vn_shape *shape = vn_tensor_shape(x);
    if (strcmp(key, "ndim") == 0) return push_if_known(L, shape->rank);
    if (strcmp(key, "size") == 0) return push_if_known(L, vn_tensor_size(x));
    if (strcmp(key, "dtype") == 0) {
        lua_pushstring(L, vn_dtype_describe(vn_tensor_dtype(x))->name);
    } else if (strcmp(key, "device") == 0) {
        lua_pushstring(L, vn_tensor_device(x));
    } else if (strcmp(key, "shape") == 0) {
        if (shape->rank == VN_UNKNOWN) return 0;
        vnl_push_integers(L, shape->sides, shape->rank);
    } else if (strcmp(key, "strides") == 0) {
        if (!vn_tensor_strides(x)) return 0;
        vnl_push_integers(L, vn_tensor_strides(x), shape->rank);
    } else { /* nil would let a misspelt field pass an assertion */
        vnl_push_hook(L, "suggest_method");
        lua_pushstring(L, key);
        lua_call(L, 1, 1);
        const char *advice = lua_tostring(L, -1);
        vnl_raise(L, VN_ERROR_TYPE, "a tensor has no field or method '%s'%s%s", key,
                  advice ? "; " : "", advice ? advice : "");
    }
    return 1;
}

static int64_t first_side(lua_State *L, const vn_tensor *x) {
    const vn_shape *shape = vn_tensor_shape(x);
    if (shape->rank == 0)
        vnl_raise(L, VN_ERROR_SHAPE, "a tensor of rank 0 has no first axis; use item()");
    return shape->rank == VN_UNKNOWN ? VN_UNKNOWN : shape->sides[0];
}

static int length(lua_State *L) {
    if (push_if_known(L, first_side(L, vnl_check_tensor(L, 1)))) return 1;
    vnl_raise(L, VN_ERROR_SHAPE, "the first side of this placeholder is unknown");
}

/* Pushes x[i] for the two at the bottom of the stack. */
static vn_tensor *push_slice(lua_State *L) {
    const vn_argument arguments[] = {
        {VN_TYPE_TENSOR, .tensor = vnl_check_tensor(L, 1)},
        {VN_TYPE_INTEGER, .integer = vnl_check_integer(L, 2, "an index")}};
    vn_tensor **slice = vnl_push_handle(L);
    VNL_RUN(L, vn_op_call(vn_op_find("index"), arguments, 2, VNL_ORIGIN, slice, &err));
    *vnl_maker_of(L, -1) = *vnl_maker_of(L, 1);
    return *slice;
}

static bool is_called_by_iterator(lua_State *L) {
    lua_Debug caller;
    return lua_getstack(L, 1, &caller) && lua_getinfo(L, "n", &caller) &&
           strcmp(caller.namewhat, "for iterator") == 0;
}

/* x.mT, and x.T, which the array API defines for a matrix alone. */
static int push_transposed(lua_State *L, bool needs_matrix) {
    const int rank = vn_tensor_shape(vnl_check_tensor(L, 1))->rank;
    if (needs_matrix && rank != 2) {
        vnl_raise(L, VN_ERROR_SHAPE, "T is for a matrix; use mT or permute_dims");
    }
    lua_settop(L, 1);
    return vnl_call_op(L, vn_op_find("matrix_transpose"));
}

static int index_tensor(lua_State *L) {
    lua_settop(L, 2);
    if (lua_type(L, 2) == LUA_TSTRING) {
        lua_pushvalue(L, 2);
        if (lua_rawget(L, VNL_BOUND) != LUA_TNIL) return 1;
        const char *key = lua_tostring(L, 2);
        if (strcmp(key, "T") == 0 || strcmp(key, "mT") == 0) return push_transposed(L, *key == 'T');
        return push_field(L, vnl_check_tensor(L, 1), key);
    }
    const int64_t side = first_side(L, vnl_check_tensor(L, 1));
    if (side == VN_UNKNOWN && is_called_by_iterator(L)) return length(L); /* it would never end */
    if (side != VN_UNKNOWN && vnl_check_integer(L, 2, "an index") == side + 1) return 0;
    push_slice(L);
    return 1;
}

/* A pullback that is no longer reachable still holds its storage until it is collected. */
static void write_into(lua_State *L, vn_tensor *x, int value_index) {
    vn_tensor *value = vnl_to_tensor(L, value_index);
    vn_error first;
    if (vn_tensor_assign(x, value, &first) == VN_OK) return;
    lua_gc(L, LUA_GCCOLLECT);
    VNL_RUN(L, vn_tensor_assign(x, value, &err));
}

static int assign(lua_State *L) {
    vnl_check_count(L, 2);
    lua_settop(L, 2);
    vnl_check_tensor(L, 1);
    vnl_check_held(L, 1);
    write_into(L, vnl_check_tensor(L, 1), 2);
    lua_settop(L, 1);
    return 1;
}

static int assign_slice(lua_State *L) {
    lua_settop(L, 3);
    if (lua_type(L, 2) == LUA_TSTRING) {
        vnl_raise(L, VN_ERROR_TYPE, "the field '%s' of a tensor cannot be set", lua_tostring(L, 2));
    }
    vnl_check_tensor(L, 1);
    vnl_check_held(L, 1);
    write_into(L, push_slice(L), 3);
    return 0;
}

static int item(lua_State *L) {
    vn_tensor *x = vnl_check_tensor(L, 1);
    vnl_check_count(L, VN_MAX_RANK + 1);
    const int count = lua_gettop(L) - 1;
    int64_t index[VN_MAX_RANK];
    for (int i = 0; i < count; i++) index[i] = vnl_check_integer(L, i + 2, "an index");
    vn_scalar value;
    VNL_RUN(L, vn_tensor_item(x, index, count, VNL_ORIGIN, &value, &err));
    vnl_push_scalar(L, value);
    return 1;
}

/* Pushes a userdata with the elements of the first argument. `cost` is the bytes that each will
 * take in the end. */
static const char *push_elements(lua_State *L, int64_t cost, const char *what) {
    vnl_check_count(L, 1);
    vn_tensor *x = vnl_check_tensor(L, 1);
    const int64_t count = vn_tensor_is_placeholder(x) ? 0 : vn_tensor_size(x);
    const int64_t size = (int64_t)vn_dtype_describe(vn_tensor_dtype(x))->size;
    vnl_check_room(L, count, 2 * size + cost, what);
    void *elements = lua_newuserdatauv(L, (size_t)(count * size), 0);
    VNL_RUN(L, vn_tensor_to_bytes(x, elements, (size_t)(count * size), &err));
    return elements;
}

static int to_bytes(lua_State *L) {
    const char *elements = push_elements(L, 0, "a string");
    lua_pushlstring(L, elements, lua_rawlen(L, -1));
    return 1;
}

static void push_nested(lua_State *L, const vn_tensor *x, int axis, const char **next) {
    const vn_shape *shape = vn_tensor_shape(x);
    if (axis == shape->rank) {
        vnl_push_scalar(L, vn_scalar_load(vn_tensor_dtype(x), *next));
        *next += vn_dtype_describe(vn_tensor_dtype(x))->size;
        return;
    }
    lua_createtable(L, shape->sides[axis] < INT32_MAX ? (int)shape->sides[axis] : 0, 0);
    for (int64_t i = 1; i <= shape->sides[axis]; i++) {
        push_nested(L, x, axis + 1, next);
        lua_rawseti(L, -2, i);
    }
}

static int to_table(lua_State *L) {
    enum { SLOT = 16, OBJECT = 96 };
    const vn_tensor *x = vnl_check_tensor(L, 1);
    const vn_shape *shape = vn_tensor_shape(x);
    int64_t tables = 0, at_depth = 1;
    for (int axis = 0; axis < shape->rank && !vn_tensor_is_placeholder(x); axis++) {
        tables += at_depth;
        at_depth *= shape->sides[axis];
    }
    vnl_check_room(L, tables, OBJECT, "a table");
    const bool is_complex = vn_dtype_describe(vn_tensor_dtype(x))->kind == VN_KIND_COMPLEX;
    const char *elements = push_elements(L, is_complex ? OBJECT : SLOT, "a table");
    luaL_checkstack(L, VN_MAX_RANK + 4, NULL);
    push_nested(L, x, 0, &elements);
    return 1;
}

static int equal(lua_State *L) {
    vn_comparison comparison = {.verdict = VN_VALUES_DIFFER};
    if (vnl_test_handle(L, 1) && vnl_test_handle(L, 2)) {
        vn_tensor *x = vnl_check_tensor(L, 1), *y = vnl_check_tensor(L, 2);
        if (!vn_tensor_is_placeholder(x) && !vn_tensor_is_placeholder(y)) {
            VNL_RUN(L, vn_compare(x, y, &(vn_tolerance){0}, &comparison, NULL, &err));
        }
    }
    lua_pushboolean(L, comparison.verdict == VN_MATCH);
    return 1;
}

static int is_placeholder(lua_State *L) {
    lua_pushboolean(L, vnl_test_handle(L, 1) && vn_tensor_is_placeholder(vnl_check_tensor(L, 1)));
    return 1;
}

void vnl_open_tensors(lua_State *L) {
    vnl_register(L, VNL_PUBLIC,
                 (luaL_Reg[]){{"tensor", make_tensor},
                              {"frombytes", from_bytes},
                              {"placeholder", make_placeholder},
                              {0}});
    vnl_register(
        L, VNL_METHODS,
        (luaL_Reg[]){
            {"item", item}, {"totable", to_table}, {"tobytes", to_bytes}, {"assign", assign}, {0}});
    vnl_register(L, VNL_METATABLE, (luaL_Reg[]){{"__len", length}, {"__eq", equal}, {0}});
    vnl_register(L, VNL_INTERNAL, (luaL_Reg[]){{"is_placeholder", is_placeholder}, {0}});
    lua_pushvalue(L, VNL_METHODS);
    vnl_push_function(L, "index", index_tensor);
    lua_setfield(L, VNL_METATABLE, "__index");
    lua_pushnil(L);
    vnl_push_function(L, "assign", assign_slice);
    lua_setfield(L, VNL_METATABLE, "__newindex");
    lua_pushvalue(L, VNL_METHODS);
    lua_setfield(L, VNL_INTERNAL, "methods");
    vnl_open_printing(L);
    vnl_open_writes(L);
}
