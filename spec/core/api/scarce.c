/* A Lua interpreter in which chosen allocations fail. It defines malloc and its kin, so it takes
 * their calls from every library, and passes them on to the sanitizer or to the C library.
 *
 *   starve(heap, first, count, f) calls f while `count` allocations fail, from the `first` on.
 *   `heap` is "c" or "lua". It returns how many failed, and then what pcall would. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <lauxlib.h>
#include <link.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#define NEXT(name) __asm__("__interceptor_" #name)
#else
#define NEXT(name) __asm__("__libc_" #name)
#endif
void *next_malloc(size_t size) NEXT(malloc);
void *next_calloc(size_t count, size_t size) NEXT(calloc);
void *next_realloc(void *block, size_t size) NEXT(realloc);
void *next_memalign(size_t alignment, size_t size) NEXT(memalign);

/* These run before the sanitizer has started. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))

typedef enum heap { NEITHER, C_HEAP, LUA_HEAP } heap;

static _Thread_local heap starved;
static lua_Integer to_grant, to_refuse, refused;

/* These libraries end the process when an allocation fails, except libzip, which leaks then.
 * spec/core/io/faults.c fails its allocations and tells its leak from ours. */
static int is_spared(struct dl_phdr_info *library, size_t size, void *caller) {
    static const char *const names[] = {"libfftw", "libgomp", "libomp",   "libopenblas",
                                        "libgmp",  "libmpfr", "ld-linux", "libzip"};
    (void)size;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &library->dlpi_phdr[i];
        if ((uintptr_t)caller - library->dlpi_addr - part->p_vaddr >= part->p_memsz) continue;
        for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
            if (strstr(library->dlpi_name, names[k])) return true;
        }
    }
    return false;
}

EARLY static bool fails(heap from, void *caller) {
    if (starved != from || refused == to_refuse) return false;
    if (from == C_HEAP && dl_iterate_phdr(is_spared, caller)) return false;
    if (to_grant-- > 0) return false;
    refused++;
    errno = ENOMEM;
    return true;
}
#define FAILS() fails(C_HEAP, __builtin_return_address(0))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */
EARLY void *malloc(size_t size) { return FAILS() ? NULL : next_malloc(size); }

EARLY void *calloc(size_t count, size_t size) { return FAILS() ? NULL : next_calloc(count, size); }

EARLY void *realloc(void *block, size_t size) {
    return size > 0 && FAILS() ? NULL : next_realloc(block, size);
}

EARLY int posix_memalign(void **out, size_t alignment, size_t size) {
    *out = FAILS() ? NULL : next_memalign(alignment, size);
    return *out ? 0 : ENOMEM;
}

EARLY void *mmap(void *at, size_t size, int protection, int flags, int file, off_t offset) {
    if (FAILS()) return MAP_FAILED;
    return (void *)syscall(SYS_mmap, at, size, (long)protection, (long)flags, (long)file, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */

static void *allocate_for_lua(void *unused, void *block, size_t old_size, size_t size) {
    (void)unused;
    if (size == 0) {
        free(block);
        return NULL;
    }
    const bool grows = !block || size > old_size;
    return grows && fails(LUA_HEAP, NULL) ? NULL : next_realloc(block, size);
}

static int starve(lua_State *L) {
    const int which = luaL_checkoption(L, 1, NULL, (const char *[]){"c", "lua", NULL});
    to_grant = luaL_checkinteger(L, 2) - 1;
    to_refuse = luaL_checkinteger(L, 3);
    refused = 0;
    lua_settop(L, 4);
    starved = which ? LUA_HEAP : C_HEAP;
    const int status = lua_pcall(L, 0, 1, 0);
    starved = NEITHER;
    lua_pushinteger(L, refused);
    lua_pushboolean(L, status == LUA_OK);
    lua_rotate(L, -3, 2);
    return 3;
}

/* scarce SCRIPT [ARGS] */
int main(int count, char **arguments) {
    lua_State *L = lua_newstate(allocate_for_lua, NULL);
    luaL_openlibs(L);
    lua_register(L, "starve", starve);
    int status = luaL_loadfile(L, arguments[1]);
    for (int i = 2; i < count && status == LUA_OK; i++) lua_pushstring(L, arguments[i]);
    if (status == LUA_OK) status = lua_pcall(L, count - 2, 0, 0);
    if (status != LUA_OK) fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
    lua_close(L);
    return status != LUA_OK;
}
