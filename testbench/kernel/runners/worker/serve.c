/* The worker's loop, and the poison around arrays. After any fault the process ends, since nothing
 * in it can be trusted. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "worker.h"

/* The parent has gone when either direction fails. */
static void transfer(void *bytes, size_t size, bool is_sending) {
    for (char *at = bytes; size > 0;) {
        const ssize_t moved =
            is_sending ? write(VNW_CHANNEL, at, size) : read(VNW_CHANNEL, at, size);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) _exit(EXIT_SUCCESS);
        at += moved;
        size -= (size_t)moved;
    }
}

_Noreturn void vnw_report(vnw_outcome outcome, int64_t argument, int64_t offset, int64_t detail) {
    vnw_reply reply = {0, outcome, argument, offset, detail};
    transfer(&reply, sizeof reply, true);
    _exit(EXIT_FAILURE);
}

_Noreturn void vnw_give_up(vnw_outcome outcome, const char *format, ...) {
    static char text[1 << 14];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    vnw_reply reply = {(int64_t)strlen(text), outcome};
    transfer(&reply, sizeof reply, true);
    transfer(text, strlen(text), true);
    _exit(EXIT_FAILURE);
}

/* The pattern starts anew at the array, so that every element of it holds the same value. */
static char poison_at(const vnw_argument *argument, size_t at, size_t start) {
    return (char)(argument->poison >> 8 * ((at - start) % 8));
}

static void poison(const vnw_argument *argument, char *region, size_t from, size_t to,
                   size_t start) {
    size_t done = 0;
    for (; done < 8 && from + done < to; done++) {
        region[from + done] = poison_at(argument, from + done, start);
    }
    for (; from + done < to; done *= 2) {
        memcpy(region + from + done, region + from,
               done < to - from - done ? done : to - from - done);
    }
}

void vnw_lay_out(const vnw_call *call, int index, char *region, size_t size, size_t start) {
    const vnw_argument *argument = &call->arguments[index];
    const size_t end = argument->role == VNW_OUTPUT ? start : start + (size_t)argument->size;
    poison(argument, region, 0, start, start);
    poison(argument, region, end, size, start);
    memcpy(region + start, call->data[index], end - start);
}

/* The first byte from `from` that is not poison, or `to`. */
static size_t find_damage(const vnw_argument *argument, const char *region, size_t from, size_t to,
                          size_t start) {
    for (size_t at = from; at < to; at++) {
        if (region[at] != poison_at(argument, at, start)) return at;
        if (at == from + 7 && memcmp(region + from, region + from + 8, to - from - 8) == 0) break;
    }
    return to;
}

void vnw_inspect(vnw_call *call, int index, const char *region, size_t size, size_t start) {
    const vnw_argument *argument = &call->arguments[index];
    const size_t length = (size_t)argument->size;
    size_t at = find_damage(argument, region, 0, start, start);
    if (at == start) at = find_damage(argument, region, start + length, size, start);
    if (at < size) vnw_report(VNW_WROTE_OUTSIDE, index, (int64_t)at - (int64_t)start, 0);
    if (argument->role != VNW_INPUT) {
        memcpy(call->data[index], region + start, length);
    } else if (memcmp(call->data[index], region + start, length) != 0) {
        for (at = 0; call->data[index][at] == region[start + at];) at++;
        vnw_report(VNW_WROTE_INPUT, index, (int64_t)at, 0);
    }
}

static void receive(vnw_call *call) {
    static size_t capacity[VNW_MOST_ARGUMENTS];
    const int64_t count = call->request.count;
    if (count < 0 || count > VNW_MOST_ARGUMENTS) vnw_give_up(VNW_REFUSED, "too many arguments");
    transfer(call->arguments, (size_t)count * sizeof *call->arguments, false);
    for (int i = 0; i < count; i++) {
        const size_t size = (size_t)call->arguments[i].size;
        if (size >= capacity[i]) {
            free(call->data[i]);
            capacity[i] = size + 16;
            call->data[i] = malloc(capacity[i]);
            if (!call->data[i]) vnw_give_up(VNW_REFUSED, "no memory for %zu bytes", size);
        }
        if (call->arguments[i].role != VNW_OUTPUT) transfer(call->data[i], size, false);
    }
}

static void answer(vnw_call *call) {
    struct {
        vnw_reply reply;
        char result[sizeof call->result];
    } head = {{sizeof call->result, VNW_DONE}};
    memcpy(head.result, call->result, sizeof call->result);
    for (int i = 0; i < call->request.count; i++) {
        if (call->arguments[i].role >= VNW_OUTPUT) head.reply.length += call->arguments[i].size;
    }
    fflush(NULL);
    transfer(&head, sizeof head, true);
    for (int i = 0; i < call->request.count; i++) {
        if (call->arguments[i].role < VNW_OUTPUT) continue;
        transfer(call->data[i], (size_t)call->arguments[i].size, true);
    }
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void time_repeats(vnw_call *call, int64_t times) {
    const int64_t start = nanoseconds();
    vnw_repeat(call, times);
    vnw_reply reply = {.outcome = VNW_DONE, .detail = nanoseconds() - start};
    transfer(&reply, sizeof reply, true);
}

int main(int count, char **words) {
    static vnw_call call;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    vnw_open(count, words);
    answer(&call);
    for (;;) {
        vnw_request request;
        transfer(&request, sizeof request, false);
        if (request.repeats > 0) {
            time_repeats(&call, request.repeats);
            continue;
        }
        call.request = request;
        receive(&call);
        vnw_run(&call);
        answer(&call);
    }
}
