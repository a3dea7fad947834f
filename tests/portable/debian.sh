#!/bin/sh
# debian.sh SUITE ROOT COMMAND...: runs the command in a minimal Debian that is kept in ROOT, on a copy of the project.
set -eu
suite=$1 root=$2
shift 2
if [ ! -e "$root/ready" ]; then
    rm -rf "$root"
    mkdir -p "$root"
    debootstrap --variant=minbase --include=make "$suite" "$root" >/dev/null
    apt-config dump Acquire::http >"$root/etc/apt/apt.conf.d/host"
    touch "$root/ready"
fi
cp /etc/hosts /etc/resolv.conf "$root/etc/"
rm -rf "$root/project" "$root/build"
mkdir "$root/project"
tar -c Makefile man src tests themes | tar -x -C "$root/project"
# pivot_root rather than chroot, in which the tests could not make namespaces.
exec unshare -m sh -ec '
    mount --bind "$0" "$0"
    cd "$0"
    mount -t proc proc proc
    mount --rbind /dev dev
    mount --rbind /sys sys
    pivot_root . mnt
    cd /project
    umount -l /mnt
    exec env -i PATH=/usr/sbin:/usr/bin HOME=/root "$@"' "$root" "$@"
