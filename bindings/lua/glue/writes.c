/* Each handle remembers the op that computed its elements, and a view inherits that. The first
 * write through such a handle asks vernier/temporaries.lua whether any variable holds them. */
#include "writes.h"

#include <string.h>

static void note_one(lua_State *L, const vn_op *op) {
    vn_tensor **result = vnl_test_handle(L, -1), **operand = vnl_test_handle(L, 1);
    if (!result) return;
    const bool is_view = operand && vn_tensor_shares_storage(*result, *operand);
    *vnl_maker_of(L, -1) = is_view ? *vnl_maker_of(L, 1) : op;
}

void vnl_note_maker(lua_State *L, const vn_op *op) {
    if (lua_type(L, -1) != LUA_TTABLE) {
        note_one(L, op);
        return;
    }
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++) {
        note_one(L, op);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

/* Nobody takes the result of these for a view, and vn.zeros{3}:assign(x) is a way to make one. */
static bool makes_new_tensor(const vn_op_info *op) {
    const vn_type first = op->parameters[0].type;
    return (first != VN_TYPE_TENSOR && first != VN_TYPE_TENSORS) || strcmp(op->name, "copy") == 0 ||
           strstr(op->name, "_like") != NULL;
}

static void check(lua_State *L, int index, bool is_for_user) {
    const vn_op **maker = vnl_maker_of(L, index);
    if (!*maker) return;
    const vn_op_info *op = vn_op_describe(*maker);
    if (!makes_new_tensor(op)) {
        vnl_push_hook(L, "is_held");
        lua_pushvalue(L, index);
        lua_pushboolean(L, is_for_user);
        lua_call(L, 2, 1);
        if (!lua_toboolean(L, -1)) {
            vnl_raise(L, VN_ERROR_VALUE,
                      "%s gives a copy and no variable holds it, so the write would be lost; write "
                      "into a view, or keep the copy in a variable",
                      op->name);
        }
        lua_pop(L, 1);
    }
    *maker = NULL;
}

void vnl_check_held(lua_State *L, int index) { check(L, index, false); }

/* check_held(x), for writes that are written in Lua. */
static int check_held(lua_State *L) {
    vnl_check_tensor(L, 1);
    check(L, 1, true);
    return 0;
}

/* claim(holder, target) tells whether the two share their elements. A variable has been seen to
 * hold `holder`, so writes through it need no search. */
static int claim(lua_State *L) {
    vn_tensor **holder = vnl_test_handle(L, 1);
    lua_pushboolean(L, holder && vn_tensor_shares_storage(*holder, vnl_check_tensor(L, 2)));
    if (holder) *vnl_maker_of(L, 1) = NULL;
    return 1;
}

void vnl_open_writes(lua_State *L) {
    vnl_register(L, VNL_INTERNAL, (luaL_Reg[]){{"check_held", check_held}, {"claim", claim}, {0}});
}
