/* Sorting any number of keys; loops/orders.h says what they are. Equal keys cannot be told apart,
 * so nothing depends on how the work is shared. */
#ifndef VN_CPU_KEYS_H
#define VN_CPU_KEYS_H

#include "cpu/cpu.h"
#include "cpu/loops/orders.h"

typedef struct vn_key_sorter {
    int64_t key_size;
    int workers;
    char *rooms; /* one for each worker, aligned to 64 bytes */
    int64_t room_bytes;
} vn_key_sorter;

/* The `room_bytes` that lines of that length need. */
int64_t vn_key_room(int64_t length, int64_t key_size);

/* Sorts consecutive lines in place. `spare` has space for one line. */
void vn_sort_keys(const vn_key_sorter *sorter, void *keys, void *spare, int64_t lines,
                  int64_t length);

#endif
