/* Starting a kernel's worker and talking to it. Only vernier/kernel/worker.lua calls these. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../../testbench/kernel/runners/worker/worker.h"
#include "glue.h"

static const char WORKER[] = "vernier.Worker";

typedef struct worker {
    pid_t pid;
    int channel, log; /* -1 when closed; the log holds what the kernel printed */
    clockid_t clock;  /* its processor time */
} worker;

/* Times one exchange. A kernel has hung when it has used `limit` seconds of processor time, or has
 * used none for that long. The time on the wall, which a busy machine stretches, comes last. */
typedef struct watch {
    double limit, began, first_used, last_used, last_moved;
} watch;

typedef enum progress { COMPLETE, CLOSED, HUNG } progress;

static double read_clock(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool has_hung(const worker *w, watch *t) {
    const double now = read_clock(CLOCK_MONOTONIC), used = read_clock(w->clock);
    if (t->began == 0) *t = (watch){t->limit, now, used, used, now};
    if (used > t->last_used) t->last_moved = now;
    t->last_used = used;
    return used - t->first_used > t->limit || now - t->last_moved > t->limit + 0.5 ||
           now - t->began > 30 * t->limit + 1;
}

static progress transfer(const worker *w, watch *t, char *bytes, size_t size, bool is_sending) {
    enum { TICK_MS = 10 };
    while (size > 0) {
        const ssize_t moved = is_sending
                                  ? send(w->channel, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT)
                                  : recv(w->channel, bytes, size, MSG_DONTWAIT);
        if (moved > 0) {
            bytes += moved;
            size -= (size_t)moved;
            continue;
        }
        if (moved == 0 || (errno != EAGAIN && errno != EINTR)) return CLOSED;
        struct pollfd wait = {w->channel, is_sending ? POLLOUT : POLLIN};
        if (poll(&wait, 1, TICK_MS) == 0 && has_hung(w, t)) return HUNG;
    }
    return COMPLETE;
}

/* Returns the status that wait gives. A process that is already ending keeps its own. */
static int end_process(worker *w) {
    int status = 0;
    if (w->pid > 0) {
        kill(w->pid, SIGKILL);
        while (waitpid(w->pid, &status, 0) < 0 && errno == EINTR) continue;
    }
    if (w->channel >= 0) close(w->channel);
    w->pid = 0;
    w->channel = -1;
    return status;
}

static int stop(lua_State *L) {
    worker *w = luaL_checkudata(L, 1, WORKER);
    end_process(w);
    if (w->log >= 0) close(w->log);
    w->log = -1;
    return 0;
}

/* worker:exchange(request, seconds) gives the reply and what follows it. When none comes it gives
 * nil, then "hang", "signal" or "exit", then the signal or the status. */
static int exchange(lua_State *L) {
    worker *w = luaL_checkudata(L, 1, WORKER);
    size_t size = 0;
    const char *request = luaL_checklstring(L, 2, &size);
    watch t = {luaL_checknumber(L, 3)};
    luaL_argcheck(L, w->pid > 0, 1, "the worker has ended");
    if (w->log >= 0 && size > 0 && ftruncate(w->log, 0) != 0) return luaL_fileresult(L, 0, NULL);
    vnw_reply reply = {0};
    progress state = transfer(w, &t, (char *)request, size, true);
    if (state != HUNG) state = transfer(w, &t, (char *)&reply, sizeof reply, false);
    if (state == COMPLETE) {
        vnl_check_room(L, reply.length, 2, "a kernel's output");
        lua_pushlstring(L, (const char *)&reply, sizeof reply);
        luaL_Buffer buffer;
        const size_t length = (size_t)reply.length;
        state = transfer(w, &t, luaL_buffinitsize(L, &buffer, length), length, false);
        luaL_pushresultsize(&buffer, state == COMPLETE ? length : 0);
        if (state == COMPLETE) return 2;
    }
    const int status = end_process(w);
    lua_pushnil(L);
    lua_pushstring(L, state == HUNG ? "hang" : WIFSIGNALED(status) ? "signal" : "exit");
    lua_pushinteger(L, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    return 3;
}

/* worker:printed() gives the end of what the last call printed. */
static int printed(lua_State *L) {
    const worker *w = luaL_checkudata(L, 1, WORKER);
    char text[600];
    const off_t from = lseek(w->log, 0, SEEK_END) - (off_t)sizeof text;
    const ssize_t length = pread(w->log, text, sizeof text, from > 0 ? from : 0);
    lua_pushlstring(L, text, length > 0 ? (size_t)length : 0);
    return 1;
}

/* Returns an errno. */
static int spawn(worker *w, char **words, int channel) {
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem) return problem;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && w->log >= 0 && !problem; stream++) {
        problem = posix_spawn_file_actions_adddup2(&actions, w->log, stream);
    }
    if (!problem) problem = posix_spawn_file_actions_adddup2(&actions, channel, VNW_CHANNEL);
    if (!problem) problem = posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    if (!problem) problem = posix_spawn(&w->pid, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return problem ? problem : clock_getcpuclockid(w->pid, &w->clock);
}

/* start_worker(is_quiet, program, ...) */
static int start_worker(lua_State *L) {
    const int count = lua_gettop(L) - 1;
    luaL_checkstring(L, 2);
    char **words = lua_newuserdatauv(L, (size_t)(count + 1) * sizeof *words, 0);
    for (int i = 0; i < count; i++) words[i] = (char *)luaL_checkstring(L, i + 2);
    words[count] = NULL;
    worker *w = lua_newuserdatauv(L, sizeof *w, 0);
    *w = (worker){.channel = -1, .log = -1};
    luaL_setmetatable(L, WORKER);
    if (lua_toboolean(L, 1)) w->log = memfd_create("printed", MFD_CLOEXEC);
    if (w->log >= 0) fcntl(w->log, F_SETFL, O_APPEND);
    int ends[2];
    int problem = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
    if (!problem) {
        w->channel = ends[0];
        problem = spawn(w, words, ends[1]);
        close(ends[1]);
    }
    if (problem) vnl_raise(L, VN_ERROR_FILE, "cannot start %s: %s", words[0], strerror(problem));
    return 1;
}

/* The workers lie beside this module. */
static int module_path(lua_State *L) {
    Dl_info info;
    if (!dladdr(WORKER, &info)) vnl_raise(L, VN_ERROR_FILE, "cannot find vernier's own module");
    lua_pushstring(L, info.dli_fname);
    return 1;
}

void vnl_open_workers(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"exchange", exchange}, {"printed", printed}, {"stop", stop}, {"__gc", stop}, {0}};
    luaL_newmetatable(L, WORKER);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
    vnl_register(L, VNL_INTERNAL,
                 (luaL_Reg[]){{"start_worker", start_worker}, {"module_path", module_path}, {0}});
}
