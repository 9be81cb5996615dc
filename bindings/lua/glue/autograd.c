/* Tapes and custom gradients, for vernier/autograd.lua. */
#include "glue.h"

#define TAPE "vernier.Tape"

/* The core knows a backward function by its address, which this weak table turns back into the
 * function. The tapes that may call it keep it alive from Lua, where the collector sees cycles. */
static const char backwards_key = 0;

/* The pullback in progress. A backward function that fails leaves its error on the stack. */
typedef struct pull {
    lua_State *L;
    bool failed;
} pull;

static _Thread_local pull *current_pull;

static vn_tape **check_tape(lua_State *L) { return luaL_checkudata(L, 1, TAPE); }

static vn_tape *check_live_tape(lua_State *L) {
    vn_tape *tape = *check_tape(L);
    if (!tape) vnl_raise(L, VN_ERROR_VALUE, "the tape has been released");
    return tape;
}

static int open_tape(lua_State *L) {
    vn_tape **tape = lua_newuserdatauv(L, sizeof(vn_tape *), 0);
    *tape = NULL;
    luaL_setmetatable(L, TAPE);
    VNL_RUN(L, vn_tape_open(tape, &err));
    return 1;
}

static int close_tape(lua_State *L) {
    vn_tape_close(check_live_tape(L));
    return 0;
}

static int release_tape(lua_State *L) {
    vn_tape **tape = check_tape(L);
    vn_tape_release(*tape);
    *tape = NULL;
    return 0;
}

static int watch(lua_State *L) {
    vn_tape *tape = check_live_tape(L);
    vn_tensor *x = vnl_check_tensor(L, 2);
    vn_tensor **result = vnl_push_handle(L);
    vn_error err;
    vnl_check(L, vn_tape_watch(tape, x, result, &err), &err);
    return 1;
}

/* tape:pullback(output, upstream) gives a list. */
static int pullback(lua_State *L) {
    lua_settop(L, 3);
    vn_tape *tape = check_live_tape(L);
    vn_tensor *output = vnl_check_tensor(L, 2), *upstream = vnl_to_tensor(L, 3);
    vn_tensor_list *gradients = vnl_push_list(L);
    luaL_checkstack(L, 4, NULL);
    pull this_pull = {L, false}, *outer = current_pull;
    current_pull = &this_pull;
    vn_error err;
    const vn_status status = vn_tape_pullback(tape, output, upstream, gradients, &err);
    current_pull = outer;
    if (this_pull.failed) return lua_error(L);
    vnl_check(L, status, &err);
    vnl_unpack_list(L, gradients);
    vnl_collect_if_heavy(L);
    return 1;
}

typedef struct request {
    void *context;
    vn_tensor *upstream, *output;
    const vn_tensor_list *inputs;
    vn_tensor **gradients;
} request;

static void push_tensor(lua_State *L, vn_tensor *x) {
    vn_tensor **handle = vnl_push_handle(L);
    *handle = vn_tensor_retain(x);
}

/* Calls backward(upstream, output, inputs), which gives a list with false for zero. */
static int answer(lua_State *L) {
    const request *r = lua_touserdata(L, 1);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &backwards_key);
    lua_rawgetp(L, -1, r->context);
    push_tensor(L, r->upstream);
    push_tensor(L, r->output);
    lua_newtable(L);
    for (int64_t i = 0; i < r->inputs->count; i++) {
        push_tensor(L, r->inputs->items[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_call(L, 3, 1);
    const int list = lua_gettop(L);
    for (int64_t i = 0; i < r->inputs->count; i++) {
        lua_geti(L, list, i + 1);
        if (lua_toboolean(L, -1)) r->gradients[i] = vn_tensor_retain(vnl_to_tensor(L, -1));
        lua_settop(L, list);
    }
    return 0;
}

static vn_status backward(void *context, vn_tensor *upstream, vn_tensor *output,
                          const vn_tensor_list *inputs, vn_tensor **gradients, vn_error *err) {
    pull *active = current_pull;
    request r = {context, upstream, output, inputs, gradients};
    lua_pushcfunction(active->L, answer);
    lua_pushlightuserdata(active->L, &r);
    if (lua_pcall(active->L, 1, 0, 0) == LUA_OK) return VN_OK;
    active->failed = true;
    *err = (vn_error){VN_ERROR_VALUE, "the backward function failed"};
    return VN_ERROR_VALUE;
}

/* custom_gradient(backward, output, inputs) */
static int custom_gradient(lua_State *L) {
    static const vn_parameter parameters[] = {
        {"output", VN_TYPE_TENSOR}, {"inputs", VN_TYPE_TENSORS}, {0}};
    luaL_checktype(L, 1, LUA_TFUNCTION);
    vn_argument arguments[2];
    vnl_parse(L, 2, parameters, arguments);
    void *context = (void *)lua_topointer(L, 1);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &backwards_key);
    lua_pushvalue(L, 1);
    lua_rawsetp(L, -2, context);
    const vn_tensor_list inputs = {arguments[1].count, (vn_tensor **)arguments[1].tensors};
    vn_tensor **result = vnl_push_handle(L);
    vn_error err;
    vnl_check(L, vn_custom_gradient(arguments[0].tensor, &inputs, backward, context, result, &err),
              &err);
    return 1;
}

/* share(x) is a second handle to the same tensor. */
static int share(lua_State *L) {
    push_tensor(L, vnl_check_tensor(L, 1));
    return 1;
}

static int is_traced(lua_State *L) {
    lua_pushboolean(L, vnl_test_handle(L, 1) && vn_tensor_is_traced(vnl_check_tensor(L, 1)));
    return 1;
}

void vnl_open_autograd(lua_State *L) {
    luaL_newmetatable(L, TAPE);
    vnl_set_functions(L, (luaL_Reg[]){{"__gc", release_tape}, {0}});
    lua_newtable(L);
    vnl_set_functions(L, (luaL_Reg[]){{"watch", watch},
                                      {"close", close_tape},
                                      {"pullback", pullback},
                                      {"release", release_tape},
                                      {0}});
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);

    lua_newtable(L);
    lua_newtable(L);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &backwards_key);

    vnl_register(L, VNL_INTERNAL,
                 (luaL_Reg[]){{"open_tape", open_tape},
                              {"custom_gradient", custom_gradient},
                              {"share", share},
                              {"is_traced", is_traced},
                              {0}});
}
