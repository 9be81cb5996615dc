/* The order of a long sum. Valid as both C11 and CUDA C++, on the terms of double.h. */
#ifndef VN_FORMULAS_SUM_H
#define VN_FORMULAS_SUM_H

/* Memory serves several long runs much faster than one that is read out of order. So each whole
 * panel of terms is taken as eight rows, and a leaf of the tree as a strip down them. This is for
 * plain sums, dot products and sums of squares, of dtypes that are their own arithmetic type. */
enum { VN_PANEL_ROW = 4096, VN_PANEL = 8 * VN_PANEL_ROW, VN_PANEL_STRIP = 128 };

/* Which term stands at `place` in the tree, if the first `panelled` lie in whole panels. */
VN_FORMULA int64_t sum_term_at(int64_t place, int64_t panelled) {
    if (place >= panelled) return place;
    const int within = (int)(place % VN_PANEL), piece = within / VN_PANEL_STRIP;
    const int moved = piece % 8 * VN_PANEL_ROW + piece / 8 * VN_PANEL_STRIP;
    return place - within + moved + within % VN_PANEL_STRIP;
}

#endif
