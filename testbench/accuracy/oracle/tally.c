/* Counts results, on several threads. */
#include <math.h>
#include <string.h>

#include "oracle.h"

enum { SETTLED_BLOCK = 128 };

void vno_tally_clear(vno_tally *tally) {
    memset(tally, 0, sizeof *tally);
    tally->worst.error = -1;
    for (int i = 0; i < VNO_COLUMNS; i++) tally->columns[i].worst.error = -1;
}

int vno_column_of(const vno_survey *survey, double x) {
    int column = 0;
    for (int step = VNO_COLUMNS / 2; step > 0; step /= 2) {
        if (x >= survey->edges[column + step - 1]) column += step;
    }
    return column;
}

/* Orders by magnitude, and then by sign. */
static uint64_t key_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1 | bits >> 63;
}

static bool is_simpler(vno_point a, vno_point b) {
    return key_of(a.x) != key_of(b.x) ? key_of(a.x) < key_of(b.x) : key_of(a.y) < key_of(b.y);
}

void vno_keep_worse(vno_point *worst, vno_point point) {
    if (point.error > worst->error || (point.error == worst->error && is_simpler(point, *worst))) {
        *worst = point;
    }
}

static void add_faults(vno_tally *tally, int fault, int64_t count, vno_point example) {
    if (count > 0 && (tally->faults[fault] == 0 || is_simpler(example, tally->examples[fault]))) {
        tally->examples[fault] = example;
    }
    tally->faults[fault] += count;
}

void vno_tally_fault(vno_tally *tally, int column, vno_fault fault, vno_point point) {
    add_faults(tally, (int)fault, 1, point);
    if (fault != VNO_OVER_LIMIT && !isnan(point.x)) tally->columns[column].has_wrong_class = true;
}

void vno_tally_settle(const vno_survey *survey, vno_tally *tally, vno_point point) {
    const vno_verdict verdict = vno_measure(&survey->rule, point, NULL);
    const int column = vno_column_of(survey, point.x);
    point.error = verdict.error;
    tally->settled++;
    tally->rounded += verdict.is_rounded;
    if (verdict.fault != VNO_NO_FAULT) vno_tally_fault(tally, column, verdict.fault, point);
    if (!isfinite(point.got) || !isfinite(verdict.rounded)) return;
    vno_keep_worse(&tally->worst, point);
    if (!isnan(point.x)) vno_keep_worse(&tally->columns[column].worst, point);
}

static void merge(vno_tally *whole, const vno_tally *part) {
    whole->inputs += part->inputs;
    whole->rounded += part->rounded;
    whole->settled += part->settled;
    vno_keep_worse(&whole->worst, part->worst);
    for (int i = 0; i < VNO_NO_FAULT; i++) add_faults(whole, i, part->faults[i], part->examples[i]);
    for (int i = 0; i < VNO_COLUMNS; i++) {
        vno_keep_worse(&whole->columns[i].worst, part->columns[i].worst);
        whole->columns[i].has_wrong_class |= part->columns[i].has_wrong_class;
    }
    if (part->is_misled) {
        whole->is_misled = true;
        whole->misled_at = part->misled_at;
    }
}

static void settle_block(const vno_survey *survey, vno_tally *tally, vno_batch block) {
    const vno_format *format = survey->rule.format;
    for (size_t i = 0; i < block.count; i++) {
        const vno_point point = {
            .x = vno_format_load(format, block.x, i),
            .y = block.y ? vno_format_load(format, block.y, i) : 0,
            .got = vno_format_load(format, block.got, i),
        };
        vno_tally_settle(survey, tally, point);
    }
}

void vno_survey_add(vno_survey *survey, vno_batch batch, int threads) {
    const size_t step = survey->is_screened ? VNO_SCREEN_BLOCK : SETTLED_BLOCK;
#pragma omp parallel num_threads(mpfr_buildopt_tls_p() ? threads : 1)
    {
        vno_tally part;
        vno_tally_clear(&part);
        /* No thread merges before all have left this loop, which reads the survey's worst. */
#pragma omp for schedule(dynamic)
        for (size_t first = 0; first < batch.count; first += step) {
            const size_t at = first * (size_t)survey->rule.format->size, left = batch.count - first;
            const vno_batch block = {batch.x + at, batch.y ? batch.y + at : NULL, batch.got + at,
                                     left < step ? left : step};
            (survey->is_screened ? vno_screen : settle_block)(survey, &part, block);
            part.inputs += (int64_t)block.count;
        }
#pragma omp critical(vno_merge)
        merge(&survey->tally, &part);
        mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    }
}
