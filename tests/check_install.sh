#!/usr/bin/env bash
# Builds a clone of the last commit, and runs tracer outside it in each form that it ships in.
set -euo pipefail
cd "$(dirname "$0")/.."
source examples/setup.sh
install_build_packages
install_packages git dpkg-dev file man-db zsh fish shellcheck zstd python3
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp examples/moe_model.json.gz "$work/trace.json.gz"
gzip -dc examples/moe_model.json.gz | zstd -q >"$work/trace.json.zst"
python3 -B tests/e2e/write_samples.py "$work/samples"
cp "$work/samples/nsys" "$work/trace.sqlite"

fail() {
    echo "check_install: $*" >&2
    exit 1
}

ranks_first() {
    local row=$1
    shift
    "$@" >ranking.txt 2>warnings.txt || fail "$(cat warnings.txt)"
    grep -q "$row" ranking.txt || fail "$* ranks wrongly"
}

# The words are the command that starts tracer.
does_the_job() {
    ranks_first '49.66% .* aiter::fused_moe_' "$@" analyze trace.json.gz
    ranks_first '49.66% .* aiter::fused_moe_' "$@" analyze trace.json.zst
    ranks_first '64.29% .* aten::mm' "$@" analyze trace.sqlite # 9 of its 14 microseconds
    "$@" --version | grep -q libxlsxwriter || fail "$* has no workbooks"
    echo "ok: $*"
}

has_its_files() {
    local prefix=$1 share=$1/share offered command file
    MANWIDTH=80 man --warnings -M "$share/man" tracer >manual.txt 2>manual.log
    grep -q -- --fail-over manual.txt || fail "the man page lacks an option"
    ! grep -i 'troff\|warning' manual.log || fail "the man page has faults"
    for command in host memory query; do
        grep -q "tracer $command " manual.txt || fail "the man page lacks $command"
        for file in tracer/tracer.schema.json bash-completion/completions/tracer \
            fish/vendor_completions.d/tracer.fish "zsh/$2/_tracer"; do
            grep -qw $command "$share/$file" || fail "$file lacks $command"
        done
    done
    "$prefix/bin/tracer" aie "$share/doc/tracer/examples/aie/trace.txt" >/dev/null
    shellcheck "$share/bash-completion/completions/tracer"
    offered=$(bash -c 'source "$0"; COMP_WORDS=(tracer diff --fail); COMP_CWORD=2; _tracer
        echo "${COMPREPLY[@]}"' "$share/bash-completion/completions/tracer")
    [[ $offered == --fail-over ]] || fail "bash offers '$offered'"
    offered=$(fish -c "source $share/fish/vendor_completions.d/tracer.fish
        complete -C 'tracer diff --fail'")
    [[ $offered == --fail-over* ]] || fail "fish offers '$offered'"
    zsh -f "$checkout/tests/complete.zsh" "$share/zsh/$2" 'tracer diff --fail' |
        grep -q -- --fail-over || fail "zsh offers nothing"
}

# A root folder with only the C library. Where that is not allowed, the loader's answer must do.
runs_without_libraries() {
    local library
    mkdir -p bare/proc
    cp -r "$1" bare/tracer
    cp trace.* bare
    for library in $(ldd "$1/bin/tracer" | grep -o '/[^ ]*' | grep -v "^$1"); do
        [[ $library =~ /(ld-linux|libc\.|libm\.|libdl\.|libpthread\.) ]] ||
            fail "the tarball loads $library"
        cp --parents -L "$library" bare
    done
    local enter=(chroot bare)
    ((EUID == 0)) || enter=(unshare -r "$(PATH=$PATH:/usr/sbin command -v chroot)" bare)
    # Without /proc, the loader must be told where the executable lies.
    if LD_ORIGIN_PATH=/tracer/bin "${enter[@]}" "$(cd bare && find . -name 'ld-linux*' | head -1)" \
        --version >/dev/null 2>&1; then
        does_the_job env LD_ORIGIN_PATH=/tracer/bin "${enter[@]}" /tracer/bin/tracer
    fi
}

if ! git rev-parse HEAD >/dev/null 2>&1; then
    git init -q "$work/origin"
    git -C "$work/origin" --work-tree "$checkout" add .
    git -C "$work/origin" -c user.name=test -c user.email=test@localhost commit -qm snapshot
    git clone -q "file://$work/origin" "$work/clone"
else
    git clone -q "file://$checkout" "$work/clone"
fi
cd "$work/clone"
build build -DTRACER_WERROR=ON
cmake --install build --prefix "$work/installed" >/dev/null
(cd build && cpack -B "$work/packages" >cpack.log) || fail "$(cat build/cpack.log)"
cd "$work"
does_the_job clone/build/tracer
rm -rf clone

does_the_job installed/bin/tracer
has_its_files "$work/installed" site-functions

dpkg-deb --extract packages/tracer_*.deb deb
for library in libisal libzstd libsqlite3; do
    dpkg-deb --field packages/tracer_*.deb Depends | grep -q $library || fail "the .deb lacks $library"
done
does_the_job deb/usr/bin/tracer
has_its_files "$work/deb/usr" vendor-completions

mkdir moved
tar -xf packages/tracer-*.tar.gz -C moved --strip-components 1
does_the_job moved/bin/tracer
runs_without_libraries "$work/moved"
