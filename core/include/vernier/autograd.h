/* Reverse-mode gradients. For a complex z the gradient is dL/dRe + i dL/dIm.
 *
 * Open a tape, watch the inputs, compute, close it, then pull gradients back any number of times.
 * Tapes nest: a pullback is itself recorded by the tapes that are still open. Storage that a tape
 * holds cannot be written until the tape is released. */
#ifndef VERNIER_AUTOGRAD_H
#define VERNIER_AUTOGRAD_H

#include "vernier/tensor.h"

typedef struct vn_tape vn_tape;

VN_API VN_CHECKED vn_status vn_tape_open(vn_tape **out, vn_error *err);

/* Gives a traced stand-in for the floating tensor x. Compute with the stand-in. */
VN_API VN_CHECKED vn_status vn_tape_watch(vn_tape *tape, vn_tensor *x, vn_tensor **out,
                                          vn_error *err);

/* Stops recording. Safe to call twice. */
VN_API void vn_tape_close(vn_tape *tape);

/* One gradient for each watched tensor, in order and in its dtype. The tape must be closed.
 * `upstream` has the shape of `output`. */
VN_API VN_CHECKED vn_status vn_tape_pullback(vn_tape *tape, vn_tensor *output, vn_tensor *upstream,
                                             vn_tensor_list *gradients, vn_error *err);

VN_API void vn_tape_release(vn_tape *tape);

/* Whether x depends on a tensor that an open tape watches. */
VN_API bool vn_tensor_is_traced(const vn_tensor *x);

/* Stores a new reference in `gradients[i]` for each input, or leaves NULL there for zero.
 * The caller releases whatever was stored, on failure too. */
typedef vn_status (*vn_backward)(void *context, vn_tensor *upstream, vn_tensor *output,
                                 const vn_tensor_list *inputs, vn_tensor **gradients,
                                 vn_error *err);

/* Gives a stand-in for the untraced `output` whose gradient `backward` computes.
 * `context` is borrowed, and must last as long as the tapes that are open now. */
VN_API VN_CHECKED vn_status vn_custom_gradient(vn_tensor *output, const vn_tensor_list *inputs,
                                               vn_backward backward, void *context, vn_tensor **out,
                                               vn_error *err);

#endif
