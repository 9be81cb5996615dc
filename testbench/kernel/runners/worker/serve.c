/* The worker's loop. After any fault the process ends, since nothing in it can be trusted. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "worker.h"

enum { LONGEST_TEXT = 1 << 14, BUFFER_BYTES = 1 << 16 };

static vnw_call current;

const vnw_call *vnw_current(void) { return &current; }

/* A small request arrives in one system call. The parent has gone when none arrives. */
static void receive(void *bytes, size_t size) {
    static char buffer[BUFFER_BYTES];
    static size_t first, last;
    for (char *at = bytes; size > 0;) {
        size_t moved = last - first < size ? last - first : size;
        memcpy(at, buffer + first, moved);
        first += moved;
        if (moved == 0) {
            const bool is_long = size >= sizeof buffer;
            const ssize_t got =
                is_long ? read(VNW_CHANNEL, at, size) : read(VNW_CHANNEL, buffer, sizeof buffer);
            if (got < 0 && errno == EINTR) continue;
            if (got <= 0) _exit(EXIT_SUCCESS);
            moved = is_long ? (size_t)got : 0;
            first = 0;
            last = (size_t)got - moved;
        }
        at += moved;
        size -= moved;
    }
}

/* The first part is left for the reply, whose length is filled in. */
static void send_parts(vnw_reply *reply, struct iovec *parts, int count) {
    parts[0] = (struct iovec){reply, sizeof *reply};
    for (int i = 1; i < count; i++) reply->length += (int64_t)parts[i].iov_len;
    while (count > 0) {
        const ssize_t sent = writev(VNW_CHANNEL, parts, count);
        if (sent < 0 && errno == EINTR) continue;
        if (sent < 0) _exit(EXIT_SUCCESS);
        size_t moved = (size_t)sent;
        for (; count > 0 && moved >= parts->iov_len; parts++, count--) moved -= parts->iov_len;
        if (count > 0) {
            *parts = (struct iovec){(char *)parts->iov_base + moved, parts->iov_len - moved};
        }
    }
}

static void send_reply(vnw_reply reply, const void *bytes, size_t size) {
    struct iovec parts[] = {{NULL, 0}, {(void *)bytes, size}};
    send_parts(&reply, parts, 2);
}

void vnw_report(vnw_outcome outcome, int64_t argument, int64_t offset, int64_t detail) {
    send_reply((vnw_reply){0, outcome, argument, offset, detail}, NULL, 0);
    _exit(EXIT_FAILURE);
}

void vnw_report_text(vnw_outcome outcome, int64_t argument, int64_t offset, const char *text) {
    send_reply((vnw_reply){0, outcome, argument, offset}, text, strlen(text));
    _exit(EXIT_FAILURE);
}

void vnw_give_up(vnw_outcome outcome, const char *format, ...) {
    static char text[LONGEST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    send_reply((vnw_reply){.outcome = outcome}, text, strlen(text));
    _exit(EXIT_FAILURE);
}

void vnw_fault(const char *kind, const char *format, ...) {
    static char text[LONGEST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    vnw_give_up(VNW_FAULT, "%s\n%s", kind, text);
}

static void reserve(char **block, size_t *capacity, size_t size) {
    if (size < *capacity) return;
    free(*block);
    *capacity = size + VNW_RESULT_BYTES;
    *block = malloc(*capacity);
    if (!*block) vnw_give_up(VNW_REFUSED, "no memory for %zu bytes", size);
}

/* Of an argument's sides and strides, only as many travel as its rank says. */
static void receive_arguments(vnw_call *call) {
    static size_t data_capacity[VNW_MOST_ARGUMENTS], output_capacity[VNW_MOST_ARGUMENTS];
    for (int i = 0; i < call->request.count; i++) {
        vnw_argument *argument = &call->arguments[i];
        receive(argument, offsetof(vnw_argument, sides));
        receive(argument->sides, (size_t)argument->rank * sizeof(int64_t));
        receive(argument->strides, (size_t)argument->rank * sizeof(int64_t));
    }
    for (int i = 0; i < call->request.count; i++) {
        const int64_t flags = call->arguments[i].flags;
        const size_t size = (size_t)call->arguments[i].size;
        if (flags & VNW_RETURNED) reserve(&call->outputs[i], &output_capacity[i], size);
        if (!(flags & VNW_READ)) continue;
        reserve(&call->data[i], &data_capacity[i], size);
        receive(call->data[i], size);
    }
}

static void make_call(vnw_call *call) {
    const int count = (int)call->request.count;
    if (count < 0 || count > VNW_MOST_ARGUMENTS) vnw_give_up(VNW_REFUSED, "too many arguments");
    receive(call->placements, (size_t)count * sizeof *call->placements);
    if (call->request.command == VNW_CALL) receive_arguments(call);
    call->unchanged = 0;
    vnw_run(call);
    struct iovec parts[2 + VNW_MOST_ARGUMENTS];
    parts[1] = (struct iovec){call->result, (size_t)call->request.result_size};
    int used = 2;
    for (int i = 0; i < count; i++) {
        if (!(call->arguments[i].flags & VNW_RETURNED) || call->unchanged >> i & 1) continue;
        parts[used++] = (struct iovec){call->outputs[i], (size_t)call->arguments[i].size};
    }
    fflush(NULL);
    send_parts(
        &(vnw_reply){.outcome = VNW_DONE, .offset = call->work, .detail = (int64_t)call->unchanged},
        parts, used);
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void time_repeats(vnw_call *call, int64_t times) {
    const int64_t start = nanoseconds();
    vnw_repeat(call, times);
    send_reply((vnw_reply){.outcome = VNW_DONE, .detail = nanoseconds() - start}, NULL, 0);
}

static void fetch(size_t name_length) {
    char name[256] = "";
    if (name_length >= sizeof name) vnw_give_up(VNW_REFUSED, "the name to fetch is too long");
    receive(name, name_length);
    size_t size = 0;
    const void *bytes = vnw_fetch(name, &size);
    send_reply((vnw_reply){.outcome = VNW_DONE}, bytes, size);
}

int main(int count, char **words) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fcntl(VNW_CHANNEL, F_SETFD, FD_CLOEXEC);
    /* The parent's standard output is for verdicts. What a kernel prints just before it crashes
     * must not be lost in a buffer. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *file = vnw_open(count, words);
    send_reply((vnw_reply){.outcome = VNW_DONE}, file, strlen(file));
    for (;;) {
        vnw_request request;
        receive(&request, sizeof request);
        if (request.command == VNW_TIME) {
            time_repeats(&current, request.count);
        } else if (request.command == VNW_FETCH) {
            fetch((size_t)request.count);
        } else {
            current.request = request;
            make_call(&current);
        }
    }
}
