/* The userdata that own tensors, and telling the collector when to look for dead ones. */
#include "glue.h"

#define LEAST_SLACK (INT64_C(32) << 20)
#define MOST_SLACK (INT64_C(256) << 20)

static const char metatable_key = 0;

/* What tensors held after the last collection, or less if some have gone since. */
static _Thread_local int64_t settled_bytes;

static void push_metatable(lua_State *L) { lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key); }

vn_tensor **vnl_push_handle(lua_State *L) {
    luaL_checkstack(L, 4, NULL);
    vn_tensor **handle = lua_newuserdatauv(L, sizeof(vn_tensor *), 0);
    *handle = NULL;
    push_metatable(L);
    lua_setmetatable(L, -2);
    return handle;
}

vn_tensor **vnl_test_handle(lua_State *L, int index) {
    vn_tensor **handle = lua_touserdata(L, index);
    if (!handle || !lua_getmetatable(L, index)) return NULL;
    push_metatable(L);
    const bool is_handle = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return is_handle ? handle : NULL;
}

static vn_tensor **check_handle(lua_State *L, int index) {
    vn_tensor **handle = vnl_test_handle(L, index);
    if (handle) return handle;
    vnl_raise(L, VN_ERROR_TYPE, "expected a tensor, got %s; methods are called with a colon",
              vnl_describe(L, index));
}

vn_tensor *vnl_check_tensor(lua_State *L, int index) {
    vn_tensor *x = *check_handle(L, index);
    if (!x) vnl_raise(L, VN_ERROR_VALUE, "the tensor is closed: it has been freed");
    return x;
}

static int drop(lua_State *L) {
    vn_tensor **handle = check_handle(L, 1);
    vn_tensor_release(*handle);
    *handle = NULL;
    return 0;
}

/* A user's finalizer can run in the middle of an op that has borrowed the tensor. There the handle
 * is left for the collector. */
static int close_early(lua_State *L) { return lua_gc(L, LUA_GCISRUNNING) < 0 ? 0 : drop(L); }

static int free_early(lua_State *L) {
    vnl_check_count(L, 1);
    return close_early(L);
}

static int drop_list(lua_State *L) {
    vn_tensor_list_release(luaL_checkudata(L, 1, "vernier.List"));
    return 0;
}

vn_tensor_list *vnl_push_list(lua_State *L) {
    vn_tensor_list *list = lua_newuserdatauv(L, sizeof *list, 0);
    *list = (vn_tensor_list){0};
    luaL_setmetatable(L, "vernier.List");
    return list;
}

void vnl_unpack_list(lua_State *L, vn_tensor_list *list) {
    lua_newtable(L);
    for (int64_t i = 0; i < list->count; i++) {
        vn_tensor **handle = vnl_push_handle(L);
        *handle = list->items[i];
        list->items[i] = NULL;
        lua_rawseti(L, -2, i + 1);
    }
}

static int64_t held_bytes(void) {
    const vn_memory_usage usage = vn_memory();
    return usage.host + usage.device;
}

static void collect(lua_State *L) {
    lua_gc(L, LUA_GCCOLLECT);
    settled_bytes = held_bytes();
}

/* A full collection costs time in proportion to Lua's own heap, so a larger heap earns more slack.
 * Stepping the collector instead never frees old tensors in generational mode. */
void vnl_collect_if_heavy(lua_State *L) {
    const int64_t held = held_bytes();
    if (held < settled_bytes) settled_bytes = held;
    const int64_t excess = held - settled_bytes - settled_bytes / 2;
    if (excess < LEAST_SLACK) return;
    const int64_t heap_bytes = lua_gc(L, LUA_GCCOUNT) * INT64_C(1024);
    if (excess >= MOST_SLACK || excess >= 64 * heap_bytes) collect(L);
}

bool vnl_should_retry(lua_State *L, vn_status status, int *tries) {
    if (status != VN_ERROR_MEMORY || (*tries)++ > 0) return false;
    collect(L);
    return true;
}

void vnl_check_room(lua_State *L, int64_t count, int64_t size, const char *what) {
    const bool countable = count <= INT64_MAX / size;
    if (countable && vn_memory_can_hold((uint64_t)(count * size))) return;
    collect(L);
    if (countable && vn_memory_can_hold((uint64_t)(count * size))) return;
    vnl_raise(L, VN_ERROR_MEMORY, "%s of %I elements needs more memory than is available", what,
              (lua_Integer)count);
}

static int is_tensor(lua_State *L) {
    vnl_check_count(L, 1);
    lua_settop(L, 1);
    lua_pushboolean(L, vnl_test_handle(L, 1) != NULL);
    return 1;
}

void vnl_open_handles(lua_State *L) {
    lua_pushvalue(L, VNL_METATABLE);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
    lua_pushliteral(L, "vernier.Tensor");
    lua_setfield(L, VNL_METATABLE, "__name");
    vnl_register(L, VNL_METATABLE, (luaL_Reg[]){{"__gc", drop}, {"__close", close_early}, {0}});
    vnl_register(L, VNL_METHODS, (luaL_Reg[]){{"free", free_early}, {0}});
    vnl_register(L, VNL_PUBLIC, (luaL_Reg[]){{"is_tensor", is_tensor}, {0}});
    luaL_newmetatable(L, "vernier.List");
    vnl_set_functions(L, (luaL_Reg[]){{"__gc", drop_list}, {0}});
    lua_pop(L, 1);
}
