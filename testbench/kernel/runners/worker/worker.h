/* The process in which a foreign kernel runs. serve.c talks to the parent, whose side is
 * vernier/kernel/worker.lua; host.c or cuda.c makes the calls. Every field is 8 bytes wide. */
#ifndef VN_WORKER_H
#define VN_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vernier/dtype.h>

enum { VNW_CHANNEL = 3, VNW_MOST_ARGUMENTS = 64 };

typedef enum vnw_role { VNW_SCALAR, VNW_INPUT, VNW_OUTPUT, VNW_INOUT } vnw_role;

/* As a placement: the array ends where the guard begins. */
enum { VNW_AT_END = -1 };

/* As a result's dtype. */
enum { VNW_VOID = -1 };

typedef struct vnw_argument {
    int64_t role, dtype, size; /* the size is in bytes */
    int64_t placement;         /* bytes between the lower guard and the array, or VNW_AT_END */
    uint64_t poison;           /* repeated over an output, and around any array */
} vnw_argument;

/* Followed by the arguments, then by the bytes of all but the outputs. If `repeats` is above 0,
 * nothing follows and no other field counts: the last call is made again so many times, on the
 * arrays as they lie, and the reply's `detail` is the nanoseconds that this took. */
typedef struct vnw_request {
    int64_t repeats;
    int64_t count, result;
    int64_t protect; /* inputs are read-only during the call */
    int64_t dirt;    /* the byte that the stack and new heap blocks hold */
    int64_t grid[3], block[3], shared;
} vnw_request;

typedef enum vnw_outcome {
    VNW_DONE,         /* followed by the result, then the outputs */
    VNW_REFUSED,      /* the worker could not do it; followed by the reason */
    VNW_NO_SYMBOL,    /* the library lacks the kernel */
    VNW_SIGNAL,       /* `detail` is the signal */
    VNW_READ_OUTSIDE, /* these four have an argument and an offset */
    VNW_WROTE_OUTSIDE,
    VNW_WENT_OUTSIDE, /* a read or a write: the processor does not say */
    VNW_WROTE_INPUT,
    VNW_CHANGED_MODE, /* rounding or flushing is not as it was */
    VNW_DEVICE_FAULT, /* followed by the driver's words */
    VNW_NO_DEVICE,    /* the same */
} vnw_outcome;

typedef struct vnw_reply {
    int64_t length; /* of what follows the reply */
    int64_t outcome, argument, offset, detail;
} vnw_reply;

typedef struct vnw_call {
    vnw_request request;
    vnw_argument arguments[VNW_MOST_ARGUMENTS];
    char *data[VNW_MOST_ARGUMENTS]; /* what came, and where outputs go; aligned as by malloc */
    _Alignas(16) char result[16];
} vnw_call;

/* serve.c */

/* Each sends a last reply and ends the process. The first is safe in a signal handler. */
_Noreturn void vnw_report(vnw_outcome outcome, int64_t argument, int64_t offset, int64_t detail);
_Noreturn void vnw_give_up(vnw_outcome outcome, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fills the `size` bytes of `region` with poison, and puts the argument's data at `start`. */
void vnw_lay_out(const vnw_call *call, int index, char *region, size_t size, size_t start);

/* Reports any change to the poison around the array, or to an input. Then collects an output. */
void vnw_inspect(vnw_call *call, int index, const char *region, size_t size, size_t start);

/* host.c or cuda.c. They return only if all went well. */

void vnw_open(int count, char **words);
void vnw_run(vnw_call *call);
void vnw_repeat(vnw_call *call, int64_t times); /* the call that vnw_run last made */

#endif
