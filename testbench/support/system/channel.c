/* Talking to a child under a time limit, and learning how it ended. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"

enum { TICK_MS = 10, EXIT_TICK_MS = 1, MOST_POLLED_BYTES = 1 << 16 };

/* A longer gap between two looks means that we were suspended or busy, and counts for no more. */
static const double LONGEST_GAP = 0.25;
/* Sleep gets this much more than the limit, for a page that comes from a slow disk. */
static const double SLEEP_GRACE = 0.5;
/* The last resort: no machine is so busy that a process gets less than this share of a core. */
static const double LEAST_SHARE = 1.0 / 30;

static double read_clock(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool is_runnable(pid_t pid) {
    char text[64] = "";
    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    const int file = open(text, O_RDONLY | O_CLOEXEC);
    const bool was_read = file >= 0 && read(file, text, sizeof text - 1) > 0;
    if (file >= 0) close(file);
    return !was_read || strstr(text, ") R ");
}

/* A child has hung when it has computed, or slept, for its limit. Waiting for a core does not
 * count, so a busy machine makes no hangs; nor do several threads count more than one. */
static bool has_hung(vns_child *child) {
    vns_watch *watch = &child->watch;
    const double now = read_clock(CLOCK_MONOTONIC), gap = now - watch->looked_at;
    clockid_t clock = 0;
    if (!(watch->limit > 0) || gap < TICK_MS / 2e3) return false;
    if (clock_getcpuclockid(child->pid, &clock) != 0) return false;
    const double used = read_clock(clock), counted = fmin(gap, LONGEST_GAP);
    if (watch->looked_at > 0) {
        watch->wall += counted;
        watch->computing += fmin(used - watch->processor_time, gap);
        if (!is_runnable(child->pid)) watch->sleeping += counted;
    }
    watch->looked_at = now;
    watch->processor_time = used;
    return watch->computing > watch->limit || watch->sleeping > watch->limit + SLEEP_GRACE ||
           watch->wall > watch->limit / LEAST_SHARE + 1;
}

static bool has_exited(const vns_child *child) {
    if (child->pid == 0) return child->has_hung_up || child->channel < 0;
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static int do_nothing(lua_State *L) {
    (void)L;
    return 0;
}

/* Whether something happened in time. An interpreter turns Ctrl-C into an error through a hook,
 * which runs only when Lua does. */
static bool await(lua_State *L, struct pollfd *channels, nfds_t count, int milliseconds) {
    if (poll(channels, count, milliseconds) > 0) return true;
    lua_pushcfunction(L, do_nothing);
    lua_call(L, 0, 0);
    return false;
}

static bool await_child(lua_State *L, const vns_child *child, short event) {
    if (child->has_hung_up) return await(L, NULL, 0, EXIT_TICK_MS);
    return await(L, &(struct pollfd){child->channel, event}, 1, child->pid ? TICK_MS : -1);
}

/* Takes what has come, without waiting. */
static size_t take(vns_child *child, char *bytes, size_t most) {
    const ssize_t moved = recv(child->channel, bytes, most, MSG_DONTWAIT);
    if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR)) child->has_hung_up = true;
    return moved > 0 ? (size_t)moved : 0;
}

/* If no more will come, ends the child and pushes nil, how it ended, and its signal or status. */
static int push_ending(lua_State *L, vns_child *child) {
    const bool is_over = has_exited(child);
    char unread = 0;
    if (!is_over && !has_hung(child)) return 0;
    if (recv(child->channel, &unread, 1, MSG_DONTWAIT | MSG_PEEK) > 0) return 0;
    const int status = vns_end(child);
    lua_pushnil(L);
    lua_pushstring(L, !is_over ? "hang" : WIFSIGNALED(status) ? "signal" : "exit");
    lua_pushinteger(L, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    return 3;
}

/* child:send(bytes, seconds). A failure shows when the answer is read. */
static int send_bytes(lua_State *L) {
    vns_child *child = vns_check_child(L, 1);
    size_t size = 0;
    const char *bytes = luaL_checklstring(L, 2, &size);
    child->watch = (vns_watch){luaL_optnumber(L, 3, 0)};
    if (child->log >= 0 && size > 0) (void)!ftruncate(child->log, 0);
    while (size > 0 && !child->has_hung_up) {
        const ssize_t moved = send(child->channel, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (moved > 0) {
            bytes += moved;
            size -= (size_t)moved;
        } else if ((errno != EAGAIN && errno != EINTR) ||
                   (!await_child(L, child, POLLOUT) && (has_exited(child) || has_hung(child)))) {
            break;
        }
    }
    return 0;
}

/* child:receive(size) */
static int receive(lua_State *L) {
    vns_child *child = vns_check_child(L, 1);
    const size_t size = (size_t)luaL_checkinteger(L, 2);
    luaL_Buffer buffer;
    char *bytes = luaL_buffinitsize(L, &buffer, size);
    for (size_t done = 0; done < size;) {
        const size_t moved = take(child, bytes + done, size - done);
        done += moved;
        if (moved > 0 || (!child->has_hung_up && await_child(L, child, POLLIN))) continue;
        const int ending = push_ending(L, child);
        if (ending) return ending;
        if (child->has_hung_up) await_child(L, child, POLLIN);
    }
    luaL_pushresultsize(&buffer, size);
    return 1;
}

/* child:poll() */
static int poll_bytes(lua_State *L) {
    static char bytes[MOST_POLLED_BYTES];
    vns_child *child = vns_check_child(L, 1);
    const size_t size = take(child, bytes, sizeof bytes);
    if (size > 0) child->watch = (vns_watch){child->watch.limit};
    const int ending = size > 0 ? 0 : push_ending(L, child);
    if (!ending) lua_pushlstring(L, bytes, size);
    return ending ? ending : 1;
}

/* wait(children) */
int vns_wait(lua_State *L) {
    const size_t count = (size_t)luaL_len(L, 1);
    struct pollfd *channels = lua_newuserdatauv(L, count * sizeof *channels, 0);
    int milliseconds = TICK_MS;
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i + 1);
        const vns_child *child = vns_check_child(L, -1);
        channels[i] = (struct pollfd){child->has_hung_up ? -1 : child->channel, POLLIN};
        if (child->has_hung_up) milliseconds = EXIT_TICK_MS;
        lua_pop(L, 1);
    }
    await(L, channels, count, milliseconds);
    return 0;
}

/* child:printed(most) */
static int printed(lua_State *L) {
    const vns_child *child = vns_check_child(L, 1);
    const off_t end = child->log < 0 ? 0 : lseek(child->log, 0, SEEK_END);
    const off_t most = luaL_optinteger(L, 2, end), size = most < end ? most : end;
    luaL_Buffer buffer;
    char *text = luaL_buffinitsize(L, &buffer, (size_t)size);
    const ssize_t length = pread(child->log, text, (size_t)size, end - size);
    luaL_pushresultsize(&buffer, length > 0 ? (size_t)length : 0);
    return 1;
}

static int is_running(lua_State *L) {
    lua_pushboolean(L, vns_check_child(L, 1)->pid > 0);
    return 1;
}

/* child:stop(patience) */
static int stop(lua_State *L) {
    vns_child *child = vns_check_child(L, 1);
    const double deadline = read_clock(CLOCK_MONOTONIC) + lua_tonumber(L, 2);
    if (child->pid > 0 && lua_tonumber(L, 2) > 0) shutdown(child->channel, SHUT_WR);
    while (child->pid > 0 && read_clock(CLOCK_MONOTONIC) < deadline && !has_exited(child)) {
        poll(NULL, 0, EXIT_TICK_MS);
    }
    vns_end(child);
    if (child->log >= 0) close(child->log);
    child->log = -1;
    return 0;
}

const luaL_Reg vns_child_methods[] = {
    {"send", send_bytes}, {"receive", receive}, {"poll", poll_bytes},
    {"printed", printed}, {"stop", stop},       {"is_running", is_running},
    {"__gc", stop},       {"__close", stop},    {0}};
