#!/bin/sh
# guest.sh SYSTEM BUILD SCRIPT: cross-builds tuiprof in BUILD, and runs SCRIPT as root in an emulated aarch64 machine,
# which has Debian's kernel, a cycle counter and Yama. Debian's arm64 packages are unpacked in SYSTEM, not installed.
set -eu
system=$1 build=$2 script=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ ! -d "$system" ]; then
    mkdir -p "$work/lists/partial" "$(dirname "$system")"
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u >"$work/sources.list"
    apt="apt-get -qq -o Dir::State=$work -o Dir::State::status=/dev/null -o Dir::Cache=$work
        -o Dir::Etc::SourceList=$work/sources.list -o Dir::Etc::SourceParts=/dev/null
        -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=$(id -un)"
    $apt update
    names=$($apt -s --no-install-recommends install linux-image-cloud-arm64 busybox-static libc-bin $LIBRARY_PACKAGES |
        awk '$1 == "Inst" && $2 ~ /^(lib|zlib|linux-(image|libc)|busybox)/ { print $2 }')
    (cd "$work" && $apt download $names)
    for package in "$work"/*.deb; do dpkg -x "$package" "$work/tree"; done
    find "$work/tree" -lname '/*' | while read -r link; do ln -sfnr "$work/tree$(readlink "$link")" "$link"; done
    rm -rf "$work/tree/lib/modules" "$work/tree/usr/share"
    mv -T "$work/tree" "$system"
fi

compiler="aarch64-linux-gnu-gcc --sysroot=$system"
PKG_CONFIG_SYSROOT_DIR=$system PKG_CONFIG_LIBDIR=$system/usr/lib/aarch64-linux-gnu/pkgconfig \
    make --no-print-directory all BUILD="$build" CC="$compiler" CFLAGS=-O2 >/dev/null

root=$work/root
for folder in bin dev etc proc sys tmp; do mkdir -p "$root/$folder"; done
(cd "$system" && cp -a --parents bin/busybox lib/ld-* lib/*-gnu/*.so* usr/lib/*-gnu/*.so* usr/lib/locale "$root")
cp "$build/tuiprof" "$root/bin/"
for program in live_target live_calls live_deep heap_target; do
    $compiler -O2 -g -pthread "tests/programs/$program.c" -o "$root/bin/$program"
done
cp "$script" "$root/script"
printf 'root:x:0:0::/tmp:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n' >"$root/etc/passwd"
cat >"$root/init" <<'END'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t cgroup2 all /sys/fs/cgroup; mount -t devtmpfs dev /dev
chmod -R a+rX /bin /etc /lib /usr; chmod 755 /; chmod 777 /tmp; cd /tmp
sysctl -qw kernel.perf_cpu_time_max_percent=0 # or the kernel throttles sampling, since emulated interrupts are slow
stty -opost
PATH=/bin HOME=/tmp sh /script </dev/null 2>&1 && echo 'The guest is content.'
stty opost # which waits for the console to drain
poweroff -f
END
chmod +x "$root/init"
(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initrd"

timeout --foreground 600 qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on -smp 2 -m 1500 -nic none -display none \
    -serial stdio -no-reboot -kernel "$system"/boot/vmlinuz-* -initrd "$work/initrd" \
    -append 'console=ttyAMA0 loglevel=0 panic=-1' </dev/null | tee "$work/log"
grep -q 'The guest is content' "$work/log"
