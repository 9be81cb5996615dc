/* Ctrl-C as a Lua error that nothing but the prompt can catch.
 *
 * A sweep takes any error for a failing case, and a loop around pcall would never end. So the error
 * is raised again whenever a protected call returns with it. Only __close handlers run meanwhile.
 */
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "editor.h"

static atomic_bool is_pending, is_awaited; /* Ctrl-C has come; no hook has seen it yet */
static lua_State *_Atomic running;         /* the thread that runs the user's code, if any does */
static lua_State *_Atomic unwinding;       /* the thread whose handlers are running, if any */
static int catcher_depth;                  /* the protected call is no deeper than this */

bool vne_take_interrupt(void) { return atomic_exchange(&is_pending, false); }

/* lua_getstack walks the stack, so this bisects. */
static int stack_depth(lua_State *L) {
    lua_Debug frame;
    int low = 0, high = 1;
    for (; lua_getstack(L, high, &frame); high *= 2) low = high;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(lua_getstack(L, middle, &frame) ? &low : &high) = middle;
    }
    return high;
}

/* Handlers are called from the protected call, so the shallowest call shows where that lies. */
static bool has_unwound(lua_State *L, int event) {
    if (event == LUA_HOOKCOUNT) return false;
    const int depth = stack_depth(L);
    if (event == LUA_HOOKRET) return depth <= catcher_depth;
    if (depth <= catcher_depth) catcher_depth = depth - 1;
    return false;
}

static void hook(lua_State *L, lua_Debug *frame) {
    if (!is_pending || !running) {
        lua_sethook(L, NULL, 0, 0);
        return;
    }
    if (unwinding && (unwinding != L || !has_unwound(L, frame->event))) return;
    is_awaited = false;
    unwinding = L;
    catcher_depth = stack_depth(L);
    lua_pushliteral(L, "interrupted");
    lua_error(L);
}

/* Lua allows lua_sethook in a signal handler. */
static void arm(lua_State *L) {
    lua_sethook(L, hook, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

/* A second Ctrl-C also stops a handler that does not end. */
static void on_interrupt(int number) {
    static const char notice[] = "\nwaiting for the running op to end; Ctrl-\\ quits at once\n";
    (void)number;
    lua_State *L = running;
    is_pending = true;
    if (!L) return;
    unwinding = NULL;
    arm(L);
    if (atomic_exchange(&is_awaited, true)) (void)!write(STDERR_FILENO, notice, sizeof notice - 1);
}

/* run(f, handler) is xpcall, and gives third whether Ctrl-C came. */
static int run(lua_State *L) {
    lua_settop(L, 2);
    lua_insert(L, 1);
    is_awaited = false;
    unwinding = NULL;
    running = L;
    if (is_pending) arm(L);
    const int status = lua_pcall(L, 0, 1, 1);
    running = NULL;
    lua_pushboolean(L, status == LUA_OK);
    lua_insert(L, -2);
    lua_pushboolean(L, vne_take_interrupt());
    return 3;
}

/* Calls upvalue 1, which runs a coroutine: upvalue 2 or else the first argument. Hooks belong to
 * threads, and one that was always set would halve Lua's speed. */
static int enter_coroutine(lua_State *L) {
    lua_State *thread = lua_tothread(L, lua_upvalueindex(2)), *outer = running;
    if (!thread) {
        luaL_checktype(L, 1, LUA_TTHREAD);
        thread = lua_tothread(L, 1);
    }
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    if (outer) running = thread;
    if (is_pending) arm(thread);
    const int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    running = outer;
    if (unwinding == thread) unwinding = NULL;
    if (is_pending) arm(L);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

/* Upvalue 1 is coroutine.wrap, whose result holds the coroutine. */
static int wrap_coroutine(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    if (lua_getupvalue(L, -1, 1)) lua_pushcclosure(L, enter_coroutine, 2);
    return 1;
}

/* trap(coroutine) takes over Ctrl-C, and the functions of that library that switch threads. */
static int trap(lua_State *L) {
    static const luaL_Reg wrappers[] = {
        {"resume", enter_coroutine}, {"close", enter_coroutine}, {"wrap", wrap_coroutine}, {0}};
    for (const luaL_Reg *wrapper = wrappers; wrapper->name; wrapper++) {
        lua_getfield(L, 1, wrapper->name);
        lua_pushcclosure(L, wrapper->func, 1);
        lua_setfield(L, 1, wrapper->name);
    }
    /* Without SA_RESTART, so that io.read returns. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    return 0;
}

void vne_open_interrupts(lua_State *L) {
    luaL_setfuncs(L, (luaL_Reg[]){{"run", run}, {"trap", trap}, {0}}, 0);
}
