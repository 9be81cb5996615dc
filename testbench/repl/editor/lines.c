/* Reading a line with libedit. Text is UTF-8 whatever the environment says, and that locale is in
 * force only while libedit runs. */
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "editor.h"

enum { CALLBACKS = 1, HISTORY_SIZE = 10000, END_OF_FILE = 'D' & 0x1f, REPLACEMENT = 0xfffd };

typedef struct editor {
    EditLine *line;
    History *history;
    locale_t locale;
    FILE *out;
    bool has_escapes; /* the terminal is not a dumb one */
    /* The rest holds during one read, with the callbacks at CALLBACKS on L's stack. */
    lua_State *L;
    const char *prompt;
    bool has_begun, was_interrupted;
    int typed_ahead; /* bytes */
    struct termios raw;
} editor;

/* There is one terminal, and its editor lasts as long as the process. */
static editor the_editor;

static volatile sig_atomic_t was_resized, was_continued;

static void note_signal(int number) { *(number == SIGWINCH ? &was_resized : &was_continued) = 1; }

static const char *give_prompt(EditLine *line) {
    (void)line;
    return the_editor.prompt;
}

static void bracket_pastes(const editor *e, bool on) {
    if (e->has_escapes) fputs(on ? "\033[?2004h" : "\033[?2004l", e->out);
    fflush(e->out);
}

/* libedit's own handlers pass each signal on to the whole process group, so they stay off. */
static void follow_terminal(editor *e) {
    if (!e->has_begun) {
        e->has_begun = true;
        tcgetattr(STDIN_FILENO, &e->raw);
        if (ioctl(STDIN_FILENO, FIONREAD, &e->typed_ahead) != 0) e->typed_ahead = 0;
    }
    if (!was_resized && !was_continued) return;
    if (was_continued) tcsetattr(STDIN_FILENO, TCSADRAIN, &e->raw);
    was_resized = was_continued = 0;
    el_resize(e->line);
    fputs(e->has_escapes ? "\r\033[J" : "\n", e->out);
    el_set(e->line, EL_REFRESH);
    bracket_pastes(e, true);
}

/* Gives 1, 0 at the end of input or -1 for Ctrl-C. */
static int read_byte(editor *e, char *byte) {
    enum { TICK_MS = 200 }; /* for a signal that comes just before the wait */
    while (!e->was_interrupted && !(e->was_interrupted = vne_take_interrupt())) {
        follow_terminal(e);
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, TICK_MS) <= 0) continue;
        const ssize_t count = read(STDIN_FILENO, byte, 1);
        if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (count <= 0) return 0;
        if (e->typed_ahead > 0) {
            e->typed_ahead--;
            if (*byte == 0) *byte = END_OF_FILE; /* how Linux keeps a Ctrl-D typed between reads */
        }
        return 1;
    }
    return -1;
}

static int read_character(EditLine *line, wchar_t *character) {
    (void)line;
    mbstate_t state = {0};
    for (;;) {
        char byte = 0;
        const int status = read_byte(&the_editor, &byte);
        if (status != 1) return status;
        const size_t used = mbrtowc(character, &byte, 1, &state);
        if (used == (size_t)-1) *character = REPLACEMENT;
        if (used != (size_t)-2) return 1;
    }
}

/* Receives a callback's name and its text. The callback gives what to insert, then what to list
 * below the line, then whether the line is finished. */
static int call_back(lua_State *L) {
    lua_getfield(L, 1, lua_touserdata(L, 2));
    lua_pushlstring(L, lua_touserdata(L, 3), (size_t)lua_tointeger(L, 4));
    lua_call(L, 1, 3);
    return 3;
}

/* No error may pass through libedit. */
static unsigned char edit_by(editor *e, const char *name, const char *text, size_t length) {
    lua_State *L = e->L;
    const int top = lua_gettop(L);
    lua_pushcfunction(L, call_back);
    lua_pushvalue(L, CALLBACKS);
    lua_pushlightuserdata(L, (void *)name);
    lua_pushlightuserdata(L, (void *)text);
    lua_pushinteger(L, (lua_Integer)length);
    unsigned char action = CC_ERROR;
    if (lua_pcall(L, 4, 3, 0) == LUA_OK && lua_type(L, -3) == LUA_TSTRING) {
        el_insertstr(e->line, lua_tostring(L, -3));
        action = CC_REFRESH;
        if (lua_type(L, -2) == LUA_TSTRING) {
            fprintf(e->out, "\n%s%s\n", e->has_escapes ? "\033[J" : "", lua_tostring(L, -2));
            el_set(e->line, EL_REFRESH);
        }
        if (lua_toboolean(L, -1)) el_push(e->line, "\n");
    }
    lua_settop(L, top);
    return action;
}

static unsigned char complete(EditLine *line, int key) {
    (void)key;
    const LineInfo *info = el_line(line);
    return edit_by(&the_editor, "complete", info->buffer, (size_t)(info->cursor - info->buffer));
}

/* The terminal has marked the start of a paste. Up to the closing mark, keys have no meaning. */
static unsigned char paste(EditLine *line, int key) {
    static const char end[] = "\033[201~";
    const size_t end_length = sizeof end - 1;
    (void)key;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) return CC_ERROR;
    size_t matched = 0;
    bool failed = false;
    for (wchar_t character = 0; matched < end_length && el_wgetc(line, &character) == 1;) {
        matched = character == end[matched] ? matched + 1 : character == end[0];
        failed |= fprintf(stream, "%lc", (wint_t)character) < 0;
    }
    const bool is_whole = fclose(stream) == 0 && !failed && text && matched == end_length;
    const unsigned char action =
        is_whole ? edit_by(&the_editor, "paste", text, length - end_length) : CC_ERROR;
    free(text);
    return action;
}

static void configure(editor *e) {
    static const char *const keys[][2] = {
        {"^I", "vernier-complete"},         {"\033[200~", "vernier-paste"},
        {"^R", "em-inc-search-prev"},       {"^W", "ed-delete-prev-word"},
        {"\033[1~", "ed-move-to-beg"},      {"\033[4~", "ed-move-to-end"},
        {"\033[1;5D", "ed-prev-word"},      {"\033[1;5C", "em-next-word"},
        {"\033[3~", "ed-delete-next-char"},
    };
    HistEvent event;
    history(e->history, &event, H_SETSIZE, HISTORY_SIZE);
    history(e->history, &event, H_SETUNIQUE, 1);
    el_set(e->line, EL_EDITOR, "emacs");
    el_set(e->line, EL_PROMPT, give_prompt);
    el_set(e->line, EL_GETCFN, read_character);
    el_set(e->line, EL_HIST, history, e->history);
    el_set(e->line, EL_ADDFN, "vernier-complete", "Complete a name", complete);
    el_set(e->line, EL_ADDFN, "vernier-paste", "Take pasted text", paste);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        el_set(e->line, EL_BIND, keys[i][0], keys[i][1], NULL);
    }
    el_source(e->line, NULL);
}

/* open(file, has_escapes) reads standard input, and draws on the file. */
static int open_editor(lua_State *L) {
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    editor *e = &the_editor;
    if (e->locale) return luaL_error(L, "the editor is open already");
    *e = (editor){.out = stream->f, .has_escapes = lua_toboolean(L, 2)};
    e->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!e->locale) return luaL_error(L, "cannot edit lines: there is no C.UTF-8 locale");
    const locale_t outer = uselocale(e->locale);
    e->line = el_init("vernier", stdin, e->out, stderr);
    e->history = history_init();
    if (e->line && e->history) configure(e);
    uselocale(outer);
    if (!e->line || !e->history) return luaL_error(L, "cannot edit lines: no memory");
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGWINCH, &action, NULL);
    sigaction(SIGCONT, &action, NULL);
    return 0;
}

static editor *check_editor(lua_State *L) {
    if (!the_editor.line || !the_editor.history) luaL_error(L, "the editor is not open");
    return &the_editor;
}

/* read(callbacks, prompt, keys?) gives a line, or nil and whether Ctrl-C ended it. */
static int read_line(lua_State *L) {
    editor *e = check_editor(L);
    luaL_checktype(L, CALLBACKS, LUA_TTABLE);
    e->prompt = luaL_checkstring(L, 2);
    const char *keys = luaL_optstring(L, 3, NULL);
    e->L = L;
    e->has_begun = e->was_interrupted = false;
    was_resized = was_continued = 0;
    const locale_t outer = uselocale(e->locale);
    el_resize(e->line);
    el_set(e->line, EL_PREP_TERM, 1); /* before the prompt shows, or the first keys echo twice */
    bracket_pastes(e, true);
    if (keys) el_push(e->line, keys);
    int count = 0;
    const char *line = el_gets(e->line, &count);
    bracket_pastes(e, false);
    uselocale(outer);
    lua_pushstring(L, e->was_interrupted || count <= 0 ? NULL : line);
    lua_pushboolean(L, e->was_interrupted);
    return 2;
}

static int remember(lua_State *L) {
    HistEvent event;
    history(check_editor(L)->history, &event, H_ENTER, luaL_checkstring(L, 1));
    return 0;
}

void vne_open_lines(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"open", open_editor}, {"read", read_line}, {"remember", remember}, {0}};
    luaL_setfuncs(L, functions, 0);
}
