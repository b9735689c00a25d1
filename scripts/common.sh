# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Where scripts/install-drivers puts each extra driver, as NAME/etc/OpenCL/vendors.
export DRIVERS=${XDG_CACHE_HOME:-$HOME/.cache}/cl-runtime-drivers

fail() {
    echo "error: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# Shows a command, then runs it as root.
as_root() {
    if [ "$(id -u)" = 0 ]; then
        echo "+ $*"
        "$@"
    elif has sudo; then
        echo "+ sudo $*"
        sudo "$@"
    else
        fail "sudo is missing; run this as root, then try again: $*"
    fi
}

# Installs those of the given Debian packages that are missing.
apt_install() {
    local package missing=()
    for package in "$@"; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Installs PoCL unless OpenCL has a device already.
ensure_driver() {
    has cargo || fail "Rust is missing; install it from https://rustup.rs"
    cargo build -p cl-tests --bin probe
    cargo run -q -p cl-tests --bin probe && return

    echo "No OpenCL driver was found, so this will install PoCL, which runs OpenCL on the CPU."
    if has apt-get; then
        apt_install pocl-opencl-icd ocl-icd-libopencl1
    elif has dnf; then
        as_root dnf install -y pocl ocl-icd
    elif has pacman; then
        as_root pacman -S --needed --noconfirm pocl ocl-icd
    elif has zypper; then
        as_root zypper --non-interactive install pocl libOpenCL1
    else
        fail "this system's package manager is not known. Install PoCL with conda, then try again:
    conda install -c conda-forge pocl
    export OPENCL_DYLIB_PATH=\$CONDA_PREFIX/lib/libOpenCL.so.1"
    fi
    cargo run -q -p cl-tests --bin probe ||
        fail "PoCL is installed, but OpenCL still has no device; check OCL_ICD_VENDORS and OPENCL_DYLIB_PATH"
}
