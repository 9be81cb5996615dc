# shellcheck shell=bash
# Installing packages and building, for the scripts that source this. They set $root.

# Each line: a Debian package, what it is elsewhere, and a command that succeeds when it is there.
requirements() {
  cat <<'END'
gcc|a C compiler: gcc 12 or later|command -v cc
g++|a C++ compiler, for C++ and CUDA kernels|command -v c++
libc6-dev|the C library's headers|has_header stdio.h
cmake|CMake 3.22 or later|command -v cmake
ninja-build|Ninja|command -v ninja
pkgconf|pkg-config|command -v pkg-config
libfftw3-dev|FFTW 3, single and double, with headers|pkg-config fftw3 fftw3f
libopenblas-openmp-dev|OpenBLAS built with OpenMP, with headers|pkg-config openblas || has_header openblas/cblas.h
libsleef-dev|SLEEF, with headers|pkg-config sleef
librandom123-dev|the Random123 headers|has_header Random123/philox.h
libdw-dev|libdw of elfutils, with headers|pkg-config libdw
libffi-dev|libffi, with headers|pkg-config libffi
libmpfr-dev|MPFR, with headers|pkg-config mpfr
libzip-dev|libzip, with headers|pkg-config libzip
libjansson-dev|Jansson, with headers|pkg-config jansson
libedit-dev|libedit, with headers|pkg-config libedit
liblua5.4-dev|Lua 5.4, with headers|pkg-config lua5.4 || pkg-config lua-5.4 || pkg-config 'lua >= 5.4'
lua5.4|the Lua 5.4 interpreter|has_lua_module string
lua-busted|busted for Lua 5.4 (luarocks install busted)|has_lua_module busted.core
lua-penlight|Penlight for Lua 5.4 (luarocks install penlight)|has_lua_module pl.path
lua-dkjson|dkjson for Lua 5.4 (luarocks install dkjson)|has_lua_module dkjson
lua-luv|luv for Lua 5.4 (luarocks install luv)|has_lua_module luv
lua-argparse|argparse for Lua 5.4 (luarocks install argparse)|has_lua_module argparse
END
}

has_header() { cc -E -include "$1" -x c /dev/null; }
has_lua_module() { lua5.4 -e "require '$1'" || lua -e "assert(_VERSION == 'Lua 5.4') require '$1'"; }

give_up() {
  printf 'vernier: %s\n' "$1" >&2
  exit 2
}

is_debian() {
  grep -qx 'ID=debian' /etc/os-release 2>/dev/null && command -v apt-get >/dev/null
}

is_installed() {
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  printf '%s\n' "$output" >&2
  return 1
}

# Installs those of the named Debian packages that are missing.
install_debian_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  local advice="as root, run: apt-get install ${missing[*]}"
  if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || give_up "packages are missing and there is no sudo; $advice"
    as_root=(sudo)
  fi
  echo "vernier: installing ${missing[*]}" >&2
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  quietly "${apt[@]}" update || true # one broken source should not stop the install
  quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" ||
    give_up "the packages could not be installed; $advice"
}

ensure_packages() {
  local package meaning probe packages=() absent=
  while IFS='|' read -r package meaning probe; do
    packages+=("$package")
    is_debian || eval "$probe" >/dev/null 2>&1 </dev/null || absent+=$'\n'"  $meaning (Debian: $package)"
  done < <(requirements)
  [ -z "$absent" ] || give_up "install these, then run this again:$absent"
  ! is_debian || install_debian_packages "${packages[@]}"
}

# ensure_built DIR [CMAKE OPTIONS]. With nothing changed it only compares the times of files.
ensure_built() {
  local build=$1 stamp=$1/built
  shift
  # shellcheck disable=SC2154
  local sources=("$root"/{CMakeLists.txt,cmake,core,gpu,bindings/lua,testbench,scripts/lib/setup.sh})
  if [ -x "$build/bin/vernier" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$root" ] &&
    [ -z "$(find "${sources[@]}" ! -name '*.lua' ! -path '*__pycache__*' -newer "$stamp" -print -quit)" ]; then
    return
  fi
  mkdir -p "$build" || give_up "cannot make the build folder $build"
  (
    flock 9 # several commands may start at once
    ensure_packages
    if [ "$(cat "$stamp" 2>/dev/null)" != "$root" ]; then # new, unfinished, or moved
      echo "vernier: building in $build" >&2
      rm -f "$build/CMakeCache.txt"
    fi
    printf '%s' "$root" >"$stamp.new" # dated before the build, so that an edit during it counts
    quietly cmake -S "$root" -B "$build" -G Ninja "$@" || give_up "CMake could not configure the build"
    quietly cmake --build "$build" || give_up "the build failed"
    mv "$stamp.new" "$stamp"
  ) 9>"$build/lock"
}
