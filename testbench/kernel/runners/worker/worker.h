/* The process in which somebody's kernel runs, and its protocol with vernier/kernel/worker.lua.
 * serve.c talks to the parent, layout.c fills and inspects arrays, invoke.c calls a function of a
 * library, and a runner's own file provides the memory. Every field that travels is 8 bytes. */
#ifndef VN_WORKER_H
#define VN_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VNW_CHANNEL = 3, VNW_MOST_ARGUMENTS = 64, VNW_MOST_SIDES = 16, VNW_RESULT_BYTES = 16 };

/* The parent sends the data of an argument that is READ, and gets back one that is RETURNED. An
 * array that is WRITABLE may change. Scratch space is WRITABLE and nothing else. */
enum { VNW_ARRAY = 1, VNW_READ = 2, VNW_WRITABLE = 4, VNW_RETURNED = 8, VNW_ON_HOST = 16 };

/* How a scalar is passed. One that C has no type for travels as its bits. */
typedef enum vnw_kind { VNW_UNSIGNED, VNW_SIGNED, VNW_REAL, VNW_COMPLEX } vnw_kind;

/* What stays the same while a call is made in several settings. Lengths are in bytes. */
typedef struct vnw_argument {
    int64_t flags, kind, element_size;
    int64_t size; /* of the elements when they are packed in row-major order, as they travel */
    int64_t rank, sides[VNW_MOST_SIDES], strides[VNW_MOST_SIDES];
} vnw_argument;

/* As an offset: the array ends as near to the upper guard as its alignment and padding let it. */
enum { VNW_AT_END = -1 };

/* Where an array lies in one setting. */
typedef struct vnw_placement {
    int64_t offset;     /* from the lower guard, or VNW_AT_END */
    int64_t span;       /* from its lowest byte to past its highest, or that of a longer alias */
    int64_t alignment;  /* at most a page */
    int64_t padding;    /* readable bytes that must follow it */
    int64_t owner;      /* the argument whose memory it has: itself, unless it is an alias */
    int64_t may_change; /* it is writable, or an alias of it is */
    uint64_t poison;    /* repeated over an output, in the gaps, and around any array */
} vnw_placement;

typedef enum vnw_command {
    VNW_CALL,       /* followed by the placements, the arguments, and the data of each */
    VNW_CALL_AGAIN, /* followed by new placements for the same arguments and data */
    VNW_TIME,       /* repeats the last call `count` times; the reply's detail is nanoseconds */
    VNW_FETCH,      /* followed by `count` bytes, the name that vnw_fetch takes */
} vnw_command;

/* Only the first two fields count for VNW_TIME and VNW_FETCH. */
typedef struct vnw_request {
    int64_t command, count;
    int64_t result_kind, result_size; /* the size is 0 for void */
    /* A bit for each array whose elements are passed one at a time, to a function of scalars. If
     * any is set, the last two arguments are not passed: an array for the results, and a count. */
    uint64_t mapped;
    int64_t protect;   /* inputs are read-only during the call */
    int64_t fill_byte; /* what the stack and new heap blocks hold */
    uint64_t seed;     /* for a runner that has choices to make, such as the order of threads */
    int64_t most_work; /* a runner that counts its work may refuse a call that needs more */
    int64_t launch[7]; /* a grid, a block and shared bytes, if the runner's program gives them */
} vnw_request;

typedef enum vnw_outcome {
    /* At the start, followed by the file in which the function lies. After a call, followed by the
     * result and the returned arrays, less those with a bit in `detail`, which are as last time.
     * The `offset` is then the call's work. */
    VNW_DONE,
    VNW_REFUSED,      /* the worker cannot do it; followed by the reason */
    VNW_NO_DEVICE,    /* the same, because of a device */
    VNW_NOT_CALLABLE, /* the name is not that of a function; followed by what it is */
    VNW_FAULT,    /* followed by its kind, a newline and its text; a `detail` of 1: it goes on */
    VNW_SIGNAL,   /* `detail` is the signal, and `offset` a vnw_cause */
    VNW_BAD_READ, /* these three have an argument, and an offset from its pointer */
    VNW_BAD_WRITE,
    VNW_BAD_ACCESS, /* a read or a write: the processor does not say */
} vnw_outcome;

typedef enum vnw_cause { VNW_ANY_CAUSE, VNW_UNKNOWN_INSTRUCTION, VNW_PROTECTION } vnw_cause;

typedef struct vnw_reply {
    int64_t length; /* of what follows the reply */
    int64_t outcome, argument, offset, detail;
} vnw_reply;

typedef struct vnw_call {
    vnw_request request;
    vnw_placement placements[VNW_MOST_ARGUMENTS];
    vnw_argument arguments[VNW_MOST_ARGUMENTS];
    char *data[VNW_MOST_ARGUMENTS];     /* what came; aligned as by malloc */
    char *outputs[VNW_MOST_ARGUMENTS];  /* what goes back */
    char *pointers[VNW_MOST_ARGUMENTS]; /* each array as the kernel gets it; vnw_run sets these */
    uint64_t unchanged;                 /* a bit for each output that is as in the call before */
    int64_t work;                       /* about nanoseconds, where the runner counts them */
    char result[VNW_RESULT_BYTES] __attribute__((aligned(16)));
} vnw_call;

/* serve.c */

/* Each sends a last reply and ends the process. The first is safe in a signal handler. */
__attribute__((noreturn)) void vnw_report(vnw_outcome outcome, int64_t argument, int64_t offset,
                                          int64_t detail);
/* The text says who made a stray access, as in "thread 3 at a.cu:12". */
__attribute__((noreturn)) void vnw_report_text(vnw_outcome outcome, int64_t argument,
                                               int64_t offset, const char *text);
__attribute__((noreturn, format(printf, 2, 3))) void vnw_give_up(vnw_outcome outcome,
                                                                 const char *format, ...);

/* A library that the worker loads may use these two. `kind` is a kind of finding, such as "race".
 * The text says what the kernel does, as in "it reads ...". */
__attribute__((noreturn, format(printf, 2, 3), visibility("default"))) void
vnw_fault(const char *kind, const char *format, ...);
__attribute__((visibility("default"))) const vnw_call *vnw_current(void);

/* layout.c */

/* The memory that holds an array at `start`, with poison around it. */
typedef struct vnw_region {
    char *bytes;
    size_t size, start;
} vnw_region;

/* The size and start of a region for the array, whose size is a multiple of `unit`. */
vnw_region vnw_measure(const vnw_call *call, int index, size_t unit);

/* Visits the parts of a region that have to exist, in rising order. They are the whole of it,
 * unless strides leave wide gaps, of which only the edges are ever touched. */
typedef void vnw_visitor(size_t from, size_t to, void *context);
void vnw_each_part(const vnw_call *call, int index, vnw_region region, vnw_visitor *visit,
                   void *context);

/* Fills the region with poison and the array's data. Not for an alias. */
void vnw_lay_out(const vnw_call *call, int index, vnw_region region);

/* Reports any change to the poison or to an input, and collects an output. An alias is given the
 * region of its owner. */
void vnw_inspect(vnw_call *call, int index, vnw_region region);

/* invoke.c */

/* Loads libraries and finds a function. The words are "symbol" for a function or a pointer to one,
 * or "getter" for a function that returns the address of either; its name; and the libraries, with
 * the one that has the name last. That one's vernier_setup runs, if it has one. Gives the file in
 * which the function lies. */
const char *vnw_load(int count, char **words);

/* The first gets ready to call that function on `pointers`, and the second calls it. */
void vnw_prepare(vnw_call *call);
void vnw_invoke(vnw_call *call);

/* What the library's `const void *name(size_t *size)` gives. */
const void *vnw_fetch(const char *name, size_t *size);

/* The runner's own file. These return only if all went well. */

const char *vnw_open(int count, char **words); /* gives what vnw_load does, or "" */
void vnw_run(vnw_call *call);
void vnw_repeat(vnw_call *call, int64_t times); /* the call that vnw_run last made */

#ifdef __cplusplus
}
#endif
#endif
