/* Streams and events. Every operation runs as it is queued, but is ordered only after what its
 * stream's vector clock holds, so a missing event shows as a race. */
#include <stdlib.h>
#include <string.h>

#include "state.h"

/* Streams take the lanes of the clock in turn. Two that share one count as ordered. */
enum { HOST = 0, DEFAULT = 1, PER_THREAD = 2, FIRST_CREATED = 3, LANES = 64 };
#define LAST_STAMP_TO_START (UINT32_C(1) << 31)

/* For each lane, the stamp before which its operations are known to be done. */
typedef struct clock {
    vns_stamp before[LANES];
} clock;

struct CUstream_st {
    unsigned lane, flags;
    int priority;
    bool is_destroyed;
};

struct CUevent_st {
    clock clock;
    uint64_t era;
    uint64_t time;
};

/* Stamps from `first` to the next span's belong to this lane, or to the host between operations. */
typedef struct span {
    vns_stamp first;
    unsigned lane;
} span;

static clock clocks[LANES];
static bool is_non_blocking[LANES];
static unsigned running = HOST, lanes_used = FIRST_CREATED, created;
static span *spans; /* those that the host may not have waited for */
static size_t span_count, span_capacity;
static uint64_t era;

static void merge(clock *into, const clock *from) {
    for (unsigned i = 0; i < lanes_used; i++) {
        if (from->before[i] > into->before[i]) into->before[i] = from->before[i];
    }
}

static unsigned lane_of(cudaStream_t stream, uintptr_t place) {
    if (!stream || stream == cudaStreamLegacy) return DEFAULT;
    if (stream == cudaStreamPerThread) return PER_THREAD;
    if (stream->is_destroyed) vns_fault("crash", "%s uses a destroyed stream", vns_line(place));
    return stream->lane;
}

/* What is queued follows all that the host has seen. The default stream and the blocking ones also
 * wait for each other. */
static clock *catch_up(unsigned lane) {
    clock *own = &clocks[lane];
    merge(own, &clocks[HOST]);
    for (unsigned i = DEFAULT; i < lanes_used; i++) {
        if (lane == DEFAULT ? !is_non_blocking[i] : i == DEFAULT && !is_non_blocking[lane]) {
            merge(own, &clocks[i]);
        }
    }
    return own;
}

/* Starts a new stamp for an operation, or for the host. */
static void run_lane(unsigned lane) {
    const clock *own = &clocks[lane];
    running = lane;
    vns.floor = vns.launch = ++vns.now;
    for (size_t i = 0; i < span_count && vns.floor == vns.now; i++) {
        const vns_stamp known = own->before[spans[i].lane];
        const vns_stamp end = i + 1 < span_count ? spans[i + 1].first : vns.now;
        const vns_stamp done = clocks[spans[i].lane].before[spans[i].lane];
        if (known < end && known < done)
            vns.floor = known > spans[i].first ? known : spans[i].first;
    }
    if (lane == HOST && vns.floor == vns.now) span_count = 0;
}

void vns_begin_operation(cudaStream_t stream, uintptr_t place) {
    if (vns.thread) {
        vns_fault(NULL, "%s: calls of the runtime from a kernel are not simulated",
                  vns_line(place));
    }
    if (vns.now > LAST_STAMP_TO_START) vns_restart_time();
    const unsigned lane = lane_of(stream, place);
    catch_up(lane);
    run_lane(lane);
    if (span_count > 0 && spans[span_count - 1].lane == lane) return;
    spans = vns_grow(spans, span_count, &span_capacity, sizeof *spans);
    spans[span_count++] = (span){vns.now, lane};
}

void vns_end_operation(void) {
    clocks[running].before[running] = vns.now + 1;
    run_lane(HOST);
}

static unsigned lane_at(vns_stamp at) {
    size_t i = span_count;
    while (i > 0 && spans[i - 1].first > at) i--;
    return i > 0 ? spans[i - 1].lane : HOST;
}

bool vns_is_earlier_operation_ordered(vns_stamp at) {
    const unsigned lane = lane_at(at);
    return lane == HOST || at < clocks[running].before[lane];
}

const char *vns_operation_name(vns_stamp at) {
    const unsigned lane = at >= vns.launch ? running : lane_at(at);
    if (lane == HOST) return "host code";
    return lane == DEFAULT ? "work on the default stream"
                           : vns_text("work on %s stream", at >= vns.launch ? "a" : "another");
}

void vns_restart_streams(void) {
    memset(clocks, 0, sizeof clocks);
    span_count = 0;
    era++;
    vns.now = vns.floor = vns.launch = 2;
}

static void wait_for(const clock *done) {
    merge(&clocks[HOST], done);
    run_lane(HOST);
}

void vns_wait_for_stream(cudaStream_t stream) { wait_for(catch_up(lane_of(stream, VNS_CALLER))); }

void vns_wait_for_device(void) {
    for (unsigned i = DEFAULT; i < lanes_used; i++) merge(&clocks[HOST], &clocks[i]);
    run_lane(HOST);
}

cudaError_t cudaDeviceSynchronize(void) {
    vns_wait_for_device();
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    const unsigned lane = FIRST_CREATED + created++ % (LANES - FIRST_CREATED);
    if (lane >= lanes_used) lanes_used = lane + 1;
    is_non_blocking[lane] = flags & cudaStreamNonBlocking;
    *stream = vns_allocate(sizeof **stream);
    **stream = (struct CUstream_st){lane, flags, priority};
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, 0); }

/* The handle is kept, so that a later use of it can be reported. */
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    if (lane_of(stream, VNS_CALLER) < FIRST_CREATED)
        return vns_error(cudaErrorInvalidResourceHandle);
    stream->is_destroyed = true;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    wait_for(catch_up(lane_of(stream, VNS_CALLER)));
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    (void)stream;
    *status = cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    (void)flags;
    if (!event) return vns_error(cudaErrorInvalidResourceHandle);
    if (event->era == era) merge(&clocks[lane_of(stream, VNS_CALLER)], &event->clock);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    (void)flags;
    *event = vns_allocate(sizeof **event);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    if (!event) return vns_error(cudaErrorInvalidResourceHandle);
    *event = (struct CUevent_st){*catch_up(lane_of(stream, VNS_CALLER)), era, vns_clock()};
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    (void)flags;
    return cudaEventRecord(event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    if (!event) return vns_error(cudaErrorInvalidResourceHandle);
    if (event->era == era) wait_for(&event->clock);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

/* Only the order of the events is real. */
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!start || !end || !start->time || !end->time)
        return vns_error(cudaErrorInvalidResourceHandle);
    *milliseconds = (float)(int64_t)(end->time - start->time) * 1e-6F;
    return cudaSuccess;
}
