/* Single values in Lua, and the weak complex scalar that Lua lacks. */
#include <string.h>

#include "glue.h"

#define COMPLEX "vernier.Complex"

bool vnl_to_scalar(lua_State *L, int index, vn_scalar *out) {
    const int type = lua_type(L, index);
    if (type == LUA_TNUMBER) {
        *out = lua_isinteger(L, index) ? (vn_scalar){VN_KIND_SIGNED, lua_tointeger(L, index)}
                                       : (vn_scalar){VN_KIND_REAL, 0, lua_tonumber(L, index)};
        return true;
    }
    if (type == LUA_TBOOLEAN) {
        *out = (vn_scalar){VN_KIND_BOOL, lua_toboolean(L, index)};
        return true;
    }
    const vn_scalar *value = type == LUA_TUSERDATA ? luaL_testudata(L, index, COMPLEX) : NULL;
    if (value) *out = *value;
    return value != NULL;
}

void vnl_push_scalar(lua_State *L, vn_scalar value) {
    switch (value.kind) {
    case VN_KIND_BOOL: lua_pushboolean(L, value.integer != 0); break;
    case VN_KIND_REAL: lua_pushnumber(L, value.re); break;
    case VN_KIND_COMPLEX:
        *(vn_scalar *)lua_newuserdatauv(L, sizeof value, 0) = value;
        luaL_setmetatable(L, COMPLEX);
        break;
    default: lua_pushinteger(L, value.integer);
    }
}

static int complex_field(lua_State *L) {
    const vn_scalar *z = luaL_checkudata(L, 1, COMPLEX);
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (strcmp(key, "re") != 0 && strcmp(key, "im") != 0) return 0;
    lua_pushnumber(L, key[0] == 'r' ? z->re : z->im);
    return 1;
}

static int complex_equal(lua_State *L) {
    const vn_scalar *a = luaL_testudata(L, 1, COMPLEX), *b = luaL_testudata(L, 2, COMPLEX);
    lua_pushboolean(L, a && b && a->re == b->re && a->im == b->im);
    return 1;
}

static int push_text(lua_State *L, vn_scalar value, vn_dtype dtype) {
    char text[VN_SCALAR_TEXT_SIZE];
    vn_scalar_format(value, dtype, text);
    lua_pushstring(L, text);
    return 1;
}

static int complex_text(lua_State *L) {
    return push_text(L, *(vn_scalar *)luaL_checkudata(L, 1, COMPLEX), VN_COMPLEX128);
}

/* format(value, dtype) gives the shortest text of an element that `item` returned. */
static int format(lua_State *L) {
    vn_scalar value = {0};
    luaL_argexpected(L, vnl_to_scalar(L, 1, &value), 1, "number");
    const vn_dtype dtype = vnl_check_dtype(L, 2);
    if (dtype == VN_UINT64) value.kind = VN_KIND_UNSIGNED;
    return push_text(L, value, dtype);
}

/* Between scalars the result is a scalar too, so that it stays weak. */
static int complex_arithmetic(lua_State *L) {
    const vn_op *op = lua_touserdata(L, VNL_BOUND);
    lua_settop(L, 2);
    vn_scalar value;
    const bool stays_scalar = vnl_to_scalar(L, 1, &value) && vnl_to_scalar(L, 2, &value);
    if (!vn_op_describe(op)->parameters[1].name) lua_settop(L, 1);
    vnl_call_op(L, op);
    if (!stays_scalar) return 1;
    vn_tensor *result = vnl_check_tensor(L, -1);
    VNL_RUN(L, vn_tensor_item(result, NULL, 0, 0, &value, &err));
    vnl_push_scalar(L, value);
    return 1;
}

void vnl_open_scalars(lua_State *L) {
    static const char *const operators[][2] = {
        {"__add", "add"},    {"__sub", "subtract"}, {"__mul", "multiply"},
        {"__div", "divide"}, {"__pow", "pow"},      {"__unm", "negative"},
    };
    luaL_newmetatable(L, COMPLEX);
    vnl_set_functions(L, (luaL_Reg[]){{"__index", complex_field},
                                      {"__eq", complex_equal},
                                      {"__tostring", complex_text},
                                      {0}});
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        lua_pushlightuserdata(L, (void *)vn_op_find(operators[i][1]));
        vnl_push_function(L, operators[i][1], complex_arithmetic);
        lua_setfield(L, -2, operators[i][0]);
    }
    lua_pop(L, 1);
    vnl_register(L, VNL_INTERNAL, (luaL_Reg[]){{"format", format}, {0}});
}
