/* Faults, and the words for threads and bytes. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "state.h"

enum { TEXTS = 32, FIRST_CAPACITY = 16 };

extern dim3 blockDim, gridDim;

static void (*handler)(const vns_report *);

void vns_set_handler(void (*chosen)(const vns_report *)) { handler = chosen; }

_Noreturn void vns_send(const vns_report *report) {
    if (handler) handler(report);
    fprintf(stderr, "simulator: %s: %s\n", report->kind ? report->kind : "refused", report->text);
    abort();
}

static const char *format_text(const char *format, va_list arguments) {
    static char texts[TEXTS][VNS_TEXT_BYTES];
    static unsigned used;
    char *text = texts[used++ % TEXTS];
    vsnprintf(text, VNS_TEXT_BYTES, format, arguments);
    return text;
}

const char *vns_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_text(format, arguments);
    va_end(arguments);
    return text;
}

_Noreturn void vns_fault(const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_text(format, arguments);
    va_end(arguments);
    vns_send(&(vns_report){kind, text, VNS_NO_ARRAY});
}

void vns_raise(const char *kind, const char *what) {
    vns_fault(kind, "%s at %s: %s", vns_who(), vns_line(VNS_CALLER), what);
}

void vns_refuse(const char *what) {
    vns_fault(NULL, "%s: %s is not simulated", vns_line(VNS_CALLER), what);
}

/* With as many coordinates as the launch uses. */
static const char *index_name(uint3 index, dim3 sides) {
    if (sides.z > 1) return vns_text("(%u, %u, %u)", index.x, index.y, index.z);
    return sides.y > 1 ? vns_text("(%u, %u)", index.x, index.y) : vns_text("%u", index.x);
}

const char *vns_thread_name(unsigned rank) {
    const uint3 index = {rank % blockDim.x, rank / blockDim.x % blockDim.y,
                         rank / blockDim.x / blockDim.y};
    return index_name(index, blockDim);
}

const char *vns_who_at(vns_stamp at) {
    if (at < vns.launch || !vns.kernel) return vns_operation_name(at);
    const uint32_t owner = vns_owner(at);
    return vns_text("thread %s of block %s", vns_thread_name(owner % VNS_MOST_THREADS),
                    index_name(vns_block_index(owner >> VNS_RANK_BITS), gridDim));
}

const char *vns_who(void) {
    return vns.thread ? vns_text("%s of %s", vns_who_at(vns.now), vns.kernel) : vns_who_at(vns.now);
}

const char *vns_byte_name(const vns_region *region, uintptr_t address) {
    const long long offset = (long long)(address - region->start);
    if (region->element_size) {
        return vns_text("%s[%lld]", region->name, offset / (long long)region->element_size);
    }
    if (region->is_allocated) {
        return vns_text("byte %lld of the memory allocated at %s", offset,
                        vns_line(region->allocated_at));
    }
    const char *name = region->is_mangled ? vns_variable_name(region->name) : region->name;
    return vns_text("byte %lld of %s%s", offset,
                    region->is_mangled && region->space == VNS_SHARED ? "__shared__ " : "", name);
}

void *vns_allocate(size_t size) {
    void *bytes = calloc(size ? size : 1, 1);
    if (!bytes) vns_fault(NULL, "the simulator has no memory for %zu more bytes", size);
    return bytes;
}

void *vns_grow(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity) return items;
    *capacity = 2 * count + FIRST_CAPACITY;
    void *grown = realloc(items, *capacity * item_size);
    if (!grown) vns_fault(NULL, "the simulator has no memory for %zu items", *capacity);
    return grown;
}
