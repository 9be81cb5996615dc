/* CUDA C++ has bool built in. */
