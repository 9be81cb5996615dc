/* The cells that hold each region's history. They are made a page at a time on first use, as coarse
 * as the accesses so far allow. Shared memory's belong to a block, and leave with it. */
#include <stdlib.h>
#include <string.h>

#include "state.h"

enum { LARGEST_CELL = 16, ARRAY_SIZES = 13, MOST_SPARE_CELLS = 1 << 21 };

typedef struct cell_array {
    struct cell_array *next;
    int size; /* it has room for 1 << size cells */
    vns_cell cells[];
} cell_array;

static cell_array *spare_arrays[ARRAY_SIZES];
static size_t spare_cells;

typedef struct shared_page {
    vns_region *region;
    size_t index;
} shared_page;

typedef struct vns_saved_page {
    struct vns_saved_page *next;
    shared_page which;
    vns_page page;
    char bytes[];
} saved_page;

/* The pages of shared memory that have cells. */
static shared_page *in_use;
static size_t in_use_count, in_use_capacity;

static size_t count_pages(const vns_region *region) {
    return (region->start % VNS_PAGE + region->size + VNS_PAGE - 1) / VNS_PAGE;
}

static vns_window bounds_of(vns_region *region, size_t index) {
    const uintptr_t page = (region->start / VNS_PAGE + index) * VNS_PAGE;
    const uintptr_t start = index ? page : region->start, end = region->start + region->size;
    return (vns_window){.start = start,
                        .end = end < page + VNS_PAGE ? end : page + VNS_PAGE,
                        .origin = start / LARGEST_CELL * LARGEST_CELL,
                        .is_shared = region->space == VNS_SHARED,
                        .region = region};
}

static size_t count_cells(const vns_window *window, unsigned shift) {
    return ((window->end - window->origin - 1) >> shift) + 1;
}

/* Arrays of cells come and go with every block and launch, too often for malloc. */
static vns_cell *take_cells(size_t count) {
    const int size = 64 - __builtin_clzl((count - 1) | 1);
    cell_array *array = spare_arrays[size];
    if (array) {
        spare_arrays[size] = array->next;
        spare_cells -= (size_t)1 << size;
        return memset(array->cells, 0, count * sizeof(vns_cell));
    }
    array = vns_allocate(sizeof *array + (sizeof(vns_cell) << size));
    array->size = size;
    return array->cells;
}

static void give_back_cells(vns_cell *cells) {
    if (!cells) return;
    cell_array *array = (cell_array *)((char *)cells - offsetof(cell_array, cells));
    if (spare_cells > MOST_SPARE_CELLS) {
        free(array);
        return;
    }
    array->next = spare_arrays[array->size];
    spare_arrays[array->size] = array;
    spare_cells += (size_t)1 << array->size;
}

static void use_shared_page(shared_page which) {
    in_use = vns_grow(in_use, in_use_count, &in_use_capacity, sizeof *in_use);
    in_use[in_use_count++] = which;
}

/* `shift` is the most that the coming access allows. */
vns_window *vns_open_window(vns_region *region, uintptr_t address, unsigned shift) {
    const size_t index = address / VNS_PAGE - region->start / VNS_PAGE;
    vns_window *window = vns_window_slot(address);
    *window = bounds_of(region, index);
    if (region->is_read_only) return window;
    if (!region->pages) region->pages = vns_allocate(count_pages(region) * sizeof(vns_page));
    vns_page *page = &region->pages[index];
    if (!page->cells || shift < page->shift) {
        const size_t count = count_cells(window, shift);
        vns_cell *cells = take_cells(count);
        if (page->cells) {
            for (size_t i = 0; i < count; i++) cells[i] = page->cells[i >> (page->shift - shift)];
        } else if (region->starts_unwritten) {
            memset((void *)window->start, vns_poison(), window->end - window->start);
        }
        if (!page->cells && window->is_shared) {
            use_shared_page((shared_page){region, index});
            vns_use_static_shared(region);
        }
        give_back_cells(page->cells);
        *page = (vns_page){cells, shift};
    }
    window->cells = page->cells;
    window->shift = page->shift;
    return window;
}

void vns_drop_history(vns_region *region) {
    for (size_t i = 0; i < count_pages(region); i++) {
        vns_window_slot(region->start + i * VNS_PAGE)->end = 0;
        if (region->pages) give_back_cells(region->pages[i].cells);
    }
    free(region->pages);
    region->pages = NULL;
}

static void age(vns_region *region) {
    for (size_t i = 0; region->pages && i < count_pages(region); i++) {
        const vns_page *page = &region->pages[i];
        const vns_window window = bounds_of(region, i);
        for (size_t j = 0; page->cells && j < count_cells(&window, page->shift); j++) {
            page->cells[j] = (vns_cell){.write = {page->cells[j].write.at != 0}};
        }
    }
}

/* For when stamps run out. Only whether each cell was written is kept. */
void vns_restart_time(void) {
    vns_each_region(age);
    vns_restart_streams();
}

/* Cells that are older than the block count as unwritten, so they need no clearing. */
void vns_poison_shared(void) {
    for (size_t i = 0; i < in_use_count; i++) {
        const vns_window window = bounds_of(in_use[i].region, in_use[i].index);
        memset((void *)window.start, vns_poison(), window.end - window.start);
    }
}

static vns_page take_page(shared_page which) {
    const vns_page page = which.region->pages[which.index];
    which.region->pages[which.index].cells = NULL;
    vns_window_slot(bounds_of(which.region, which.index).start)->end = 0;
    return page;
}

void vns_drop_shared(void) {
    while (in_use_count > 0) give_back_cells(take_page(in_use[--in_use_count]).cells);
}

void vns_save_shared(vns_block *block) {
    while (in_use_count > 0) {
        const shared_page which = in_use[--in_use_count];
        const vns_window window = bounds_of(which.region, which.index);
        saved_page *saved = vns_allocate(sizeof *saved + (window.end - window.start));
        saved->next = block->saved, saved->which = which, saved->page = take_page(which);
        memcpy(saved->bytes, (void *)window.start, window.end - window.start);
        block->saved = saved;
    }
}

void vns_restore_shared(vns_block *block) {
    vns_drop_shared();
    while (block->saved) {
        saved_page *saved = block->saved;
        const vns_window window = bounds_of(saved->which.region, saved->which.index);
        memcpy((void *)window.start, saved->bytes, window.end - window.start);
        saved->which.region->pages[saved->which.index] = saved->page;
        use_shared_page(saved->which);
        block->saved = saved->next;
        free(saved);
    }
}
