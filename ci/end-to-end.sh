#!/usr/bin/env bash
# Installs, joins, upgrades and removes REAL RKE2 from its public releases. It takes over the machine:
# run it as root on a spare one with systemd, Docker, 8 GB of memory and a route to the internet.
# The agent is a privileged container.
#   ci/end-to-end.sh --this-machine-is-spare STATIC_PROGRAM FIRST_CHANNEL NEXT_CHANNEL
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

if [ "${1:-}" != --this-machine-is-spare ] || [ $# != 4 ]; then
    die "read the top of this script first"
fi
need_root "installing RKE2"
[ ! -e /var/lib/rancher/rke2 ] || die "this machine has RKE2 already"
program=$(realpath "$2") first=$3 next=$4
on_agent() { docker exec -i rke2-agent rke2-install "$@"; }
trap '[ $? = 0 ] || { "$program" doctor; on_agent doctor; } || true' EXIT

"$program" --channel "$first" --method tar --start --wait-ready --prepare-host
"$program" --start --json | grep -q '"changed": false'

docker build -q -t rke2-agent - <<'IMAGE'
FROM debian:12
RUN apt-get update && apt-get install -y systemd-sysv dbus ca-certificates iptables kmod
CMD ["/sbin/init"]
IMAGE
docker run -d --name rke2-agent --hostname rke2-agent --privileged --cgroupns private --tmpfs /run \
    -v /var/lib/rancher -v /var/lib/kubelet -v /lib/modules:/lib/modules:ro -v "$program:/usr/bin/rke2-install:ro" rke2-agent
sleep 10
docker exec rke2-agent mount --make-rshared /
on_agent --channel "$first" --server "$(hostname -I | cut -d' ' -f1)" --token-file - --wait-ready \
    --set kubelet-arg+=fail-swap-on=false --set kube-proxy-arg+=conntrack-max-per-core=0 </var/lib/rancher/rke2/server/token

if on_agent upgrade --channel "$next"; then die "an agent was upgraded before its server"; fi
"$program" upgrade --channel "$next" --wait-ready
on_agent upgrade --channel "$next" --wait-ready
on_agent rollback --wait-ready
if "$program" rollback; then die "a server went back across a minor"; fi
"$program" doctor --skip-check host.memory

on_agent uninstall --yes
docker rm -fv rke2-agent
"$program" uninstall --yes --delete-datastore
if [ -e /var/lib/rancher/rke2 ] || pgrep -x 'rke2|kubelet|etcd'; then die "something of RKE2 is left"; fi
echo passed
