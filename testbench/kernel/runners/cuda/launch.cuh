/* Launches the __global__ function that a signature names, as the `launch` option says. It comes
 * before the user's files, for a GPU and for the simulator. */
#pragma once

/* From the worker: the three sides of the grid, those of the block, and the shared bytes. */
extern "C" const long *vnw_launch_numbers();

/* A grid or a block with no threads is no launch, which is how a size of 0 is usually met. The
 * limit of 48 KiB covers static shared memory too, so any dynamic bytes may need the opt-in. */
template <class... Parameters, class... Arguments>
void vernier_launch(void (*kernel)(Parameters...), Arguments... arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                  "the kernel and the signature must have as many parameters");
    const long *n = vnw_launch_numbers();
    if (!n[0] || !n[1] || !n[2] || !n[3] || !n[4] || !n[5]) return;
    if (n[6]) cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)n[6]);
    kernel<<<dim3(n[0], n[1], n[2]), dim3(n[3], n[4], n[5]), n[6]>>>((Parameters)arguments...);
}
