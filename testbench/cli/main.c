/* The vernier command: a Lua 5.4 interpreter that finds its own modules and runs vernier.cli. */
#include <errno.h>
#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_UNUSABLE = 2 };

/* Receives the command's own path and its arguments. The modules lie in ../share and ../lib.
 * They get a searcher of their own, because package.path cannot name a folder with ; or ? in it. */
static const char start[] =
    "local command = ...\n"
    "local prefix = command:match '^(.*)/[^/]*/[^/]*$'\n"
    "table.insert(package.searchers, 2, function(name)\n"
    "  if not (name .. '.'):find '^vernier%.' then return end\n"
    "  local stem = name:gsub('%.', '/')\n"
    "  for _, ending in ipairs { '.lua', '/init.lua' } do\n"
    "    local path = prefix .. '/share/lua/5.4/' .. stem .. ending\n"
    "    local file <close> = io.open(path)\n"
    "    if file then return assert(loadfile(path, 't')), path end\n"
    "  end\n"
    "  local path = prefix .. '/lib/lua/5.4/' .. stem .. '.so'\n"
    "  local file <close> = io.open(path)\n"
    "  if file then\n"
    "    return assert(package.loadlib(path, 'luaopen_' .. name:gsub('%.', '_'))), path\n"
    "  end\n"
    "end)\n"
    "return require 'vernier.cli'.main(command, { select(2, ...) })\n";

static int run(lua_State *L) {
    const int count = (int)lua_tointeger(L, 1);
    char **arguments = lua_touserdata(L, 2);
    char command[PATH_MAX];
    const ssize_t length = readlink("/proc/self/exe", command, sizeof command);
    if (length < 0) return luaL_error(L, "cannot find where this command lies");
    luaL_openlibs(L);
    lua_gc(L, LUA_GCGEN, 0, 0); /* as lua5.4 does; small tensors then die while they are in cache */
    if (luaL_loadbufferx(L, start, strlen(start), "=vernier", "t") != LUA_OK) return lua_error(L);
    luaL_checkstack(L, count + 1, "too many arguments");
    lua_pushlstring(L, command, (size_t)length);
    for (int i = 1; i < count; i++) lua_pushstring(L, arguments[i]);
    lua_call(L, count, 1);
    return 1;
}

/* Output that could not be written, as on a full disk, must not end in success. This runs at exit
 * because scripts can leave through os.exit. */
static void check_output(int status, void *unused) {
    (void)unused;
    const int cause = fflush(stdout) == 0 ? 0 : errno;
    if (!ferror(stdout)) return;
    fprintf(stderr, "vernier: cannot write to standard output%s%s\n", cause ? ": " : "",
            cause ? strerror(cause) : "");
    if (status != 0) return;
    fflush(NULL);
    _exit(EXIT_UNUSABLE);
}

#ifdef __SANITIZE_ADDRESS__
static pid_t first_process;

/* A forked worker lacks its parent's other threads, so what they hold would count as leaked. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) {
    return getpid() != first_process;
}

__attribute__((constructor)) static void note_process(void) { first_process = getpid(); }
#endif

int main(int count, char **arguments) {
    /* The collector frees small blocks by the thousand. From malloc's fast bins they would all be
     * merged again at each large request, which can take a fifth of a sweep's time. */
    mallopt(M_MXFAST, 0);
    on_exit(check_output, NULL);
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("vernier: no memory to start Lua\n", stderr);
        return EXIT_UNUSABLE;
    }
    lua_pushcfunction(L, run);
    lua_pushinteger(L, count);
    lua_pushlightuserdata(L, arguments);
    int status = EXIT_UNUSABLE;
    if (lua_pcall(L, 2, 1, 0) == LUA_OK) {
        status = (int)lua_tointeger(L, -1);
    } else {
        fprintf(stderr, "vernier: %s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "error");
    }
    lua_close(L);
    return status;
}
