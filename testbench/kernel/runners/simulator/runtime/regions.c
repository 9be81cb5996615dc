/* The map of memory: every range that the device can reach, in order of address. */
#include <stdlib.h>
#include <string.h>

#include "state.h"

static vns_region **regions;
static size_t count, capacity;

/* The index of the first region that starts after the address. */
static size_t first_after(uintptr_t address) {
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (regions[middle]->start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

vns_region *vns_add_region(vns_region region) {
    vns_region *added = vns_allocate(sizeof *added);
    *added = region;
    const size_t at = first_after(region.start);
    regions = vns_grow(regions, count, &capacity, sizeof *regions);
    memmove(regions + at + 1, regions + at, (count++ - at) * sizeof *regions);
    return regions[at] = added;
}

void vns_remove_region(vns_region *region) {
    size_t at = first_after(region->start) - 1;
    while (regions[at] != region) at--;
    memmove(regions + at, regions + at + 1, (--count - at) * sizeof *regions);
    vns_drop_history(region);
    free(region);
}

vns_region *vns_region_at(uintptr_t address) {
    const vns_window *window = vns_window_slot(address);
    if (address >= window->start && address < window->end) return window->region;
    const size_t at = first_after(address);
    vns_region *region = at > 0 ? regions[at - 1] : NULL;
    return region && address - region->start < region->size ? region : NULL;
}

const vns_region *vns_nearest_region(uintptr_t address, bool is_shared, size_t *distance) {
    const vns_region *nearest = NULL;
    *distance = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const vns_region *r = regions[i];
        if (r->space == VNS_LITERALS || r->space == VNS_UNWATCHED ||
            (r->space == VNS_SHARED) != is_shared)
            continue;
        const uintptr_t end = r->start + r->size;
        const size_t gap = address < r->start ? r->start - address
                           : address < end    ? 0
                                              : address - end;
        if (gap < *distance) nearest = r, *distance = gap;
    }
    return nearest;
}

/* The visitor may remove the region that it is given. */
void vns_each_region(void (*visit)(vns_region *)) {
    for (size_t i = count; i > 0; i--) visit(regions[i - 1]);
}

void vns_add_array(const vns_array *array) {
    vns_add_region((vns_region){.start = (uintptr_t)array->start,
                                .size = array->size,
                                .element_size = array->element_size,
                                .readable_after = array->readable_after,
                                .space = array->is_host        ? VNS_PAGEABLE
                                         : array->is_unwatched ? VNS_UNWATCHED
                                                               : VNS_GLOBAL,
                                .is_read_only = array->is_read_only || array->is_unwatched,
                                .array = array->id,
                                .name = array->name});
}

void vns_remove_array(const void *start) { vns_remove_region(vns_region_at((uintptr_t)start)); }

static void remove_if_array(vns_region *region) {
    if (region->array != VNS_NO_ARRAY) vns_remove_region(region);
}

void vns_begin(uint64_t seed) {
    vns.has_begun = true;
    vns.random = seed;
    vns_random();
    cudaGetLastError();
}

void vns_end(void) {
    vns_require_nothing_staged();
    vns_wait_for_device();
    vns_each_region(remove_if_array);
}
