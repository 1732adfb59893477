# shellcheck shell=bash
# Sourced by examples/run and tests/run.

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian or Ubuntu; assuming the equivalents of these are installed: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
    install_packages gcc g++ libc6-dev make cmake zlib1g-dev libisal-dev libcjson-dev \
        libsqlite3-dev libxlsxwriter-dev libzstd-dev
}

# Configures and builds in the folder $1 with the CMake options that follow, quietly unless it fails.
build() {
    local folder=$1
    shift
    mkdir -p "$folder"
    echo "Building in $folder" >&2
    if ! { cmake -S . -B "$folder" "$@" && cmake --build "$folder" -j "$(nproc)"; } \
        >"$folder/build.log" 2>&1; then
        cat "$folder/build.log" >&2
        return 1
    fi
}
