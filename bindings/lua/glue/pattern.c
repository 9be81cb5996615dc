/* vn_random_pattern, for generators of test cases. Its callers pass tables of their own making. */
#include "glue.h"

enum { MOST_LIVE = 128 };

/* Reads the list at `index`, and returns its length. */
static int read_integers(lua_State *L, int index, int64_t *items, int most) {
    luaL_checktype(L, index, LUA_TTABLE);
    const lua_Unsigned count = lua_rawlen(L, index);
    if (count > (lua_Unsigned)most) {
        vnl_raise(L, VN_ERROR_SHAPE, "the list has %I items, but at most %d fit",
                  (lua_Integer)count, most);
    }
    for (int i = 0; i < (int)count; i++) {
        lua_rawgeti(L, index, i + 1);
        items[i] = vnl_check_integer(L, -1, "a side");
        lua_pop(L, 1);
    }
    return (int)count;
}

static vn_scalar check_scalar(lua_State *L, int index) {
    vn_scalar value;
    luaL_argexpected(L, vnl_to_scalar(L, index, &value), index, "number");
    return value;
}

/* pattern(kind, seed, dtype, low, high, nan, whole, shape [, start, strides, live, fill])
 * The ends and the fill are floats for a floating dtype, and integers for any other. */
static int make_pattern(lua_State *L) {
    const vn_pattern pattern = {(vn_pattern_kind)luaL_checkinteger(L, 1),
                                (uint64_t)luaL_checkinteger(L, 2),
                                check_scalar(L, 4),
                                check_scalar(L, 5),
                                lua_toboolean(L, 6),
                                lua_toboolean(L, 7)};
    vn_random_request request = {vnl_check_dtype(L, 3)};
    request.shape.rank = read_integers(L, 8, request.shape.sides, VN_MAX_RANK);
    int64_t live[2 * MOST_LIVE];
    vn_window window = {.live = live};
    const bool has_window = !lua_isnoneornil(L, 9);
    if (has_window) {
        window.start = luaL_checkinteger(L, 9);
        read_integers(L, 10, window.strides, VN_MAX_RANK);
        window.live_count = read_integers(L, 11, live, 2 * MOST_LIVE) / 2;
        window.fill = check_scalar(L, 12);
    }
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, vn_random_pattern(&pattern, has_window ? &window : NULL, &request, result, &err));
    vnl_collect_if_heavy(L);
    return 1;
}

void vnl_open_patterns(lua_State *L) {
    vnl_register(L, VNL_INTERNAL, (luaL_Reg[]){{"pattern", make_pattern}, {0}});
}
