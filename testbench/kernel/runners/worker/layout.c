/* Moves an array between its packed form and its strides, and keeps poison around it and in its
 * gaps, so that a stray write shows afterwards and a stray read spoils the result. */
#include <stdlib.h>
#include <string.h>

#include "worker.h"

/* Of a gap wider than WIDEST_GAP, only GAP_EDGE bytes at either end exist.
 * vernier/kernel/layout.lua counts on the same figures. */
enum { WIDEST_GAP = 1 << 16, GAP_EDGE = 1 << 12, POISON_BYTES = sizeof(uint64_t) };

/* Steps through an array in stretches of `run` adjacent bytes, with the last axis the fastest. */
typedef struct walk {
    int rank;
    int64_t sides[VNW_MOST_SIDES], strides[VNW_MOST_SIDES], index[VNW_MOST_SIDES];
    size_t run, at; /* `at` counts from the start of the region */
} walk;

static bool step(walk *w) {
    for (int axis = w->rank - 1; axis >= 0; axis--) {
        w->at += (size_t)w->strides[axis];
        if (++w->index[axis] < w->sides[axis]) return true;
        w->at -= (size_t)(w->strides[axis] * w->sides[axis]);
        w->index[axis] = 0;
    }
    return false;
}

static void merge_dense_axes(walk *w) {
    while (w->rank > 0 && w->strides[w->rank - 1] == (int64_t)w->run) {
        w->run *= (size_t)w->sides[--w->rank];
    }
}

/* In the order in which the elements travel. The pointer is to the lowest address, so an axis with
 * a negative stride starts at its top. */
static walk in_row_major_order(const vnw_argument *argument, size_t start) {
    walk w = {.run = argument->size > 0 ? (size_t)argument->element_size : 0, .at = start};
    for (int axis = 0; axis < argument->rank && w.run > 0; axis++) {
        const int64_t side = argument->sides[axis], stride = argument->strides[axis];
        if (stride < 0) w.at += (size_t)(-stride * (side - 1));
        if (side == 1) continue;
        w.sides[w.rank] = side;
        w.strides[w.rank++] = stride;
    }
    merge_dense_axes(&w);
    return w;
}

/* By rising address. An array that is dense, or whose axes interleave, is one stretch. */
static walk in_memory_order(const vnw_call *call, int index, size_t start) {
    const vnw_argument *argument = &call->arguments[index];
    const walk whole = {.run = (size_t)call->placements[index].span, .at = start};
    walk w = {.run = (size_t)argument->element_size, .at = start};
    for (int axis = 0; axis < argument->rank && argument->size > 0; axis++) {
        const int64_t stride = llabs(argument->strides[axis]);
        if (argument->sides[axis] == 1 || stride == 0) continue;
        int slot = w.rank++;
        for (; slot > 0 && w.strides[slot - 1] < stride; slot--) {
            w.sides[slot] = w.sides[slot - 1];
            w.strides[slot] = w.strides[slot - 1];
        }
        w.sides[slot] = argument->sides[axis];
        w.strides[slot] = stride;
    }
    merge_dense_axes(&w);
    int64_t inner_span = (int64_t)w.run;
    for (int axis = w.rank - 1; axis >= 0; axis--) {
        if (w.strides[axis] < inner_span) return whole;
        inner_span += w.strides[axis] * (w.sides[axis] - 1);
    }
    return w.rank == 0 ? whole : w;
}

vnw_region vnw_measure(const vnw_call *call, int index, size_t unit) {
    const vnw_placement *placement = &call->placements[index];
    const size_t alignment = (size_t)placement->alignment;
    const size_t length = (size_t)(placement->span + placement->padding);
    const size_t offset = placement->offset == VNW_AT_END ? 0 : (size_t)placement->offset;
    const size_t size = (offset + length + unit - 1) / unit * unit;
    const size_t last_start = (size - length) / alignment * alignment;
    return (vnw_region){NULL, size, placement->offset == VNW_AT_END ? last_start : offset};
}

void vnw_each_part(const vnw_call *call, int index, vnw_region region, vnw_visitor *visit,
                   void *context) {
    walk w = in_memory_order(call, index, region.start);
    size_t from = 0, end = w.at + w.run;
    for (; w.rank > 0 && w.strides[0] > WIDEST_GAP && step(&w); end = w.at + w.run) {
        if (w.at - end <= WIDEST_GAP) continue;
        visit(from, end + GAP_EDGE, context);
        from = w.at - GAP_EDGE;
    }
    visit(from, region.size, context);
}

typedef struct poisoned {
    vnw_region region;
    uint64_t poison;
    int index;
} poisoned;

/* The pattern starts anew at the array, so that every element of it holds the same value. */
static char poison_at(const poisoned *p, size_t at) {
    return (char)(p->poison >> 8 * ((at - p->region.start) % POISON_BYTES));
}

static void fill(size_t from, size_t to, void *context) {
    const poisoned *p = context;
    char *bytes = p->region.bytes + from;
    const size_t size = to - from;
    size_t done = 0;
    for (; done < POISON_BYTES && done < size; done++) bytes[done] = poison_at(p, from + done);
    for (; done < size; done *= 2) {
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
    }
}

static void require_poison(const poisoned *p, size_t from, size_t to) {
    const char *bytes = p->region.bytes;
    for (size_t at = from; at < to; at++) {
        if (bytes[at] != poison_at(p, at)) {
            vnw_report(VNW_BAD_WRITE, p->index, (int64_t)(at - p->region.start), 0);
        }
        const bool has_seen_pattern = at + 1 == from + POISON_BYTES;
        if (has_seen_pattern && memcmp(bytes + from, bytes + at + 1, to - at - 1) == 0) return;
    }
}

static void inspect_poison(const vnw_call *call, int index, vnw_region region) {
    const poisoned p = {region, call->placements[index].poison, index};
    walk w = in_memory_order(call, index, region.start);
    require_poison(&p, 0, w.at);
    size_t end = w.at + w.run;
    for (; step(&w); end = w.at + w.run) {
        const bool is_wide = w.at - end > WIDEST_GAP;
        if (is_wide) require_poison(&p, end, end + GAP_EDGE);
        require_poison(&p, is_wide ? w.at - GAP_EDGE : end, w.at);
    }
    require_poison(&p, end, region.size);
}

/* The first byte of the region that differs from the packed elements, or NULL. */
static const char *find_change(const vnw_argument *argument, vnw_region region,
                               const char *packed) {
    walk w = in_row_major_order(argument, region.start);
    do {
        const char *bytes = region.bytes + w.at;
        if (memcmp(bytes, packed, w.run) != 0) {
            while (*bytes == *packed) bytes++, packed++;
            return bytes;
        }
        packed += w.run;
    } while (step(&w));
    return NULL;
}

void vnw_lay_out(const vnw_call *call, int index, vnw_region region) {
    const vnw_argument *argument = &call->arguments[index];
    poisoned p = {region, call->placements[index].poison, index};
    walk w = in_row_major_order(argument, region.start);
    if (argument->flags & VNW_READ && w.rank == 0) {
        fill(0, w.at, &p);
        fill(w.at + w.run, region.size, &p);
    } else {
        vnw_each_part(call, index, region, fill, &p);
    }
    if (!(argument->flags & VNW_READ)) return;
    const char *packed = call->data[index];
    do {
        memcpy(region.bytes + w.at, packed, w.run);
        packed += w.run;
    } while (step(&w));
    const bool is_new = call->request.command == VNW_CALL;
    if (is_new && w.rank > 0 && find_change(argument, region, call->data[index])) {
        vnw_give_up(VNW_REFUSED, "the strides of parameter %d put unequal elements at one address",
                    index + 1);
    }
}

static void collect(vnw_call *call, int index, vnw_region region) {
    const vnw_argument *argument = &call->arguments[index];
    char *packed = call->outputs[index];
    if (call->request.command == VNW_CALL_AGAIN && !find_change(argument, region, packed)) {
        call->unchanged |= UINT64_C(1) << index;
        return;
    }
    walk w = in_row_major_order(argument, region.start);
    do {
        memcpy(packed, region.bytes + w.at, w.run);
        packed += w.run;
    } while (step(&w));
}

void vnw_inspect(vnw_call *call, int index, vnw_region region) {
    const vnw_argument *argument = &call->arguments[index];
    const vnw_placement *placement = &call->placements[index];
    if (placement->owner == index) {
        inspect_poison(call, index, region);
        const char *changed =
            placement->may_change ? NULL : find_change(argument, region, call->data[index]);
        if (changed)
            vnw_report(VNW_BAD_WRITE, index, changed - region.bytes - (int64_t)region.start, 0);
    }
    if (argument->flags & VNW_RETURNED) collect(call, index, region);
}
