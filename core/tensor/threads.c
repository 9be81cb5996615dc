/* A pool of threads that loses little on a busy machine, where OpenMP's barriers would wait for
 * whichever thread has no core.
 *
 * The caller offers a job to its helpers and starts on it. Each worker takes pieces of its own
 * range, so that repeated ops find their data in the same cache, and then pieces of the others'.
 * The caller waits only for helpers that took up the offer. One that loses its core in the middle
 * of a piece still costs a time slice, so while that keeps happening short jobs get no helpers. */
#include "tensor/threads.h"

#include <linux/futex.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tensor/shape.h"
#include "vernier/runtime.h"

enum { PIECES_FOR_EACH = 8 };

/* In nanoseconds. */
enum {
    IDLE_SPIN = 500000,    /* of a helper, before it sleeps */
    JOIN_SPIN = 100000,    /* of the caller; its sleep frees a core for a helper that has none */
    LEAST_STALL = 1000000, /* without a core, to count as a sign of other processes */
    SHORTEST_PAUSE = 20000000,   /* in the use of helpers, after two stalls as close as this */
    LONGEST_PAUSE = 320000000,   /* to which it doubles while they go on */
    SHORTEST_CROWDED = 16000000, /* of the jobs that are worth a stall */
};

typedef enum state { ABSENT, IDLE, ASLEEP, OFFERED, WORKING, AWAITED } state;

typedef struct job {
    vn_work work;
    const void *context;
    int64_t piece;
    int workers;
} job;

/* One cache line tells a helper all that it needs. */
typedef struct worker {
    _Alignas(64) atomic_int state;
    job job;
    _Atomic int64_t next; /* the part of its range that nobody has taken */
    int64_t end;
} worker;

static worker workers[VN_MAX_THREADS];
static atomic_bool is_taken;
static atomic_int chosen_threads; /* 0 leaves it to OpenMP, and so to OMP_NUM_THREADS */
static _Atomic int64_t pause_end, pause_length;

int vn_host_threads(void) {
    const int chosen = atomic_load_explicit(&chosen_threads, memory_order_relaxed);
    return chosen ? chosen : (int)vn_min(omp_get_max_threads(), VN_MAX_THREADS);
}

void vn_host_choose_threads(int count) { atomic_store(&chosen_threads, count); }

static int64_t time_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t now(void) { return time_on(CLOCK_MONOTONIC); }

bool vn_host_is_crowded(void) { return now() < pause_end; }

/* Threads may race here, at the cost of a pause of another length. */
static void note_stall(int64_t time) {
    const bool recurs = time < pause_end + SHORTEST_PAUSE;
    pause_length = recurs ? vn_min(vn_max(2 * pause_length, SHORTEST_PAUSE), LONGEST_PAUSE) : 0;
    pause_end = time + pause_length;
}

/* False if the range has no piece left. */
static bool do_piece(const job *j, worker *owner, int index) {
    if (atomic_load_explicit(&owner->next, memory_order_relaxed) >= owner->end) return false;
    const int64_t begin = atomic_fetch_add_explicit(&owner->next, j->piece, memory_order_relaxed);
    if (begin >= owner->end) return false;
    j->work(j->context, begin, vn_min(begin + j->piece, owner->end), index);
    return true;
}

/* A thread's processor time takes a system call to read, so a recent reading serves for the start.
 * That can only understate a stall. */
static void do_pieces(const job *j, int index) {
    static _Thread_local int64_t read_at, used;
    const int64_t start = now();
    if (start - read_at > LEAST_STALL) {
        used = time_on(CLOCK_THREAD_CPUTIME_ID);
        read_at = start;
    }
    for (int turn = 0; turn < j->workers; turn++) {
        while (do_piece(j, &workers[(index + turn) % j->workers], index)) continue;
    }
    const int64_t end = now();
    if (end - start < LEAST_STALL) return;
    if (end - start - (time_on(CLOCK_THREAD_CPUTIME_ID) - used) >= LEAST_STALL) note_stall(end);
}

static bool change(worker *w, int from, int to) {
    return atomic_compare_exchange_strong(&w->state, &from, to);
}

static void wake(worker *w) { syscall(SYS_futex, &w->state, FUTEX_WAKE_PRIVATE, INT32_MAX); }

/* Returns when the state is neither `awake` nor `asleep`. It spins first, but gives way to any
 * thread that wants the core. */
static void outwait(worker *w, int awake, int asleep, int64_t spin) {
    enum { TURNS = 256 }; /* a few microseconds */
    for (int64_t deadline = 0;; sched_yield()) {
        for (int turn = 0; turn < TURNS; turn++) {
            if (w->state != awake) return;
#ifdef __x86_64__
            __builtin_ia32_pause();
#endif
        }
        if (!deadline) deadline = now() + spin;
        if (now() > deadline) break;
    }
    if (!change(w, awake, asleep)) return;
    while (w->state == asleep) syscall(SYS_futex, &w->state, FUTEX_WAIT_PRIVATE, asleep, NULL);
}

/* Under OMP_PROC_BIND the thread that starts a helper is bound to one place. */
static void take_place(int index) {
    const int places = omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
    const int count = places ? omp_get_place_num_procs(index % places) : 0;
    if (count == 0 || count > CPU_SETSIZE) return;
    int processors[CPU_SETSIZE];
    omp_get_place_proc_ids(index % places, processors);
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int i = 0; i < count; i++) CPU_SET(processors[i], &set);
    sched_setaffinity(0, sizeof set, &set);
}

static void *help(void *context) {
    worker *w = context;
    const int index = (int)(w - workers);
    take_place(index);
    for (;;) {
        outwait(w, IDLE, ASLEEP, IDLE_SPIN);
        if (w->state != OFFERED || !change(w, OFFERED, WORKING)) continue;
        const job j = w->job;
        do_pieces(&j, index);
        if (atomic_exchange(&w->state, IDLE) == AWAITED) wake(w);
    }
    return NULL;
}

/* A child of fork has none of the helpers. */
static void forget_helpers(void) {
    for (int i = 1; i < VN_MAX_THREADS; i++) {
        if (workers[i].state != ABSENT) workers[i].state = ABSENT;
    }
    is_taken = false;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_helpers);
}

/* Signals that are sent to the process are left to the program's own threads. If no thread can be
 * had, the others do its work. */
static void start_helper(worker *w) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, help, w) == 0) {
        pthread_detach(thread);
    } else {
        w->state = ABSENT;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void offer(worker *w) {
    const int before = atomic_exchange(&w->state, OFFERED);
    if (before == ASLEEP) wake(w);
    if (before == ABSENT) start_helper(w);
}

/* On a crowded machine the first piece is timed, to learn whether the job is a long one. */
static bool needs_help(const job *j, int64_t count) {
    const int64_t start = now();
    if (start >= pause_end) return true;
    do_piece(j, &workers[0], 0);
    return (now() - start) * (count / j->piece - 1) >= SHORTEST_CROWDED;
}

void vn_host_parallel(int most, int64_t count, vn_work work, const void *context) {
    if (most < 2 || count < 2 || atomic_exchange(&is_taken, true)) {
        work(context, 0, count, 0);
        return;
    }
    const int all = (int)vn_min(most, count);
    job j = {work, context, vn_pieces(count, (int64_t)all * PIECES_FOR_EACH), all};
    for (int64_t i = 0, begin = 0; i < all; begin = workers[i++].end) {
        workers[i].job = j;
        atomic_store_explicit(&workers[i].next, begin, memory_order_relaxed);
        workers[i].end = begin + count / all + (i < count % all);
    }
    const int offered = needs_help(&j, count) ? all : 1;
    if (offered == 1) j.piece = count;
    for (int i = 1; i < offered; i++) offer(&workers[i]);
    do_pieces(&j, 0);
    for (int i = 1; i < offered; i++) {
        if (!change(&workers[i], OFFERED, IDLE)) outwait(&workers[i], WORKING, AWAITED, JOIN_SPIN);
    }
    atomic_store_explicit(&is_taken, false, memory_order_release);
}
