/* What the two files of the CUDA worker share. */
#ifndef VN_WORKER_COMPILE_H
#define VN_WORKER_COMPILE_H

/* The exit status of a compile that finds no kernel of the name. It has printed those that exist.
 */
enum { VNW_EXIT_NO_SYMBOL = 3 };

/* The words are the source, the kernel's name, the file to write and the flags. Prints the kernel's
 * mangled name, or the compiler's words. Returns an exit status. */
int vnw_compile(int count, char **words, int architecture);

#endif
