#!/usr/bin/env bash
# The acceptance test for real machines. It takes spare hosts through a cluster's whole life.
#
#   ci/end-to-end.sh [OPTION...] FIRST LAST SERVER SERVER SERVER AGENT
#   ci/end-to-end.sh v1.34.9+rke2r1 v1.35.7+rke2r1 s1 s2 s3 ops@w1
#
# FIRST and LAST are releases of RKE2, one minor version apart. They give two upgrades, because the
# cluster goes from FIRST to the newest patch of FIRST's minor, and from there to LAST. RKE2's
# channel server names that patch, so FIRST must be older than it.
#
# Each host is a name for ssh, with a login as root or with sudo that asks for no password. A host
# that has RKE2 is refused. This machine needs bash, ssh and rke2-install, and no root.
#
#   --windows HOST         Adds a Windows agent
#   --patch RELEASE        The patch between the two, in place of the channel's
#   --program PATH         The rke2-install to test [default: the one on the PATH]
#   --ssh-config FILE      As ssh -F
#   --key 'KEY: VALUE'     A line for the cluster file, such as 'source: {url: URL}' for a mirror,
#                          or 'prepare-host: true' for hosts with a firewall. Paths must be
#                          absolute. May be repeated
#   --config 'KEY: VALUE'  A line for RKE2's config, such as 'node-ip: eth1'. May be repeated
#   --image IMAGE          A BusyBox for the workload [default: docker.io/library/busybox:1.37]
#   --windows-image IMAGE  One with curl.exe, for the host's release of Windows. Server 2019 needs
#                          ltsc2019 [default: mcr.microsoft.com/windows/nanoserver:ltsc2022]
#   --timeout SECONDS      The limit of each wait [default: 600]
#   --output DIR           A new folder for the cluster's files and the report
#
# Exit codes: 0 all steps passed, 1 a step failed, 2 a bad argument, 3 a host is in use,
# 4 a host or the channel server could not be asked. After 2, 3 and 4 no host has changed.

# The text in single quotes is for the hosts' shells to expand.
# shellcheck disable=SC2016
set -euo pipefail
export LC_ALL=C

readonly NAMESPACE=end-to-end
readonly DATA_DIR=/var/lib/rancher/rke2
readonly RELEASE='^v1\.([0-9]+)\.([0-9]+)\+rke2r([0-9]+)$'
readonly NEWLINE=$'\n'

# ---- The arguments

# refuse CODE CAUSE FIX
refuse() {
    printf 'error: %s\nfix: %s\n' "$2" "$3" >&2
    exit "$1"
}

usage() { refuse 2 "$1" "${2:-See $0 --help.}"; }

# require_a_line OPTION LINE KEY...: the keys are those that the test depends on.
require_a_line() {
    local form='^[a-z][a-z0-9+-]*: ' key
    # The line is not shown, as it may hold a password.
    [[ $2 =~ $form && $2 != *$NEWLINE* ]] ||
        usage "$1 takes one line of YAML" "Write it as $1 'KEY: VALUE'."
    for key in "${@:3}"; do
        [ "${2%%:*}" != "$key" ] || usage "the test does not let $1 set $key" "Leave it out, and see $0 --help."
    done
}

read_the_option() {
    case $1 in
    --windows) windows=$2 ;;
    --patch) patch=$2 ;;
    --program) program=$2 ;;
    --ssh-config) ssh_config=$2 ;;
    --image) image=$2 ;;
    --windows-image) windows_image=$2 ;;
    --timeout) timeout=$2 ;;
    --output) output=$2 ;;
    --key)
        require_a_line "$1" "$2" format name version ssh config servers agents token
        extra_keys+=$2$NEWLINE
        ;;
    --config)
        require_a_line "$1" "$2" cni data-dir node-name with-node-id
        extra_config+="  $2$NEWLINE"
        ;;
    *) usage "there is no option $1" ;;
    esac
}

read_the_arguments() {
    windows='' patch='' ssh_config='' timeout='' extra_keys='' extra_config=''
    program=rke2-install output=end-to-end-$(date +%Y%m%d-%H%M%S)
    image=docker.io/library/busybox:1.37 windows_image=mcr.microsoft.com/windows/nanoserver:ltsc2022
    local words=()
    while [ $# != 0 ]; do
        case $1 in
        -h | --help)
            sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
            exit
            ;;
        --*=*) read_the_option "${1%%=*}" "${1#*=}" ;;
        -*)
            [ -n "${2:-}" ] || usage "$1 is no option, or lacks its value"
            read_the_option "$1" "$2"
            shift
            ;;
        *) words+=("$1") ;;
        esac
        shift
    done
    [ ${#words[@]} = 6 ] ||
        usage "it takes two releases and four hosts, and got ${#words[@]} arguments" \
            "Run it as $0 FIRST LAST SERVER SERVER SERVER AGENT, or see --help."
    first=${words[0]} last=${words[1]} servers=("${words[@]:2:3}") agent=${words[5]}
}

absolute() { [[ $1 = /* ]] && echo "$1" || echo "$PWD/$1"; }

check_the_arguments() {
    local host name='^[A-Za-z0-9_][A-Za-z0-9_.@:-]*$' reference='^[A-Za-z0-9][A-Za-z0-9_./@:-]*$'
    for host in "${servers[@]}" "$agent" ${windows:+"$windows"}; do
        [[ $host =~ $name ]] || usage "$(printf %q "$host") is no name for ssh" "Give NAME or USER@NAME."
    done
    [[ $image =~ $reference && $windows_image =~ $reference ]] ||
        usage "an image's name is not valid" "Give one such as registry.example.com/busybox:1.37."
    [[ ${timeout:-600} =~ ^[1-9][0-9]{0,5}$ ]] || usage "--timeout takes seconds" "Give a number such as 600."
    command -v ssh >/dev/null || usage "there is no ssh on the PATH" "Install OpenSSH's client."
    "$program" -V >/dev/null 2>&1 || usage "cannot run $program" "Put rke2-install on the PATH, or name it with --program."
    if [ -n "$ssh_config" ]; then
        [ -r "$ssh_config" ] || usage "cannot read $ssh_config" "Give --ssh-config a file, as you would give to ssh -F."
        ssh_config=$(absolute "$ssh_config")
    fi
    [ ! -e "$output" ] || usage "$output exists" "Give --output a folder that does not exist yet."
    output=$(absolute "$output")
}

# Sets `minor`, and `rank`, which is higher for a later release of that minor.
read_the_release() {
    [[ $1 =~ $RELEASE ]] ||
        usage "$1 is no release" "Give one such as v1.34.9+rke2r1. \`rke2-install versions\` lists the newest."
    minor=$((10#${BASH_REMATCH[1]})) rank=$((10#${BASH_REMATCH[2]} * 1000 + 10#${BASH_REMATCH[3]}))
}

# The empty root keeps an RKE2 on this machine out of the answer.
newest_patch_of() {
    local empty status=0
    empty=$(mktemp -d)
    "$program" versions --root "$empty" --to "$1" | awk -v channel="$1" '$1 == channel { print $2 }' || status=$?
    rm -rf "$empty"
    return $status
}

choose_the_patch() {
    local minor rank first_minor first_rank
    read_the_release "$first"
    first_minor=$minor first_rank=$rank
    read_the_release "$last"
    [ "$minor" = $((first_minor + 1)) ] ||
        usage "$last is not one minor version after $first" "Give a release of v1.$((first_minor + 1)) as the second."
    if [ -z "$patch" ] && ! { patch=$(newest_patch_of "v1.$first_minor") && [ -n "$patch" ]; }; then
        refuse 4 "the channel server does not name the newest patch of v1.$first_minor" "Name a patch with --patch."
    fi
    read_the_release "$patch"
    if [ "$minor" != "$first_minor" ] || [ "$rank" -le "$first_rank" ]; then
        usage "$patch is no later patch of $first" "Begin with an earlier release of v1.$first_minor, or give another --patch."
    fi
}

# ---- The hosts

# reach HOST COMMAND: stdin goes to the command. What a login script prints is left out.
reach() {
    ssh ${ssh_config:+-F "$ssh_config"} -T -o BatchMode=yes -o ConnectTimeout=10 -o RemoteCommand=none \
        -o ServerAliveInterval=5 -o ServerAliveCountMax=4 -- "$1" "$2" | tr -d '\r' | sed '1,/^-- answer --$/d'
}

# on HOST SCRIPT: as root. The script travels on stdin, so no secret in it is on a command line.
on() {
    printf '%s\n' '{' 'set -e; echo; echo "-- answer --"' "PATH=$DATA_DIR/bin:\$PATH:/usr/sbin:/sbin" "$2" '} </dev/null' |
        reach "$1" "sh -c 'if [ \$(id -u) = 0 ]; then exec sh -s; else exec sudo -n sh -s; fi'"
}

# on_windows HOST SCRIPT: PowerShell goes on after an error in a line of stdin, so it gets only one.
on_windows() {
    echo "\$ErrorActionPreference = 'Stop'; ''; '-- answer --'; try { ${2//$NEWLINE/ } } catch { [Console]::Error.WriteLine(\$_); exit 1 }" |
        reach "$1" 'powershell -NoProfile -NonInteractive -Command -'
}

# Each of these prints the host's name, a line for each trace of RKE2, and "inspected".
readonly INSPECT_LINUX='
    uname -n
    for path in /var/lib/rancher/rke2 /etc/rancher/rke2 /etc/rancher/node /var/lib/kubelet /run/k3s \
        /var/lib/cni /var/log/pods /var/log/containers /var/log/calico /opt/cni/bin/calico /etc/cni/net.d/*calico* \
        /usr/bin/rke2 /usr/local/bin/rke2 /usr/local/bin/rke2-*.sh /usr/share/rke2 /usr/local/share/rke2 /opt/rke2 \
        /etc/systemd/system/rke2-*.service /etc/systemd/system/*.wants/rke2-*.service \
        /usr/lib/systemd/system/rke2-* /usr/local/lib/systemd/system/rke2-* /etc/yum.repos.d/rancher-rke2*; do
        if [ -d "$path" ]; then
            if ls -A "$path" | grep -qvx lost+found; then echo "$path"; fi
        elif [ -e "$path" ] || [ -L "$path" ]; then
            echo "$path"
        fi
    done
    cat /proc/[0-9]*/comm 2>/dev/null | grep -xE "rke2|kubelet|etcd|kube-(apiserver|proxy|scheduler|controller)|calico-node" |
        sort -u | sed "s/^/the process /"
    if grep -qs kubepods /proc/[0-9]*/cgroup; then echo "the processes of pods"; fi
    if grep -qE " (/var/lib/kubelet/p|/run/k3s/|/run/netns/cni-)" /proc/mounts; then echo "the mounts of pods"; fi
    ls /sys/class/net | grep -E "^cali|calico" | sed "s/^/the interface /"
    rules=
    if command -v iptables-save >/dev/null; then rules=$(iptables-save); fi
    if echo "$rules" | grep -qE "^:(KUBE-|cali-)"; then echo "chains of iptables"; fi
    echo inspected'
readonly INSPECT_WINDOWS="
    [Net.Dns]::GetHostName();
    if (-not ([Security.Principal.WindowsPrincipal][Security.Principal.WindowsIdentity]::GetCurrent()).IsInRole(
        [Security.Principal.WindowsBuiltInRole]::Administrator)) { throw 'the login is not an Administrator' };
    'C:/var/lib/rancher/rke2', 'C:/etc/rancher/rke2', 'C:/etc/rancher/node', 'C:/var/lib/kubelet', 'C:/usr/local/bin/rke2.exe' |
        Where-Object { (Test-Path \$_) -and (Get-ChildItem \$_) };
    Get-Service | Where-Object Name -in rke2, rancher-wins | ForEach-Object { 'the service ' + \$_.Name };
    Get-Process | Where-Object Name -in rke2, kubelet, kube-proxy, calico-node, containerd-shim-runhcs-v1 |
        ForEach-Object { 'the process ' + \$_.Name };
    Get-NetFirewallRule | Where-Object { \$_.DisplayName -eq 'OverlayTraffic4789UDP' -or \$_.Name -like 'rke2*' } |
        ForEach-Object { 'the firewall rule ' + \$_.DisplayName };
    if ((Get-Service hns -ErrorAction Ignore) -and (Get-Command Get-HnsNetwork -ErrorAction Ignore)) {
        Get-HnsNetwork | Where-Object Name -in Calico, External | ForEach-Object { 'the network ' + \$_.Name } };
    'inspected'"

# inspect HOST: sets `node` and `traces`. It fails unless the whole answer has come.
inspect() {
    local answer
    if [ "$1" = "$windows" ]; then
        answer=$(on_windows "$1" "$INSPECT_WINDOWS") || return
    else
        answer=$(on "$1" "$INSPECT_LINUX") || return
    fi
    [[ $answer = *"${NEWLINE}inspected" ]] || return
    node=$(sed -n 1p <<<"$answer" | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9._-')
    traces=$(sed '1d;$d' <<<"$answer" | tr -cd '[:print:]\n' | paste -sd, - | sed 's/,/, /g')
}

# Sets `nodes`, which has a line "HOST NODE" for each host.
require_spare_hosts() {
    local host node traces
    nodes=''
    for host in $(hosts); do
        inspect "$host" || refuse 4 "cannot inspect $host, so it may be in use" \
            "Make \`ssh $host\` work without a prompt, as root or with sudo, and on Windows as an Administrator."
        [ -z "$traces" ] || refuse 3 "$host has RKE2 or another Kubernetes: $traces" \
            "Name a spare host. This test ends with an uninstall that deletes all data of RKE2."
        [[ $nodes != *" $node$NEWLINE"* ]] || usage "two of the hosts are named $node" \
            "Give four different machines, each with a host name of its own."
        nodes+="$host $node$NEWLINE"
    done
}

linux_hosts() { printf '%s\n' "${servers[@]}" "$agent"; }

hosts() { printf '%s\n' "${servers[@]}" "$agent" ${windows:+"$windows"}; }

node_of() { awk -v host="$1" '$1 == host { print $2 }' <<<"$nodes"; }

# ---- The cluster, as the tool is told it

quoted() { echo "'${1//\'/\'\'}'"; }

describe_the_cluster() {
    local host setting=${max_pods:+"kubelet-arg+: [max-pods=$max_pods]"}
    printf '%s\n' 'format: 1' "name: end-to-end-$run_id" "version: $version"
    [ -z "$ssh_config" ] || echo "ssh: {config: $(quoted "$ssh_config")}"
    printf %s "$extra_keys" "config:$NEWLINE  cni: calico$NEWLINE" "$extra_config"
    printf '%s\n' 'servers:' "  config: {$setting}" '  hosts:'
    [ -z "$removed" ] || echo "    - {host: '$removed', state: absent}"
    for host in "${servers[@]}"; do echo "    - '$host'"; done
    printf '%s\n' 'agents:' "  linux: {config: {$setting}, hosts: ['$agent']}"
    [ -z "$windows" ] || echo "  windows: {os: windows, config: {$setting}, hosts: ['$windows']}"
}

cluster() {
    echo "+ rke2-install cluster $*" >&2
    "$program" cluster "$@" -f "$output/cluster.yaml" --yes ${timeout:+--timeout "${timeout}s"} </dev/null
}

# ---- The cluster, as it is. Nothing here asks rke2-install.

fail() {
    echo "error: $*" >&2
    exit 1
}

# expect WHAT WANTED COMMAND...: waits until the command succeeds and prints just that.
expect() {
    local end=$((SECONDS + ${timeout:-600})) seen
    until seen=$("${@:3}" 2>"$output/stderr") && [ "$seen" = "$2" ]; do
        if [ $SECONDS -ge $end ]; then
            cat "$output/stderr" >&2
            fail "$1: expected [${2//$NEWLINE/; }], but found [${seen//$NEWLINE/; }]"
        fi
        sleep 1
    done
    echo "seen: $1: ${seen//$NEWLINE/; }"
}

readonly KUBECTL="timeout 60 kubectl --namespace $NAMESPACE"
readonly AS_ADMIN="$KUBECTL --kubeconfig /etc/rancher/rke2/rke2.yaml"

# kubectl_on SERVER ARGUMENTS: with RKE2's kubectl, and that server's own API and etcd.
kubectl_on() { on "$1" "$AS_ADMIN $2"; }

kubectl() { kubectl_on "${servers[0]}" "$1"; }

# create YAML: or changes what exists. Without the ---, an older kubectl takes a leading { for JSON.
create() { kubectl "apply --server-side --force-conflicts --validate=false -f - <<'YAML'$NEWLINE---$NEWLINE$1${NEWLINE}YAML"; }

# list 'KIND [OPTION...]' JSONPATH: a sorted line for each object.
list() { kubectl "get $1 -o jsonpath='{range .items[*]}$2{\"\\n\"}{end}'" | sort; }

# each_node TEXT: what `list` prints if every Node has this after its name.
each_node() {
    local host
    for host in $(hosts); do echo "$(node_of "$host") $1"; done | sort
}

readonly IS_READY='{.status.conditions[?(@.type=="Ready")].status}'

# The kubelet for Windows is Kubernetes' own build, whose version may lack RKE2's ending.
node_states() {
    list nodes "{.metadata.name} $IS_READY{.spec.unschedulable} {.status.nodeInfo.kubeletVersion} {.status.nodeInfo.operatingSystem}" |
        awk -v whole="$version" -v bare="${version%+*}" '{ print $1, $2, ($4 == "windows" && $3 == bare ? whole : $3) }'
}

api_version() { kubectl_on "$1" 'get --raw /version' | sed -n 's/.*"gitVersion": *"\(v[0-9.]*\).*/\1/p'; }

# A host has no etcdctl, so kubectl serves as the client of HTTP. etcd lists its members on the port
# for peers, which offers HTTP/2 and cannot speak it. /health makes a read that needs the quorum.
ask_etcd() {
    on "$1" "cd $DATA_DIR/server/tls/etcd; export DISABLE_HTTP2=1
        $KUBECTL --kubeconfig /dev/null --server http://127.0.0.1:2381 get --raw /health | grep -q '\"health\":\"true\"'
        $KUBECTL --kubeconfig /dev/null --server https://127.0.0.1:2380 --certificate-authority peer-ca.crt \
            --client-certificate peer-server-client.crt --client-key peer-server-client.key get --raw /members"
}

# voters SERVER: the Nodes of the members, if its etcd is healthy. A learner shows as one more line.
voters() {
    ask_etcd "$1" | tr '{' '\n' | sed -n -e '/"isLearner":true/p' -e 's/.*"name":"\(.*\)-[0-9a-f]*".*/\1/p' | sort
}

# Servers that each run an etcd of their own could still have lists that look alike.
expect_one_etcd() {
    local server members
    members=$(for server in "${servers[@]}"; do node_of "$server"; done | sort)
    for server in "${servers[@]}"; do
        expect "the members of a healthy etcd on $server" "$members" voters "$server"
    done
    create "{apiVersion: v1, kind: ConfigMap, metadata: {name: last-step}, data: {step: $step}}"
    for server in "${servers[@]}"; do
        expect "a new write, as $server reads it" "$step" kubectl_on "$server" 'get configmap last-step -o jsonpath={.data.step}'
    done
}

expect_a_sound_cluster() {
    local server
    expect "each Node's readiness and release" "$(each_node "True $version")" node_states
    for server in "${servers[@]}"; do
        expect "the API server on $server" "${version%+*}" api_version "$server"
    done
    [ -z "$max_pods" ] ||
        expect "each kubelet's max-pods" "$(each_node "$max_pods")" list nodes '{.metadata.name} {.status.capacity.pods}'
    create "{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE}}"
    expect_one_etcd
}

expect_nothing_on() {
    local host node traces
    for host in "$@"; do
        # Removing the network of Windows cuts its connections for a while.
        expect "what $host has of RKE2" nothing traces_on "$host"
    done
}

traces_on() { inspect "$1" && echo "${traces:-nothing}"; }

# ---- The workload

# These let the pods run under `profile: cis` too.
readonly UNPRIVILEGED='securityContext: {runAsNonRoot: true, runAsUser: 65534, allowPrivilegeEscalation: false,
            capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}'

# A web server, whose one page is a Secret. RKE2 encrypts those, so a restore must bring its key back.
web_server() {
    cat <<YAML
{apiVersion: v1, kind: Secret, metadata: {name: page}, stringData: {page-$run_id: data-$run_id}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 8080}]}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      terminationGracePeriodSeconds: 1
      volumes: [{name: page, secret: {secretName: page}}]
      containers:
        - name: web
          image: $image
          command: [httpd, -f, -p, "8080", -h, /www]
          volumeMounts: [{name: page, mountPath: /www}]
          readinessProbe: {httpGet: {port: 8080, path: /page-$run_id}, periodSeconds: 2}
          $UNPRIVILEGED
YAML
}

# clients OS IMAGE COMMAND PROBE SECURITY: a pod on each Node, made anew in each step. It is Ready
# only once it has fetched the page, which takes the DNS, the Service and the pod network.
clients() {
    cat <<YAML
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: client-$1}
spec:
  selector: {matchLabels: {app: client-$1}}
  updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}
  template:
    metadata: {labels: {app: client-$1, step: $step}}
    spec:
      nodeSelector: {kubernetes.io/os: $1}
      tolerations: [{operator: Exists}]
      terminationGracePeriodSeconds: 1
      containers:
        - name: client
          image: $2
          command: $3
          startupProbe: {exec: {command: $4}, periodSeconds: 2, timeoutSeconds: 10, failureThreshold: 1000}
          $5
YAML
}

page_on() { kubectl_on "$1" "get secret page -o go-template='{{range .data}}{{base64decode .}}{{end}}'"; }

expect_the_workload_to_serve() {
    local server url=http://web:8080/page-$run_id
    for server in "${servers[@]}"; do
        expect "the workload's data on $server" "data-$run_id" page_on "$server"
    done
    create "$(clients linux "$image" '[sleep, "999999"]' "[sh, -c, 'wget -T 5 -qO- $url | grep -qx data-$run_id']" "$UNPRIVILEGED")"
    [ -z "$windows" ] ||
        create "$(clients windows "$windows_image" '[ping, -t, localhost]' "[curl.exe, -fsm5, '$url']" '')"
    expect "the web servers that are available" 2 kubectl 'get deployment web -o jsonpath={.status.availableReplicas}'
    expect "a new pod on each Node has fetched the page" "$(each_node True)" list "pods -l step=$step" "{.spec.nodeName} $IS_READY"
}

expect_all_to_be_well() {
    expect_a_sound_cluster
    expect_the_workload_to_serve
}

# ---- The steps. Each finds the cluster file written, and ends at its first error.

# A release that is not there is found now, and not in an hour.
step_plan() {
    for version in "$last" "$patch" "$first"; do
        describe_the_cluster >"$output/cluster.yaml"
        cluster apply --new --dry-run
    done
    # shellcheck disable=SC2046
    expect_nothing_on $(hosts)
}

step_create() {
    # Windows may need a reboot for its Containers feature.
    cluster apply --new ${windows:+--reboot}
    expect_a_sound_cluster
}

step_workload() {
    create "$(web_server)"
    expect_the_workload_to_serve
}

service_starts() {
    local host
    for host in $(linux_hosts); do
        on "$host" 'systemctl show -p InvocationID rke2-server rke2-agent' || return
    done
}

verdict_of_status() { cluster status --check >&2 && echo well; }

step_rerun() {
    local before result
    before=$(service_starts)
    result=$(cluster apply --json)
    grep -q '"changed": *false' <<<"$result" || fail "the result has no \"changed\": false"
    ! grep -q '"changed": *true' <<<"$result" || fail "a second apply has changed something: $result"
    [ "$(service_starts)" = "$before" ] || fail "a second apply has restarted RKE2"
    cluster doctor
    expect "the verdict of status" well verdict_of_status
}

apply_and_look() {
    cluster apply
    expect_all_to_be_well
}

step_setting() { apply_and_look; }

step_patch() { apply_and_look; }

step_minor() {
    cluster plan --to "$version" --pull
    apply_and_look
}

marks_on() { kubectl_on "$1" 'get configmaps -l mark -o jsonpath={..metadata.name}'; }

mark() { create "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1, labels: {mark: $1}}}"; }

step_backup() {
    mark before
    cluster backup --output "$output/backup.tar"
    tar tf "$output/backup.tar"
    grep -qa "/registry/configmaps/$NAMESPACE/before" "$output/backup.tar" || fail "the backup lacks the last write"
}

step_restore() {
    local server
    mark after
    kubectl 'delete configmap/before secret/page'
    expect "the marks before the restore" after marks_on "${servers[0]}"
    cluster restore "$output/backup.tar"
    for server in "${servers[@]}"; do
        expect "the marks on $server" before marks_on "$server"
    done
    expect_all_to_be_well
}

# kubectl_with SERVER KUBECONFIG ARGUMENTS: the kubeconfig is text, which stays off the command line.
kubectl_with() {
    on "$1" "file=\$(mktemp); trap 'rm \$file' EXIT
        cat >\$file <<'YAML'$NEWLINE$2${NEWLINE}YAML
        $KUBECTL --kubeconfig \$file $3"
}

password_of_the_servers() { on "$1" "sed 's/.*://' $DATA_DIR/server/token"; }

# answer_to SERVER PASSWORD: whether it hands the cluster's keys to a server that would join with that.
answer_to() {
    local kubeconfig="{apiVersion: v1, kind: Config, current-context: it, contexts: [{name: it, context: {cluster: it, user: it}}],
        clusters: [{name: it, cluster: {server: 'https://127.0.0.1:9345', certificate-authority: $DATA_DIR/server/tls/server-ca.crt}}],
        users: [{name: it, user: {username: server, password: '$2'}}]}"
    kubectl_with "$1" "$kubeconfig" 'get --raw /v1-rke2/server-bootstrap 2>&1 >/dev/null && echo accepted || true' |
        sed 's/.*You must be logged in.*/rejected/'
}

digest_of_the_agents_token() { on "$agent" 'grep ^token: /etc/rancher/rke2/config.yaml | sha256sum'; }

step_token() {
    local server old new before after
    old=$(password_of_the_servers "${servers[0]}")
    before=$(digest_of_the_agents_token)
    expect "the token before the rotation" accepted answer_to "${servers[0]}" "$old"
    cluster rotate token
    new=$(password_of_the_servers "${servers[0]}")
    after=$(digest_of_the_agents_token)
    for server in "${servers[@]}"; do
        expect "the old token on $server" rejected answer_to "$server" "$old"
        expect "the new token on $server" accepted answer_to "$server" "$new"
    done
    [ "$after" != "$before" ] || fail "$agent still has its old token"
    expect_all_to_be_well
}

boot_of() {
    if [ "$1" = "$windows" ]; then
        on_windows "$1" '(Get-CimInstance Win32_OperatingSystem).LastBootUpTime.ToString("u")'
    else
        on "$1" 'cat /proc/sys/kernel/random/boot_id'
    fi
}

step_reboot() {
    local host boot before=''
    for host in $(hosts); do before+="$host $(boot_of "$host")$NEWLINE"; done
    cluster reboot
    for host in $(hosts); do
        boot=$(boot_of "$host")
        ! grep -qxF "$host $boot" <<<"$before" || fail "$host has not rebooted"
    done
    expect_all_to_be_well
    expect "the verdict of status" well verdict_of_status
}

# as_the_user ARGUMENTS
as_the_user() { kubectl_with "${servers[0]}" "$(cat "$output/user.yaml")" "--server https://127.0.0.1:6443 $1"; }

step_user() {
    cluster kubeconfig --user tester --group testers --ttl 1h --output "$output/user.yaml"
    expect "the user's name" tester as_the_user 'auth whoami -o jsonpath={.status.userInfo.username}'
    expect "the user may read the page" no as_the_user 'auth can-i get secret/page || true'
    kubectl 'create role reader --verb get --resource secrets'
    kubectl 'create rolebinding reader --role reader --group testers'
    expect "the user may read the page, through the group's role" yes as_the_user 'auth can-i get secret/page'
}

# The lists of Nodes and of members must be exact, so these checks also show that it has left both.
step_removal() {
    apply_and_look
    expect_nothing_on "$removed"
}

step_uninstall() {
    cluster uninstall --delete-datastore
    # shellcheck disable=SC2046
    expect_nothing_on "$removed" $(hosts)
}

# ---- The run

verdict() { printf '%-4s  %-9s  %s\n' "$@" | tee -a "$report/verdicts.txt"; }

# run STEP DESCRIPTION: the steps after a failure are skipped, since each builds on the last.
run() {
    local began=$SECONDS status log=$report/$1.log
    step=$1
    if [ -n "$failed" ]; then
        verdict SKIP "$step" "$2"
        return
    fi
    describe_the_cluster >"$output/cluster.yaml"
    # In a condition, bash would ignore `set -e` for the whole step.
    set +e
    (
        set -e
        "step_$step"
    ) >"$log" 2>&1
    status=$?
    set -e
    if [ $status = 0 ]; then
        verdict PASS "$step" "$2 ($((SECONDS - began)) s)"
    else
        verdict FAIL "$step" "$2 ($((SECONDS - began)) s)"
        failed=$step
        tail -n 15 "$log" | tr -d '\000-\010\013-\037\177' | sed 's/^/      /' >&2
    fi
}

save_the_report() {
    # doctor fails when it has found the fault.
    cluster doctor --report "$report/doctor.zip" >"$report/doctor.log" 2>&1 || true
    kubectl 'get nodes,pods --all-namespaces -o wide' >"$report/pods.txt" 2>&1 || true
    [ -s "$report/doctor.zip" ] || echo "doctor has written no report. doctor.log says why." >&2
    printf '%s\n' "The step $failed has failed. The report is in $report." \
        "The hosts are left as they are. To clear them, run:" \
        "  $(printf '%q ' "$program" cluster uninstall --delete-datastore -f "$output/cluster.yaml")" >&2
}

require_a_valid_file() {
    describe_the_cluster >"$output/cluster.yaml"
    if ! "$program" cluster validate --quiet -f "$output/cluster.yaml" >&2; then
        rm -r "$output"
        usage "the options give a cluster file that is not valid" "Correct the --key or --config that the message above names."
    fi
}

live_a_life() {
    run plan "dry runs find $first, $patch and $last, and install nothing"
    run create "three servers and their agents run $first, with Calico"
    run workload "a pod on each Node fetches a page from a web server"
    run rerun "a second apply changes nothing, and doctor and status find no fault"
    max_pods=123
    run setting "each kubelet runs with max-pods=$max_pods"
    version=$patch
    run patch "each Node runs $version"
    version=$last
    run minor "each Node runs $version"
    run backup "the backup has the last write"
    run restore "each server has the backup's data, and nothing later"
    run token "each server rejects the old token and accepts the new one"
    run reboot "each host has booted anew, with the new token"
    run user "a user's certificate has just the rights of its group"
    removed=${servers[0]} servers=("${servers[@]:1}")
    run removal "the first server, $removed, has left the Nodes and etcd"
    run uninstall "no host has anything of RKE2"
}

main() {
    read_the_arguments "$@"
    check_the_arguments
    choose_the_patch
    require_spare_hosts
    run_id=$(date +%s)-$RANDOM report=$output/report version=$first max_pods='' removed='' failed=''
    # The backups in it hold the cluster's keys.
    (umask 077 && mkdir -p "$report") || usage "cannot make $output" "Give --output a place where you may write."
    require_a_valid_file
    echo "Each step's log is in $report." >&2
    live_a_life
    if [ -n "$failed" ]; then
        save_the_report
        exit 1
    fi
}

main "$@"
