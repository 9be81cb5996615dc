/* The reference scope and its error model, for vernier/reference.lua. */
#include "glue.h"

enum { LEAST_BYTES_TO_COLLECT = 2 << 20, BYTES_FOR_EACH_OF_HEAP = 16 };

/* The wide tensors of the last call are large and mostly dead, and fresh pages cost more than the
 * next call's arithmetic. A generational step frees the young ones; a small heap is worth a full
 * collection for the rest. */
static void collect_wide_tensors(lua_State *L) {
    static _Thread_local int64_t least_held;
    const int64_t held = vn_memory().host, grown = held - least_held;
    if (grown < 0) least_held = held;
    if (grown < LEAST_BYTES_TO_COLLECT || lua_gc(L, LUA_GCISRUNNING) != 1) return;
    lua_gc(L, LUA_GCSTEP, 0);
    const int64_t heap_bytes = INT64_C(1024) * lua_gc(L, LUA_GCCOUNT);
    if (vn_memory().host - least_held > BYTES_FOR_EACH_OF_HEAP * heap_bytes) vnl_collect(L);
    least_held = vn_memory().host;
}

/* on_reference(f, ...). The scope is left whatever happens: were it left open, every later check
 * would compare the reference with itself. */
static int on_reference(lua_State *L) {
    luaL_checkany(L, 1);
    luaL_checkstack(L, 1, NULL);
    if (!vn_reference_is_active()) collect_wide_tensors(L);
    vn_reference_enter();
    const int status = vnl_call_user(L, lua_gettop(L) - 1);
    vn_reference_leave();
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

static int is_on_reference(lua_State *L) {
    lua_pushboolean(L, vn_reference_is_active());
    return 1;
}

/* Pushes a field of the first argument, and says whether it is set. */
static bool has_field(lua_State *L, const char *key) { return lua_getfield(L, 1, key) != LUA_TNIL; }

/* with_model(changes, f, ...) calls f under a model whose fields are those of vn_error_model. */
static int with_model(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_checkany(L, 2);
    const int top = lua_gettop(L);
    const vn_error_model before = vn_reference_model();
    vn_error_model model = before;
    if (has_field(L, "ulps")) model.ulps = lua_tonumber(L, -1);
    if (has_field(L, "arithmetic")) model.arithmetic = (uint32_t)lua_tointeger(L, -1);
    if (has_field(L, "excuses")) model.excuses = (uint32_t)lua_tointeger(L, -1);
    if (has_field(L, "accumulator")) model.accumulator = vnl_check_dtype(L, lua_gettop(L));
    if (has_field(L, "long_double")) model.long_double = lua_toboolean(L, -1);
    if (has_field(L, "sample")) model.sample = (uint64_t)lua_tointeger(L, -1);
    lua_settop(L, top);
    lua_remove(L, 1);
    vn_reference_set_model(model);
    const int status = vnl_call_user(L, top - 2);
    vn_reference_set_model(before);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

static int allow_ulps(lua_State *L) {
    lua_pushnumber(L, vn_reference_allow_ulps(luaL_checknumber(L, 1)));
    return 1;
}

static int reference_work(lua_State *L) {
    lua_pushinteger(L, vn_reference_work());
    return 1;
}

static int push_result(lua_State *L, vn_status (*of)(vn_tensor *, vn_tensor **, vn_error *)) {
    vn_tensor *x = vnl_check_tensor(L, 1);
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, of(x, result, &err));
    /* While results are read, a collection would make them old, and they are about to die. */
    if (vn_reference_is_active()) vnl_collect_if_heavy(L);
    return 1;
}

/* adapt(x) is wide inside a reference scope, and rounded outside. */
static int adapt(lua_State *L) { return push_result(L, vn_reference_adapt); }
static int bound(lua_State *L) { return push_result(L, vn_reference_bound); }
static int terms(lua_State *L) { return push_result(L, vn_reference_terms); }

/* strays(wide, actual) gives nil when there is none. */
static int strays(lua_State *L) {
    vn_tensor *x = vnl_check_tensor(L, 1), *actual = vnl_check_tensor(L, 2);
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, vn_reference_strays(x, actual, result, &err));
    if (!*result) lua_pushnil(L);
    return 1;
}

static int has_jumps(lua_State *L) {
    lua_pushboolean(L, vn_reference_has_jumps(vnl_check_tensor(L, 1)));
    return 1;
}

/* The bits of a model's `arithmetic` and `excuses`, under the words that users write. */
static void set_model_bits(lua_State *L) {
    lua_newtable(L);
    vnl_set_integer(L, "ftz", VN_ARITHMETIC_FLUSH_TO_ZERO);
    vnl_set_integer(L, "fast-math", VN_ARITHMETIC_FAST_MATH);
    vnl_set_integer(L, "tensor-core", VN_ARITHMETIC_TENSOR_CORE);
    vnl_set_integer(L, "tensor-core=float8", VN_ARITHMETIC_TENSOR_CORE_FLOAT8);
    vnl_set_integer(L, "tf32", VN_ARITHMETIC_TF32);
    lua_setfield(L, VNL_INTERNAL, "arithmetic_bits");
    lua_newtable(L);
    vnl_set_integer(L, "nan", VN_EXCUSE_NAN);
    vnl_set_integer(L, "inf", VN_EXCUSE_INFINITY);
    vnl_set_integer(L, "subnormal", VN_EXCUSE_SUBNORMAL);
    vnl_set_integer(L, "extreme", VN_EXCUSE_EXTREME);
    vnl_set_integer(L, "ties", VN_EXCUSE_TIES);
    lua_setfield(L, VNL_INTERNAL, "excuse_bits");
}

void vnl_open_reference(lua_State *L) {
    set_model_bits(L);
    vnl_register(L, VNL_INTERNAL,
                 (luaL_Reg[]){{"on_reference", on_reference},
                              {"is_on_reference", is_on_reference},
                              {"with_model", with_model},
                              {"allow_ulps", allow_ulps},
                              {"reference_work", reference_work},
                              {"adapt", adapt},
                              {"bound", bound},
                              {"terms", terms},
                              {"strays", strays},
                              {"has_jumps", has_jumps},
                              {0}});
}
