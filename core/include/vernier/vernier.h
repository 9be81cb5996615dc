/* The whole public C API of vernier.
 *
 * Rules that hold in every header:
 * - A fallible function returns a vn_status and fills the caller's vn_error. It never aborts,
 *   prints or jumps on bad input.
 * - Inputs are borrowed. `*out` is a new reference on success and NULL on failure. Every release
 *   function accepts NULL.
 * - Axes and indices start at 0, and -1 is the last.
 * - Tensors may be shared between threads as long as none writes to them. Tapes and reference
 *   scopes belong to the thread that opened them. */
#ifndef VERNIER_VERNIER_H
#define VERNIER_VERNIER_H

#include "vernier/autograd.h"
#include "vernier/compare.h"
#include "vernier/dtype.h"
#include "vernier/io.h"
#include "vernier/op.h"
#include "vernier/random.h"
#include "vernier/reference.h"
#include "vernier/runtime.h"
#include "vernier/status.h"
#include "vernier/tensor.h"

#endif
