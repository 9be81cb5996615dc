# Writes the files that kernels include as C strings, for NVRTC.
# cmake -D ROOT=<the source folder> -D FILES=<a list> -D OUTPUT=<a C file> -P Embed.cmake
set(names "")
set(texts "")
foreach(file IN LISTS FILES)
  string(REGEX REPLACE "^(core/include|core|gpu/kernels/libc|gpu)/(.*)" "\\2" name "${file}")
  file(READ "${ROOT}/${file}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND names "    \"${name}\",\n")
  string(APPEND texts "    \"${escaped}\",\n")
endforeach()
list(LENGTH FILES count)
file(WRITE "${OUTPUT}"
     "const char *const vn_embedded_names[] = {\n${names}};\n"
     "const char *const vn_embedded_texts[] = {\n${texts}};\n"
     "const int vn_embedded_count = ${count};\n")
