/* A tensor's elements in row-major order, a few megabytes at a time. */
#include "io/output.h"
#include "tensor/transfer.h"

enum { PIECE_BYTES = 8 << 20 };

/* Narrows a view to as many whole slices of one axis as fit a piece, from the element `first`. */
static void narrow(vn_tensor *view, int64_t first) {
    const int64_t most = PIECE_BYTES / (int64_t)vn_dtype_size(view->dtype);
    int64_t slice = view->size;
    for (int axis = 0; view->size > most; axis++) {
        int64_t *side = &view->shape.sides[axis];
        slice /= *side;
        const int64_t index = first / slice % *side;
        view->data += index * view->strides[axis] * vn_tensor_element_size(view);
        *side = vn_min(vn_max(most / slice, 1), *side - index);
        view->size = *side * slice;
    }
}

vn_status vn_piece_advance(vn_piece *piece, vn_tensor *x, vn_error *err) {
    const int64_t first = piece->next;
    vn_tensor_release(piece->copy);
    *piece = (vn_piece){.next = first};
    if (first == x->size) return VN_OK;
    if (vn_tensor_home(x) == &vn_cpu_device && vn_tensor_is_dense(x)) {
        *piece = (vn_piece){x->data, vn_stored_bytes(x), x->size};
        return VN_OK;
    }
    vn_tensor *view = NULL, *host = NULL;
    VN_TRY(vn_tensor_alias(x, &view, err));
    narrow(view, first);
    vn_status status = vn_tensor_move(view, &vn_cpu_device, &host, err);
    if (status == VN_OK) status = vn_tensor_dense(host, x->dtype, &piece->copy, err);
    vn_tensor_release(host);
    vn_tensor_release(view);
    VN_TRY(status);
    piece->bytes = piece->copy->data;
    piece->size = vn_stored_bytes(piece->copy);
    piece->next = first + piece->copy->size;
    return VN_OK;
}

vn_status vn_output_tensor(vn_output *output, vn_tensor *x, vn_error *err) {
    vn_piece piece = {0};
    vn_status status = VN_OK;
    while (status == VN_OK && piece.next < x->size) {
        status = vn_piece_advance(&piece, x, err);
        if (status == VN_OK) status = vn_output_write(output, piece.bytes, piece.size, err);
    }
    vn_tensor_release(piece.copy);
    return status;
}
