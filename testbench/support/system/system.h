/* vernier.system: what the test bench needs from the operating system. support/process.lua and
 * support/temporary.lua are its interface. Only the main thread calls any of it. */
#ifndef VN_SYSTEM_H
#define VN_SYSTEM_H

#include <lauxlib.h>
#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

/* The descriptor on which a spawned child talks to its parent. */
enum { VNS_CHANNEL = 3 };

/* How a child has spent the seconds since its time limit was set. */
typedef struct vns_watch {
    double limit, computing, sleeping, wall;
    double looked_at, processor_time; /* at the last look; 0 before the first */
} vns_watch;

/* A child process. In the child itself, the same type with no `pid` is the way to the parent. */
typedef struct vns_child {
    pid_t pid;        /* 0 once it has ended */
    int channel, log; /* -1 when closed; the log holds what it printed */
    bool has_hung_up;
    vns_watch watch;
    struct vns_child *next; /* in vns_children */
} vns_child;

/* start.c */

/* The children that are running. Signal handlers read this list. */
extern vns_child *volatile vns_children;

vns_child *vns_check_child(lua_State *L, int index);

/* Ends a child and whatever it started. Returns the status that wait gives, which is the child's
 * own if it had ended already. */
int vns_end(vns_child *child);

/* cleanup.c */

/* "TMPDIR=" and the folder that goes when this process ends. NULL, with errno, if there is none. */
const char *vns_temporary_setting(void);

/* Lets the signals that ask to stop end this process again. */
void vns_stop_catching(void);

/* Each file's functions for Lua. */
extern const luaL_Reg vns_start_functions[], vns_cleanup_functions[], vns_child_methods[];
int vns_wait(lua_State *L);
int vns_pack(lua_State *L);
int vns_unpack(lua_State *L);

#endif
