/* What must not outlive this process: its children and its temporary folder.
 *
 * A shell in a session of its own removes the folder when it reads a line or the end of a pipe, so
 * even SIGKILL leaves nothing. Any other ending waits for that shell. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
static const char VARIABLE[] = "TMPDIR=";

static char setting[sizeof VARIABLE + PATH_MAX];
static pid_t owner, remover; /* a forked child shares the folder, but does not own it */
static int remover_input = -1;
static volatile sig_atomic_t is_catching, caught;

/* Safe in a signal handler. */
static void clean_up(void) {
    if (getpid() != owner) return;
    for (const vns_child *child = vns_children; child; child = child->next) {
        kill(-child->pid, SIGKILL);
    }
    send(remover_input, "\n", 1, MSG_NOSIGNAL);
    while (waitpid(remover, NULL, 0) < 0 && errno == EINTR) continue;
}

static void on_signal(int number) {
    if (is_catching && number != SIGQUIT) {
        if (number != SIGPIPE) caught = number;
        return;
    }
    clean_up();
    signal(number, SIG_DFL);
    raise(number);
}

/* A handler of the host program stays, and so does what nohup ignores. */
static void handle_signals(void) {
    for (size_t i = 0; i < sizeof ENDING_SIGNALS / sizeof *ENDING_SIGNALS; i++) {
        const int number = ENDING_SIGNALS[i];
        struct sigaction action;
        sigaction(number, NULL, &action);
        if (action.sa_handler != SIG_DFL && !(is_catching && number == SIGINT)) continue;
        action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
        sigaction(number, &action, NULL);
    }
}

/* Returns an errno. */
static int start_remover(char *folder) {
    static char script[] = "trap '' INT TERM HUP; read line; "
                           "command -p rm -rf \"$0\" || command -p rm -rf \"$0\"";
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    }
    /* It lives as long as we do, and must hold no pipe of ours open. */
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    char *words[] = {"sh", "-c", script, folder, NULL}, *no_variables[] = {NULL};
    const int problem =
        posix_spawn(&remover, "/bin/sh", &actions, &attributes, words, no_variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (problem) close(ends[0]);
    remover_input = ends[0];
    return problem;
}

const char *vns_temporary_setting(void) {
    if (owner) return setting;
    const char *given = getenv("TMPDIR");
    char parent[PATH_MAX], *folder = setting + strlen(VARIABLE);
    if (!realpath(given && *given ? given : "/tmp", parent)) return NULL;
    if (snprintf(setting, sizeof setting, "%s%s/vernier-XXXXXX", VARIABLE, parent) < 0) return NULL;
    if (!mkdtemp(folder)) return NULL;
    const int problem = start_remover(folder);
    if (problem) {
        rmdir(folder);
        errno = problem;
        return NULL;
    }
    owner = getpid();
    atexit(clean_up);
    handle_signals();
    return setting;
}

void vns_stop_catching(void) {
    is_catching = false;
    caught = 0;
}

static int temporary_root(lua_State *L) {
    if (!vns_temporary_setting()) return luaL_fileresult(L, false, getenv("TMPDIR"));
    lua_pushstring(L, setting + strlen(VARIABLE));
    return 1;
}

static int catch_signals(lua_State *L) {
    (void)L;
    is_catching = true;
    handle_signals();
    return 0;
}

static int interrupted(lua_State *L) {
    lua_pushinteger(L, caught);
    if (!caught) lua_pushnil(L);
    return 1;
}

const luaL_Reg vns_cleanup_functions[] = {{"temporary_root", temporary_root},
                                          {"catch_signals", catch_signals},
                                          {"interrupted", interrupted},
                                          {0}};
