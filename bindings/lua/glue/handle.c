/* The userdata that own tensors, and telling the collector when to look for dead ones. */
#include "writes.h"

#define LEAST_SLACK (INT64_C(32) << 20)
#define MOST_SLACK (INT64_C(256) << 20)

enum { LEAST_SPARE_TENSORS = 2048, HEAP_BYTES_PER_TENSOR = 128 };
enum { LEAST_YOUNG_TENSORS = 256, HEAP_BYTES_PER_YOUNG_TENSOR = 2048 };

static const char metatable_key = 0;

/* What tensors and Lua held after the last full collection, or less if some has gone since, and the
 * tensors after the last collection of any kind. */
static _Thread_local struct { int64_t bytes, tensors, heap, survivors; } settled;

/* A tag is quicker to check than a metatable. */
typedef struct tagged {
    vn_tensor *tensor;
    const void *tag;
    const vn_op *maker;
} tagged;

vn_tensor **vnl_push_handle(lua_State *L) {
    luaL_checkstack(L, 4, NULL);
    tagged *handle = lua_newuserdatauv(L, sizeof *handle, 0);
    *handle = (tagged){NULL, &metatable_key, NULL};
    lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
    lua_setmetatable(L, -2);
    return &handle->tensor;
}

vn_tensor **vnl_test_handle(lua_State *L, int index) {
    tagged *handle = lua_touserdata(L, index);
    const bool fits = handle && lua_rawlen(L, index) == sizeof *handle;
    return fits && handle->tag == &metatable_key ? &handle->tensor : NULL;
}

const vn_op **vnl_maker_of(lua_State *L, int index) {
    return &((tagged *)lua_touserdata(L, index))->maker;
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

static int64_t heap_size(lua_State *L) { return lua_gc(L, LUA_GCCOUNT) * INT64_C(1024); }

void vnl_collect(lua_State *L) {
    lua_gc(L, LUA_GCCOLLECT);
    /* Lua 5.4.4 would wait until all that was freed has been allocated again. */
    if (lua_gc(L, LUA_GCISRUNNING) == 1) lua_gc(L, LUA_GCRESTART);
    const vn_memory_usage usage = vn_memory();
    settled.bytes = usage.host + usage.device;
    settled.tensors = settled.survivors = usage.tensors;
    settled.heap = heap_size(L);
}

/* How far `now` is past one and a half times the least that it has been. */
static int64_t excess(int64_t now, int64_t *least) {
    if (now < *least) *least = now;
    return now - *least - *least / 2;
}

/* In generational mode a step is a minor collection, which frees small tensors while they are in
 * the cache. It also puts off Lua's own next collection, so the major ones must be made here. */
static void collect_young(lua_State *L, int64_t tensors) {
    if (tensors < settled.survivors) settled.survivors = tensors;
    const int64_t young = tensors - settled.survivors;
    if (young < LEAST_YOUNG_TENSORS) return;
    const int64_t heap = heap_size(L);
    if (young < LEAST_YOUNG_TENSORS + heap / HEAP_BYTES_PER_YOUNG_TENSOR) return;
    if (heap < settled.heap) settled.heap = heap;
    if (heap > 2 * settled.heap) {
        vnl_collect(L);
        return;
    }
    lua_gc(L, LUA_GCSTEP, 0);
    settled.survivors = vn_memory().tensors;
}

/* A full collection costs time in proportion to Lua's own heap, so a larger heap earns more slack.
 * Stepping the collector instead never frees old tensors in generational mode. Tensors are counted
 * as well as weighed: Lua takes garbage that waits for a finalizer to be live, and would put off
 * each cycle longer, until small tensors die out of cache. */
void vnl_collect_if_heavy(lua_State *L) {
    const vn_memory_usage usage = vn_memory();
    /* Wide tensors reserve more than they touch, and the next reference call collects them. */
    const int64_t bytes =
        excess(usage.host + usage.device, &settled.bytes) / (vn_reference_is_active() ? 3 : 1);
    const int64_t tensors = excess(usage.tensors, &settled.tensors);
    const bool may_be_due = bytes >= LEAST_SLACK || tensors >= LEAST_SPARE_TENSORS;
    const int64_t heap = may_be_due ? heap_size(L) : 0;
    const bool is_heavy = bytes >= MOST_SLACK || (bytes >= LEAST_SLACK && bytes >= 64 * heap);
    if (is_heavy || tensors >= LEAST_SPARE_TENSORS + heap / HEAP_BYTES_PER_TENSOR) {
        vnl_collect(L);
    } else {
        collect_young(L, usage.tensors);
    }
}

bool vnl_should_retry(lua_State *L, vn_status status, int *tries) {
    if (status != VN_ERROR_MEMORY || (*tries)++ > 0) return false;
    vnl_collect(L);
    return true;
}

void vnl_check_room(lua_State *L, int64_t count, int64_t size, const char *what) {
    const bool countable = count <= INT64_MAX / size;
    if (countable && vn_memory_can_hold((uint64_t)(count * size))) return;
    const int64_t most_freed = vn_memory().host + heap_size(L);
    if (countable &&
        (count * size <= most_freed || vn_memory_can_hold((uint64_t)(count * size - most_freed)))) {
        vnl_collect(L);
        if (vn_memory_can_hold((uint64_t)(count * size))) return;
    }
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
