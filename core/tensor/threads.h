/* The threads that share work in main memory. */
#ifndef VN_TENSOR_THREADS_H
#define VN_TENSOR_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* How many threads work in main memory may use. By default OpenMP's settings decide. */
int vn_host_threads(void);
void vn_host_choose_threads(int count);

/* Does items `begin` to `end - 1`. No two calls with the same `worker` run at once. */
typedef void (*vn_work)(const void *context, int64_t begin, int64_t end, int worker);

/* Does `count` items on up to `workers` threads, of which the caller is worker 0. A worker may get
 * any number of ranges, in any order, so no result may depend on how they are shared. */
void vn_host_parallel(int workers, int64_t count, vn_work work, const void *context);

/* Whether these threads have lately had to share their cores with others. */
bool vn_host_is_crowded(void);

#endif
