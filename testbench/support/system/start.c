/* Starting and ending child processes. Each gets a session of its own, so that Ctrl-C at the
 * terminal is not taken for its crash, and is killed when its parent dies. */
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"

static const char CHILD[] = "vernier.Child";

vns_child *volatile vns_children;

vns_child *vns_check_child(lua_State *L, int index) { return luaL_checkudata(L, index, CHILD); }

static vns_child *push_child(lua_State *L, int channel) {
    vns_child *child = lua_newuserdatauv(L, sizeof *child, 0);
    *child = (vns_child){.channel = channel, .log = -1};
    if (luaL_newmetatable(L, CHILD)) {
        luaL_setfuncs(L, vns_child_methods, 0);
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -2);
    return child;
}

static void forget(vns_child *child) {
    for (vns_child *volatile *link = &vns_children; *link; link = &(*link)->next) {
        if (*link != child) continue;
        *link = child->next;
        break;
    }
    if (child->channel >= 0) close(child->channel);
    child->pid = 0;
    child->channel = -1;
}

int vns_end(vns_child *child) {
    const pid_t pid = child->pid;
    int status = 0;
    if (pid > 0) {
        kill(pid, SIGKILL); /* a forked child may not have made its group yet */
        kill(-pid, SIGKILL);
    }
    forget(child);
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
    return status;
}

/* Gives the child's end of the channel, or -1 with errno. */
static int open_channel(vns_child *child, bool keeps_output) {
    if (keeps_output) {
        child->log = memfd_create("printed", MFD_CLOEXEC);
        if (child->log < 0 || fcntl(child->log, F_SETFL, O_APPEND) < 0) return -1;
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return -1;
    child->channel = ends[0];
    return ends[1];
}

/* Runs in the new process, and makes only system calls. */
static void become_child(pid_t parent, int log) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    if (log >= 0) dup2(log, STDOUT_FILENO), dup2(log, STDERR_FILENO);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
}

/* Gives Lua the child on top of the stack, or nil and why it did not start. */
static int adopt(lua_State *L, vns_child *child, pid_t pid, int far_end, int problem) {
    if (far_end >= 0) close(far_end);
    if (pid > 0) {
        child->pid = pid;
        child->next = vns_children;
        vns_children = child;
    }
    if (!problem) return 1;
    vns_end(child);
    errno = problem;
    return luaL_fileresult(L, false, NULL);
}

/* Pushes room for the strings of the list at `index`, then `spare` more and a NULL. */
static const char **push_strings(lua_State *L, int index, size_t spare) {
    luaL_checktype(L, index, LUA_TTABLE);
    const size_t count = lua_rawlen(L, index), size = (count + spare + 1) * sizeof(char *);
    const char **strings = memset(lua_newuserdatauv(L, size, 0), 0, size);
    for (size_t i = 0; i < count; i++) {
        const int type = lua_rawgeti(L, index, (lua_Integer)i + 1);
        luaL_argexpected(L, type == LUA_TSTRING, index, "list of strings");
        strings[i] = lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    return strings;
}

/* Appends a NAME=VALUE, unless the list has that name. */
static void add_variable(const char **variables, const char *added) {
    const size_t name_length = strcspn(added, "=") + 1;
    while (*variables && strncmp(*variables, added, name_length) != 0) variables++;
    if (!*variables) *variables = added;
}

/* vfork copies no page tables, as posix_spawn does not, and unlike it allows prctl. */
static __attribute__((noinline)) pid_t launch(const char **words, const char **variables, int log,
                                              int channel, volatile int *problem) {
    const pid_t parent = getpid();
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    const pid_t pid = vfork();
    if (pid == 0) {
        become_child(parent, log);
        dup2(channel, VNS_CHANNEL);
        fcntl(VNS_CHANNEL, F_SETFD, 0);
        execvpe(words[0], (char **)words, (char **)variables);
        *problem = errno;
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (pid < 0) *problem = errno;
    return pid;
}

/* spawn(words, variables, keeps_output). The child's temporary files go where ours do. */
static int spawn(lua_State *L) {
    const bool keeps_output = lua_toboolean(L, 3);
    size_t inherited = 0;
    while (environ[inherited]) inherited++;
    const char **words = push_strings(L, 1, 0), **variables = push_strings(L, 2, inherited + 1);
    luaL_argcheck(L, words[0], 1, "no program is named");
    const char *temporary = vns_temporary_setting();
    if (temporary) add_variable(variables, temporary);
    for (size_t i = 0; i < inherited; i++) add_variable(variables, environ[i]);
    vns_child *child = push_child(L, -1);
    const int far_end = open_channel(child, keeps_output);
    volatile int problem = far_end < 0 ? errno : 0;
    const pid_t pid = problem ? -1 : launch(words, variables, child->log, far_end, &problem);
    return adopt(L, child, pid, far_end, problem);
}

/* fork(main, keeps_output) calls main(parent) in a copy of this process, which then ends without
 * running finalizers. The copy sees our other children as ended. */
static int fork_child(lua_State *L) {
    const bool keeps_output = lua_toboolean(L, 2);
    vns_temporary_setting();
    vns_child *to_parent = push_child(L, -1), *child = push_child(L, -1);
    const int far_end = open_channel(child, keeps_output);
    if (far_end < 0) return adopt(L, child, -1, far_end, errno);
    fflush(NULL);
    omp_pause_resource_all(omp_pause_hard); /* or the copy would wait for threads that it lacks */
    const pid_t parent = getpid(), pid = fork();
    if (pid != 0) return adopt(L, child, pid, far_end, pid < 0 ? errno : 0);
    become_child(parent, child->log);
    vns_stop_catching();
    while (vns_children) forget(vns_children);
    forget(child);
    to_parent->channel = far_end;
    lua_pushvalue(L, 1);
    lua_pushvalue(L, -3);
    const int status = lua_pcall(L, 1, 0, 0);
    if (status != LUA_OK) fprintf(stderr, "vernier: %s\n", luaL_tolstring(L, -1, NULL));
    fflush(NULL);
    _exit(status != LUA_OK);
}

/* In a spawned child, gives the way to its parent. */
static int parent(lua_State *L) {
    if (fcntl(VNS_CHANNEL, F_SETFD, FD_CLOEXEC) < 0) return luaL_fileresult(L, false, NULL);
    push_child(L, VNS_CHANNEL);
    return 1;
}

const luaL_Reg vns_start_functions[] = {
    {"spawn", spawn}, {"fork", fork_child}, {"parent", parent}, {0}};
