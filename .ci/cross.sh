# What .ci/arm, .ci/windows and .ci/macos share: tools that build for another machine on x86-64
# Debian. Needs micromamba and Python. Downloads and builds stay in $BAITPREY_CROSS for the next run.
set -euo pipefail
cd "$(dirname "$0")/.."
cross=${BAITPREY_CROSS:-${XDG_CACHE_HOME:-$HOME/.cache}/baitprey-cross}
# conda-forge has this version's standard library for every target.
rust_version=1.94.0
python_version=3.11
pytest_options=(-q -p no:cacheprovider --hypothesis-profile emulated)
# A test that takes the vector_level fixture has the instruction set in its name.
properties=(tests/scores -k "hypothesis or properties or reference or neon or baseline")

step() { printf '\n== %s (%d s)\n' "$1" "$SECONDS"; }

from_debian() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local apt=(apt-get -qq -o DPkg::Lock::Timeout=600)
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

# from_conda FOLDER PACKAGES: a folder is made again if it was cut short or its packages changed.
from_conda() {
    local folder=$cross/$1
    shift
    [ "$(cat "$folder/.packages" 2>/dev/null)" = "$*" ] && return
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
    echo "$*" >"$folder/.packages"
}

install_tools() {
    from_conda rust "rust=$rust_version" \
        rust-std-{aarch64-unknown-linux-gnu,x86_64-pc-windows-msvc,{aarch64,x86_64}-apple-darwin}
    [ -d "$cross/tools" ] || python3 -m venv "$cross/tools"
    "$cross/tools/bin/pip" install --quiet uv maturin cargo-zigbuild ziglang wheel
    export PATH=$cross/tools/bin:$cross/rust/bin:$PATH CARGO_TARGET_DIR=$cross/target
    # The same Python from any clone, or PyO3 would be compiled again.
    export PYO3_PYTHON=$cross/tools/bin/python
}

# build_wheel TARGET MATURIN_OPTIONS sets $wheel.
build_wheel() {
    local folder=$cross/wheels/$1
    rm -rf "$folder"
    maturin build --quiet --release --locked --out "$folder" --target "$@"
    wheel=$(echo "$folder"/*.whl)
}

# install_libraries TARGET FOLDER: all that the tests import, chosen without running the emulator.
install_libraries() {
    uv pip install --quiet --python-platform "$1" --python-version "$python_version" \
        --only-binary :all: --compile-bytecode --requirements pyproject.toml --extra test --target "${@:2}"
}
