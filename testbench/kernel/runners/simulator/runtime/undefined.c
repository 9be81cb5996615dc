/* Values that CUDA leaves undefined: unwritten memory, and shuffles from an absent lane. Sound
 * kernels read them and throw them away, so a read only makes its place a suspect. */
#include <stdio.h>
#include <string.h>

#include "state.h"

enum { MOST_SUSPECTS = 32 };

/* NaN or -1, then very large and very negative, in every floating and integer type. A NaN alone
 * would vanish in fmaxf. */
static const uint8_t POISONS[VNS_POISONS] = {0xff, 0x7b, 0xfb};

typedef struct suspect {
    uintptr_t place;
    const char *kind;
    char before[VNS_TEXT_BYTES / 2]; /* the words before the line, which is slow to look up */
} suspect;

static suspect suspects[MOST_SUSPECTS];
static int count, chosen_poison, chosen_suspect = VNS_EVERY_SUSPECT;

void vns_choose_poison(int poison, int index) { chosen_poison = poison, chosen_suspect = index; }
void vns_forget_suspects(void) { count = 0; }
int vns_count_suspects(void) { return count; }

uint8_t vns_poison(void) {
    return POISONS[chosen_suspect == VNS_EVERY_SUSPECT ? chosen_poison : 0];
}

static int find(uintptr_t place) {
    int index = 0;
    while (index < count && suspects[index].place != place) index++;
    return index;
}

static uint8_t poison_for(int index) {
    return index == chosen_suspect ? POISONS[chosen_poison] : vns_poison();
}

static void add(uintptr_t place, const char *kind, const char *words) {
    suspects[count] = (suspect){place, kind};
    snprintf(suspects[count++].before, sizeof suspects->before, "%s", words);
}

/* The C library writes through pointers unseen, as in sincosf, so the bytes have the last word. */
static bool holds_poison(const uint8_t *bytes, size_t size) {
    for (size_t i = 1; i < size; i++) {
        if (bytes[i] != *bytes) return false;
    }
    return memchr(POISONS, *bytes, VNS_POISONS) != NULL;
}

void vns_read_unwritten(const vns_region *region, uintptr_t address, size_t size, uintptr_t place) {
    if (!holds_poison((uint8_t *)address, size)) return;
    const int index = find(place);
    if (index == count && count < MOST_SUSPECTS) {
        add(place, "uninitialised memory",
            vns_text("nothing has written %s when %s reads it", vns_byte_name(region, address),
                     vns_who()));
    }
    memset((void *)address, poison_for(index), size);
}

uint64_t vns_shuffle_undefined(const vns_thread *thread) {
    const int index = find(thread->place);
    if (index == count && count < MOST_SUSPECTS) {
        add(thread->place, "warp mask",
            vns_text("in %s, lane %u %s when thread %s reads it with %s", vns.kernel,
                     thread->source,
                     thread->mask >> thread->source & 1
                         ? "has exited, or does not exist,"
                         : vns_text("is not in the mask 0x%08x", thread->mask),
                     vns_thread_name(thread->rank), thread->name));
    }
    return poison_for(index) * UINT64_C(0x0101010101010101);
}

void vns_blame(int index) {
    vns_fault(suspects[index].kind, "%s at %s, and the result depends on that value",
              suspects[index].before, vns_line(suspects[index].place));
}

const char *vns_suspect_note(void) {
    if (count == 0) return "";
    return vns_text(". Before that, %s at %s", suspects[count - 1].before,
                    vns_line(suspects[count - 1].place));
}
