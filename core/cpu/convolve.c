/* Convolution over two axes, with no matrix of windows. A worker copies a band of the input with
 * its padding, dealt into one plane for each phase of the strides. The element that a weight meets
 * is then the output's position plus a constant, all over the band, so the band itself serves as
 * the right operand of a product. Its rows are a little wider than the output's; the surplus is
 * dropped. */
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/loops/products.h"
#include "tensor/pool.h"

enum { DOWN, ACROSS };
enum { BAND_BYTES = 256 << 10, FEWEST_POSITIONS = 256 };

typedef struct job {
    const vn_task *task;
    int64_t size;                     /* of an element */
    int64_t channels, outputs, terms; /* of one group */
    int64_t groups, band, bands;      /* the output rows of a band, and the bands of a sample */
    int64_t reach, width, plane; /* a plane's rows beyond the band, its columns, its elements */
    int64_t *offsets;            /* for each term */
    char *rooms;
    int64_t input_bytes, room_bytes;
} job;

/* One row of one phase: every `step`th element from column `first`, and zeros outside the input. */
VN_INLINE void copy_row(char *to, const char *from, int64_t first, int64_t step, int64_t side,
                        int64_t width, int64_t size) {
    const int64_t begin = vn_min(first < 0 ? vn_pieces(-first, step) : 0, width);
    const int64_t end = vn_max(vn_min(vn_pieces(vn_max(side - first, 0), step), width), begin);
    for (int64_t i = 0; i < begin; i++) memset(to + i * size, 0, (size_t)size);
    for (int64_t i = end; i < width; i++) memset(to + i * size, 0, (size_t)size);
    if (step == 1 && end > begin)
        memcpy(to + begin * size, from + (first + begin) * size, (size_t)((end - begin) * size));
    for (int64_t i = begin; step > 1 && i < end; i++)
        memcpy(to + i * size, from + (first + i * step) * size, (size_t)size);
}

VN_INLINE void copy_band(const job *j, char *to, int64_t first_channel, int64_t first_row,
                         int64_t rows, int64_t size) {
    const vn_convolve_task *how = &j->task->convolve;
    const vn_tensor *x = j->task->inputs[0];
    const int64_t height = x->shape.sides[2], side = x->shape.sides[3];
    for (int64_t channel = first_channel; channel < first_channel + j->channels; channel++) {
        for (int64_t down = 0; down < how->stride[DOWN]; down++) {
            for (int64_t across = 0; across < how->stride[ACROSS];
                 across++, to += j->plane * size) {
                for (int64_t i = 0; i < rows + j->reach; i++) {
                    const int64_t y =
                        (first_row + i) * how->stride[DOWN] + down - how->before[DOWN];
                    char *row = to + i * j->width * size;
                    if (y < 0 || y >= height) {
                        memset(row, 0, (size_t)(j->width * size));
                        continue;
                    }
                    copy_row(row, x->data + (channel * height + y) * side * size,
                             across - how->before[ACROSS], how->stride[ACROSS], side, j->width,
                             size);
                }
            }
        }
    }
}

static void run_bands(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    const vn_tensor *out = j->task->output;
    const int64_t height = out->shape.sides[2], side = out->shape.sides[3];
    char *planes = j->rooms + worker * j->room_bytes, *sums = planes + j->input_bytes;
    for (int64_t item = begin; item < end; item++) {
        const int64_t group = item / j->bands,
                      first_row = item % j->bands * j->band; /* of all samples */
        const int64_t rows = vn_min(j->band, height - first_row),
                      first_output = group % j->groups * j->outputs;
        if (j->size == sizeof(float)) {
            copy_band(j, planes, group * j->channels, first_row, rows, sizeof(float));
        } else {
            copy_band(j, planes, group * j->channels, first_row, rows, sizeof(double));
        }
        const vn_fused_product p = {sums,
                                    j->task->inputs[1]->data + first_output * j->terms * j->size,
                                    planes,
                                    j->offsets,
                                    j->outputs,
                                    j->terms,
                                    (rows - 1) * j->width + side,
                                    j->terms,
                                    j->band * j->width};
        vn_cpu_loops.product->fused[j->size == sizeof(double)](&p);
        for (int64_t i = 0; i < j->outputs; i++) {
            char *to = out->data + ((group * j->outputs + i) * height + first_row) * side * j->size;
            const char *bias = j->task->input_count > 2
                                   ? j->task->inputs[2]->data + (first_output + i) * j->size
                                   : NULL;
            vn_cpu_loops.product->crop[j->size == sizeof(double)](to, sums + i * p.c_down * j->size,
                                                                  rows, side, j->width, bias);
        }
    }
}

static void list_offsets(const job *j) {
    const vn_convolve_task *how = &j->task->convolve;
    const int64_t *kernel = j->task->inputs[1]->shape.sides + 2, *stride = how->stride;
    for (int64_t term = 0; term < j->terms; term++) {
        const int64_t x = term % kernel[ACROSS] * how->dilation[ACROSS];
        const int64_t y = term / kernel[ACROSS] % kernel[DOWN] * how->dilation[DOWN];
        const int64_t channel = term / kernel[ACROSS] / kernel[DOWN];
        const int64_t plane =
            (channel * stride[DOWN] + y % stride[DOWN]) * stride[ACROSS] + x % stride[ACROSS];
        j->offsets[term] = plane * j->plane + y / stride[DOWN] * j->width + x / stride[ACROSS];
    }
}

vn_status vn_cpu_convolve(const vn_task *task, vn_error *err) {
    const vn_convolve_task *how = &task->convolve;
    const int64_t *x = task->inputs[0]->shape.sides, *w = task->inputs[1]->shape.sides,
                  *out = task->output->shape.sides;
    job j = {task, (int64_t)vn_dtype_size(task->output->dtype), w[1], .terms = w[1] * w[2] * w[3],
             x[1] / w[1]};
    j.outputs = w[0] / j.groups;
    j.reach = (w[2] - 1) * how->dilation[DOWN] / how->stride[DOWN];
    j.width = out[3] + (w[3] - 1) * how->dilation[ACROSS] / how->stride[ACROSS];
    const int64_t planes = j.channels * how->stride[DOWN] * how->stride[ACROSS];
    const int workers =
        vn_cpu_workers(x[0] * j.groups * out[2], task->output->size * (4 + vn_min(j.terms, 1024)));
    const int64_t fitting =
        vn_max(BAND_BYTES / j.size / (planes + j.outputs), FEWEST_POSITIONS) / j.width;
    const int64_t bands =
        vn_max(vn_pieces(out[2], vn_max(fitting, 1)), vn_pieces(workers, x[0] * j.groups));
    j.band = vn_pieces(out[2], bands);
    j.bands = vn_pieces(out[2], j.band);
    /* An odd number of cache lines keeps the planes out of one another's sets. */
    j.plane = (vn_pieces((j.band + j.reach) * j.width * j.size, VN_CACHE_LINE) | 1) *
              VN_CACHE_LINE / j.size;
    j.input_bytes = planes * j.plane * j.size;
    j.room_bytes = j.input_bytes +
                   vn_pieces(j.outputs * j.band * j.width * j.size, VN_CACHE_LINE) * VN_CACHE_LINE;
    const size_t bytes = (size_t)(workers * j.room_bytes) + (size_t)j.terms * sizeof *j.offsets;
    void *rooms = NULL;
    VN_TRY(vn_pool_allocate(bytes, &rooms, err));
    j.rooms = rooms;
    j.offsets = (int64_t *)(j.rooms + workers * j.room_bytes);
    list_offsets(&j);
    vn_host_parallel(workers, x[0] * j.groups * j.bands, run_bands, &j);
    vn_pool_release(rooms, bytes);
    return VN_OK;
}
