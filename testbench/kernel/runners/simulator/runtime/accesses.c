/* Whether an access may be made at all: its bounds, its alignment, and whose memory it is. */
#include <string.h>
#include <sys/mman.h>

#include "state.h"

/* An address this near a region is taken for a stray index into it, even if something is mapped
 * there. One that is farther, but unmapped, still is up to FAR. */
#define NEAR ((size_t)32 << 10)
#define FAR ((size_t)1 << 35)
#define NULL_PAGES ((uintptr_t)16 << 20)

static bool is_mapped(uintptr_t address) {
    unsigned char is_resident = 0;
    return mincore((void *)(address / VNS_PAGE * VNS_PAGE), 1, &is_resident) == 0 &&
           is_resident % 2;
}

static _Noreturn void report_outside(const vns_region *region, uintptr_t address, bool writes,
                                     uintptr_t place) {
    const char *kind = writes ? "out-of-bounds write" : "out-of-bounds read";
    const int64_t offset = (int64_t)(address - region->start);
    if (region->array != VNS_NO_ARRAY) {
        const char *text = vns_text("%s at %s%s", vns_who(), vns_line(place), vns_suspect_note());
        vns_send(&(vns_report){kind, text, region->array, offset});
    }
    vns_fault(kind, "%s %s %s at %s, %s of its %zu bytes%s", vns_who(), writes ? "writes" : "reads",
              vns_byte_name(region, address), vns_line(place),
              offset < 0 ? "before the start" : "past the end", region->size, vns_suspect_note());
}

static _Noreturn void report_stray(uintptr_t address, bool writes, uintptr_t place) {
    const char *verb = writes ? "writes" : "reads";
    const bool is_shared = vns_is_near_shared(address);
    size_t distance = 0;
    const vns_region *nearest = vns_nearest_region(address, is_shared, &distance);
    if (vns_is_in_a_stack(address)) {
        vns_fault("crash", "%s %s another thread's local memory at %s", vns_who(), verb,
                  vns_line(place));
    }
    const bool is_host = nearest && nearest->space == VNS_PAGEABLE && distance < NEAR;
    const bool is_near = is_shared ||
                         (nearest && distance < NEAR && nearest->space != VNS_VARIABLE) ||
                         distance < VNS_PAGE;
    if (is_host || (!is_near && is_mapped(address))) {
        vns_fault("host pointer",
                  "%s %s the host's memory at %s, through a pointer that is not "
                  "from cudaMalloc",
                  vns_who(), verb, vns_line(place));
    }
    if (nearest && distance < FAR && address >= NULL_PAGES)
        report_outside(nearest, address, writes, place);
    vns_fault("crash", "%s %s through %s at %s%s", vns_who(), verb,
              address < NULL_PAGES ? "a null pointer" : "a wild pointer", vns_line(place),
              vns_suspect_note());
}

/* For the device. Returns NULL for bytes after an array that its caller lets it read. */
vns_region *vns_require_region(uintptr_t address, size_t size, bool writes, uintptr_t place) {
    vns_region *region = vns_region_at(address);
    const char *verb = writes ? "writes" : "reads";
    if (!region) {
        size_t distance = 0;
        const vns_region *nearest = vns_nearest_region(address, false, &distance);
        if (!writes && nearest && nearest->space == VNS_GLOBAL && address >= nearest->start &&
            distance + size <= nearest->readable_after) {
            return NULL;
        }
        report_stray(address, writes, place);
    }
    if (region->space == VNS_PAGEABLE) {
        vns_fault("host pointer", "%s %s %s at %s, which is in the host's memory", vns_who(), verb,
                  region->name, vns_line(place));
    }
    if (region->space == VNS_FREED) {
        vns_fault(writes ? "out-of-bounds write" : "out-of-bounds read",
                  "%s %s %s at %s, after it was freed", vns_who(), verb,
                  vns_byte_name(region, address), vns_line(place));
    }
    const size_t reach = region->size + (writes ? 0 : region->readable_after);
    if (size > reach - (address - region->start)) {
        report_outside(region, region->start + region->size, writes, place);
    }
    if (writes && region->is_read_only && region->space != VNS_UNWATCHED) {
        const char *text = vns_text("%s at %s", vns_who(), vns_line(place));
        if (region->array == VNS_NO_ARRAY) vns_fault("crash", "%s writes a constant", text);
        vns_send(&(vns_report){"changed input", text, region->array,
                               (int64_t)(address - region->start)});
    }
    return region;
}

/* __CUDA_ARCH__ is defined for host code too, which so may be led to the device's copy of a table.
 */
static bool is_closed_to_host(const vns_region *region, bool writes) {
    return region->space == VNS_GLOBAL ||
           (region->is_symbol && vns.has_begun && (writes || !region->is_table));
}

static vns_region *host_region(uintptr_t address, bool writes, uintptr_t place) {
    vns_region *region = vns_region_at(address);
    if (region && is_closed_to_host(region, writes)) {
        vns_fault("host pointer", "host code %s %s at %s, which is in the device's memory",
                  writes ? "writes" : "reads", vns_byte_name(region, address), vns_line(place));
    }
    return region && (region->space == VNS_MANAGED || region->space == VNS_PINNED) ? region : NULL;
}

vns_region *vns_check_access(uintptr_t address, size_t size, vns_access access, uintptr_t place,
                             unsigned flags) {
    if (size == 0 || address - vns.stack < vns.stack_size) return NULL;
    const bool writes = access != VNS_READ && access != VNS_ATOMIC_READ;
    if (!vns.thread && !host_region(address, writes, place)) return NULL;
    vns_region *region = vns_require_region(address, size, writes, place);
    if (!region) return NULL;
    if (vns.thread && access == VNS_WRITE) vns.thread->has_fresh_fence = false;
    const size_t inside = region->start + region->size - address;
    vns_record_range(region, address, size < inside ? size : inside, vns_record_now(place, access),
                     flags);
    return region;
}

void vns_require_alignment(uintptr_t address, size_t alignment, uintptr_t place) {
    if (address % alignment == 0 || address - vns.stack < vns.stack_size) return;
    const vns_region *region = vns_region_at(address);
    vns_fault("misaligned access",
              "%s uses %s at %s as a type that needs an alignment of %zu, but "
              "the address is %zu past one",
              vns_who(), region ? vns_byte_name(region, address) : "memory", vns_line(place),
              alignment, address % alignment);
}

static void *checked_move(void *to, const void *from, size_t size, uintptr_t place) {
    vns_check_access((uintptr_t)from, size, VNS_READ, place, 0);
    vns_check_access((uintptr_t)to, size, VNS_WRITE, place, VNS_MAY_REPEAT);
    return memmove(to, from, size);
}

static void *checked_fill(void *to, int byte, size_t size, uintptr_t place) {
    vns_check_access((uintptr_t)to, size, VNS_WRITE, place, VNS_MAY_REPEAT);
    return memset(to, byte, size);
}

void *vns_memmove(void *to, const void *from, size_t size) {
    return checked_move(to, from, size, VNS_CALLER);
}

void *vns_memset(void *to, int byte, size_t size) {
    return checked_fill(to, byte, size, VNS_CALLER);
}

bool vns_is_in_kernel(void) { return vns.thread != NULL; }
bool vns_is_shared(const void *address) { return vns_is_near_shared((uintptr_t)address); }
bool vns_is_local(const void *address) { return vns_is_in_a_stack((uintptr_t)address); }

void vns_use_storage(void *storage, size_t size, bool writes) {
    const uintptr_t address = (uintptr_t)storage;
    vns_check_access(address, size, writes ? VNS_WRITE : VNS_READ, VNS_CALLER, 0);
    if (writes) memset(storage, vns_poison(), size);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler and the linker name these. */

VNS_CALL void __tsan_read_range(void *p, size_t size) {
    vns_check_access((uintptr_t)p, size, VNS_READ, VNS_CALLER, 0);
}

VNS_CALL void __tsan_write_range(void *p, size_t size) {
    vns_check_access((uintptr_t)p, size, VNS_WRITE, VNS_CALLER, VNS_MAY_REPEAT);
}

VNS_CALL void __tsan_vptr_update(void **p, void *table) {
    (void)table;
    vns_check_access((uintptr_t)p, sizeof *p, VNS_WRITE, VNS_CALLER, VNS_MAY_REPEAT);
}

/* For the calls that the compiler and the C++ library make on their own. */
VNS_CALL void *__wrap_memmove(void *to, const void *from, size_t size) {
    return checked_move(to, from, size, VNS_CALLER);
}

VNS_CALL void *__wrap_memset(void *to, int byte, size_t size) {
    return checked_fill(to, byte, size, VNS_CALLER);
}

/* What -fsanitize=alignment passes. The optimiser splits a float4 into four floats, so only a check
 * that was placed before it knows the alignment that a GPU would need. */
typedef struct type_mismatch {
    const char *file;
    uint32_t line, column;
    const void *type;
    unsigned char log_alignment;
} type_mismatch;

VNS_CALL void __ubsan_handle_type_mismatch_v1(const type_mismatch *mismatch, uintptr_t address) {
    if (vns.thread)
        vns_require_alignment(address, (size_t)1 << mismatch->log_alignment, VNS_CALLER);
}

/* NOLINTEND(bugprone-reserved-identifier) */
