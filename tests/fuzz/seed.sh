#!/bin/sh
# Usage: seed.sh FUZZER FOLDER. Gives a fuzzer something sound to start from, using build/tuiprof and perf if they exist.
set -eu
fuzzer=$1 folder=$2 recording=tests/data/version-1.tuiprof
[ -d "$folder" ] && exit 0
mkdir -p "$folder"
case $fuzzer in
native)
    for recording in tests/data/*.tuiprof; do
        cp "$recording" "$folder"
        # The sections of its chunks: the header is 12 bytes, and each chunk's 20 with its stored size second.
        at=12
        while size=$(od -An -tu4 -j $((at + 4)) -N 4 "$recording" | tr -d ' ') && [ "${size:-0}" -gt 0 ]; do
            tail -c +$((at + 21)) "$recording" | head -c "$size" | zstd -qdc >>"$folder/${recording##*/}.sections"
            at=$((at + 20 + size))
        done
    done
    ;;
folded) build/tuiprof export --format folded -o "$folder/seed" $recording || true ;;
pprof) build/tuiprof export --format pprof -o - $recording | gzip -dc >"$folder/seed" || true ;;
perf_data)
    env -i /usr/bin/perf record -q -N -e cpu-clock:u --user-callchains -g -o "$folder/file" true || true
    env -i /usr/bin/perf record -q -N -e cpu-clock:u,page-faults:u --user-callchains -g -z -o - true >"$folder/pipe" || true
    ;;
jitdump)
    { printf 'DTiJ\1\0\0\0(' && head -c 31 /dev/zero && printf '\0\0\0\0:' && head -c 35 /dev/zero &&
        printf '\20' && head -c 15 /dev/zero && printf 'f\0'; } >"$folder/seed"
    ;;
go_table)
    for layout in 15:fb 16:fa 18:f0 20:f1; do
        cc -nostdlib -static-pie -s -Wl,-z,noseparate-code,-z,norelro -DGO=${layout%:*} -DMAGIC=0xffffff${layout#*:} \
            tests/programs/go_table.S -o "$folder/${layout%:*}"
    done
    ;;
demangle)
    printf _D4shop__T5WheelTlZQj4turnMxFlZ6nestedMFZv >"$folder/d"
    printf _ada_shop__workerTK__B_1__Oadd__2Xnb.1 >"$folder/ada"
    printf _ZN4java4lang4Math4acosEJdd >"$folder/java"
    printf __shop_MOD_grind >"$folder/fortran"
    ;;
dwarf)
    for build in 'gcc -gdwarf-5' 'gcc -gdwarf-2' 'clang -gdwarf-5' 'clang -gdwarf-4 -gdwarf64'; do
        echo 'namespace n { int g(int); static int h(int a) { return g(a) + 1; } int f(int a) { return h(h(a)); } }' |
            $build -O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro -xc++ - -o "$folder/${build##* }-${build%% *}" || true
    done
    ;;
elf_image)
    for hash in gnu sysv; do
        echo 'int g(void); int f(void) { return g() + 1; }' |
            cc -O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro,--hash-style=$hash -xc - -o "$folder/$hash"
        llvm-objcopy --strip-sections "$folder/$hash" || true
    done
    ;;
remarks)
    for compiler in gcc clang; do
        $compiler -O3 -g -fsave-optimization-record -c tests/programs/reasons.cpp -o "$folder/$compiler.o" || true
    done
    rm -f "$folder"/*.o && gzip -d "$folder"/*.gz
    ;;
zlib_stream)
    python3 -c 'import random, sys, zlib
words = [random.randbytes(9) for _ in range(2000)]
text = b"".join(random.choices(words, k=9000))
packer = zlib.compressobj()
for at in range(0, len(text), 9000):
    sys.stdout.buffer.write(packer.compress(text[at:at + 9000]) + packer.flush(zlib.Z_SYNC_FLUSH))
sys.stdout.buffer.write(packer.flush())' >"$folder/seed"
    ;;
heap_records) { printf '\1\0\1\0\0\3\0\2\100\140' && head -c 384 /dev/zero && printf '\4\0\3\2\0'; } >"$folder/seed" ;;
unwinder) head -c 400 /dev/urandom >"$folder/seed" ;;
perf_map) printf '0x7f00 1f first one\n7f80 20 second\n' >"$folder/seed" ;;
input) printf 'q\033[B\033[<0;12;5M\033[<64;1;1m\033[M !!\033[1;5A' >"$folder/seed" ;;
kallsyms) printf 'ffffffff81000000 T _text\nffffffffc0100000 t play\t[snd]\n' >"$folder/seed" ;;
names)
    echo 'std::map<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >, void (*)(int)>::operator<<[abi:cxx11]' >"$folder/c++"
    echo '<core::iter::Map<I, main::{closure#0}> as core::Iterator>::fold::<fn(u8) -> [u8; 4]>' >"$folder/rust"
    ;;
esac
