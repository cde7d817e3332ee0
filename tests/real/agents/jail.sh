#!/usr/bin/env bash
# usage: jail.sh AGENTS LOOPDB WORK
# Runs WORK/check.sh where an agent can reach nothing of this machine's: loopback is the only network, the environment
# is empty, and the root is new. All that it starts ends with it. It needs root, or user namespaces.
#
#   /usr, /agents, /rig    the system's programs, the npm folder AGENTS and this folder, read-only
#   /programs              loopdb, node and the agents
#   /kept                  WORK, the only folder that outlives the jail
set -euo pipefail

if [ "$1" != --unshared ]; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(--map-root-user)
    exec unshare "${as_root[@]}" --net --mount --pid --ipc --fork --kill-child bash "$0" --unshared "$@"
fi
agents=$(realpath "$2") loopdb=$(realpath "$3") work=$(realpath "$4")
rig=$(realpath "$(dirname "$0")")
PATH=$PATH:/usr/sbin:/sbin

# share SOURCE PLACE makes a file or folder appear in the new root.
share() {
    mkdir -p "$(dirname "$2")"
    if [ -d "$1" ]; then mkdir "$2"; else touch "$2"; fi
    mount --bind "$1" "$2"
}

share_read_only() {
    share "$@"
    mount -o remount,bind,ro "$2"
}

add_system() {
    share_read_only /usr usr
    [ ! -d /etc/alternatives ] || share_read_only /etc/alternatives etc/alternatives
    ln -s usr/bin usr/sbin usr/lib usr/lib64 .
    mkdir -p etc proc
    mkdir -m 1777 tmp
    mount -t proc proc proc
    echo 'root:x:0:0::/kept/home:/bin/bash' >etc/passwd
    echo 'root:x:0:' >etc/group
    echo '127.0.0.1 localhost' >etc/hosts
    echo 'hosts: files' >etc/nsswitch.conf
}

add_devices() {
    local device
    for device in null zero full random urandom tty; do share "/dev/$device" "dev/$device"; done
    mkdir dev/pts dev/shm
    mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
    ln -s pts/ptmx /proc/self/fd dev
    ln -s fd/0 dev/stdin
    ln -s fd/1 dev/stdout
    ln -s fd/2 dev/stderr
}

add_programs() {
    share_read_only "$agents" agents
    share_read_only "$rig" rig
    share_read_only "$loopdb" programs/loopdb
    share_read_only "$(node --print process.execPath)" programs/node
    ln -s "/agents/node_modules/@anthropic-ai/claude-code-linux-$(node --print process.arch)/claude" programs/claude
    ln -s "/agents/node_modules/opencode-linux-$(node --print process.arch)/bin/opencode" programs/opencode
    ln -s /agents/node_modules/.bin/{codex,gemini} programs
}

mkdir "$work.root"
mount -t tmpfs tmpfs "$work.root"
cd "$work.root"
add_system
add_devices
add_programs
share "$work" kept
ip link set lo up

# codex's own sandbox cannot start under a mere chroot.
mkdir outside
pivot_root . outside
cd /kept
hash -r
umount --lazy /outside
exec env -i PATH=/programs:/usr/bin HOME=/kept/home SHELL=/bin/bash LANG=C.UTF-8 bash -euo pipefail check.sh
