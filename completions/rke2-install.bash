_rke2_install() {
    local i cur prev opts cmd
    COMPREPLY=()
    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
        cur="$2"
    else
        cur="${COMP_WORDS[COMP_CWORD]}"
    fi
    prev="$3"
    cmd=""
    opts=""

    for i in "${COMP_WORDS[@]:0:COMP_CWORD}"
    do
        case "${cmd},${i}" in
            ",$1")
                cmd="rke2_install"
                ;;
            rke2_install,backup)
                cmd="rke2_install__subcmd__backup"
                ;;
            rke2_install,cluster)
                cmd="rke2_install__subcmd__cluster"
                ;;
            rke2_install,configure)
                cmd="rke2_install__subcmd__configure"
                ;;
            rke2_install,doctor)
                cmd="rke2_install__subcmd__doctor"
                ;;
            rke2_install,download)
                cmd="rke2_install__subcmd__download"
                ;;
            rke2_install,extract)
                cmd="rke2_install__subcmd__extract"
                ;;
            rke2_install,generate)
                cmd="rke2_install__subcmd__generate"
                ;;
            rke2_install,install)
                cmd="rke2_install__subcmd__install"
                ;;
            rke2_install,job)
                cmd="rke2_install__subcmd__job"
                ;;
            rke2_install,logs)
                cmd="rke2_install__subcmd__logs"
                ;;
            rke2_install,rancher)
                cmd="rke2_install__subcmd__rancher"
                ;;
            rke2_install,rejoin)
                cmd="rke2_install__subcmd__rejoin"
                ;;
            rke2_install,remove-node)
                cmd="rke2_install__subcmd__remove__subcmd__node"
                ;;
            rke2_install,restart)
                cmd="rke2_install__subcmd__restart"
                ;;
            rke2_install,restore)
                cmd="rke2_install__subcmd__restore"
                ;;
            rke2_install,rollback)
                cmd="rke2_install__subcmd__rollback"
                ;;
            rke2_install,self)
                cmd="rke2_install__subcmd__self"
                ;;
            rke2_install,start)
                cmd="rke2_install__subcmd__start"
                ;;
            rke2_install,status)
                cmd="rke2_install__subcmd__status"
                ;;
            rke2_install,stop)
                cmd="rke2_install__subcmd__stop"
                ;;
            rke2_install,uninstall)
                cmd="rke2_install__subcmd__uninstall"
                ;;
            rke2_install,upgrade)
                cmd="rke2_install__subcmd__upgrade"
                ;;
            rke2_install,verify)
                cmd="rke2_install__subcmd__verify"
                ;;
            rke2_install,versions)
                cmd="rke2_install__subcmd__versions"
                ;;
            rke2_install__subcmd__cluster,apply)
                cmd="rke2_install__subcmd__cluster__subcmd__apply"
                ;;
            rke2_install__subcmd__cluster,backup)
                cmd="rke2_install__subcmd__cluster__subcmd__backup"
                ;;
            rke2_install__subcmd__cluster,doctor)
                cmd="rke2_install__subcmd__cluster__subcmd__doctor"
                ;;
            rke2_install__subcmd__cluster,import)
                cmd="rke2_install__subcmd__cluster__subcmd__import"
                ;;
            rke2_install__subcmd__cluster,init)
                cmd="rke2_install__subcmd__cluster__subcmd__init"
                ;;
            rke2_install__subcmd__cluster,kubeconfig)
                cmd="rke2_install__subcmd__cluster__subcmd__kubeconfig"
                ;;
            rke2_install__subcmd__cluster,logs)
                cmd="rke2_install__subcmd__cluster__subcmd__logs"
                ;;
            rke2_install__subcmd__cluster,plan)
                cmd="rke2_install__subcmd__cluster__subcmd__plan"
                ;;
            rke2_install__subcmd__cluster,reboot)
                cmd="rke2_install__subcmd__cluster__subcmd__reboot"
                ;;
            rke2_install__subcmd__cluster,restart)
                cmd="rke2_install__subcmd__cluster__subcmd__restart"
                ;;
            rke2_install__subcmd__cluster,restore)
                cmd="rke2_install__subcmd__cluster__subcmd__restore"
                ;;
            rke2_install__subcmd__cluster,rotate)
                cmd="rke2_install__subcmd__cluster__subcmd__rotate"
                ;;
            rke2_install__subcmd__cluster,status)
                cmd="rke2_install__subcmd__cluster__subcmd__status"
                ;;
            rke2_install__subcmd__cluster,uninstall)
                cmd="rke2_install__subcmd__cluster__subcmd__uninstall"
                ;;
            rke2_install__subcmd__cluster,validate)
                cmd="rke2_install__subcmd__cluster__subcmd__validate"
                ;;
            rke2_install__subcmd__cluster__subcmd__rotate,token)
                cmd="rke2_install__subcmd__cluster__subcmd__rotate__subcmd__token"
                ;;
            rke2_install__subcmd__generate,agent-token)
                cmd="rke2_install__subcmd__generate__subcmd__agent__subcmd__token"
                ;;
            rke2_install__subcmd__generate,cloud-init)
                cmd="rke2_install__subcmd__generate__subcmd__cloud__subcmd__init"
                ;;
            rke2_install__subcmd__generate,cluster-schema)
                cmd="rke2_install__subcmd__generate__subcmd__cluster__subcmd__schema"
                ;;
            rke2_install__subcmd__generate,completions)
                cmd="rke2_install__subcmd__generate__subcmd__completions"
                ;;
            rke2_install__subcmd__generate,join)
                cmd="rke2_install__subcmd__generate__subcmd__join"
                ;;
            rke2_install__subcmd__generate,kubeconfig)
                cmd="rke2_install__subcmd__generate__subcmd__kubeconfig"
                ;;
            rke2_install__subcmd__generate,man)
                cmd="rke2_install__subcmd__generate__subcmd__man"
                ;;
            rke2_install__subcmd__generate,upgrade-plan)
                cmd="rke2_install__subcmd__generate__subcmd__upgrade__subcmd__plan"
                ;;
            rke2_install__subcmd__generate,userdata)
                cmd="rke2_install__subcmd__generate__subcmd__userdata"
                ;;
            rke2_install__subcmd__job,upgrade)
                cmd="rke2_install__subcmd__job__subcmd__upgrade"
                ;;
            rke2_install__subcmd__job,wait)
                cmd="rke2_install__subcmd__job__subcmd__wait"
                ;;
            rke2_install__subcmd__rancher,configure)
                cmd="rke2_install__subcmd__rancher__subcmd__configure"
                ;;
            rke2_install__subcmd__rancher,register)
                cmd="rke2_install__subcmd__rancher__subcmd__register"
                ;;
            rke2_install__subcmd__rancher,uninstall)
                cmd="rke2_install__subcmd__rancher__subcmd__uninstall"
                ;;
            rke2_install__subcmd__rancher,upgrade)
                cmd="rke2_install__subcmd__rancher__subcmd__upgrade"
                ;;
            rke2_install__subcmd__self,install)
                cmd="rke2_install__subcmd__self__subcmd__install"
                ;;
            rke2_install__subcmd__self,update)
                cmd="rke2_install__subcmd__self__subcmd__update"
                ;;
            *)
                ;;
        esac
    done

    case "${cmd}" in
        rke2_install)
            opts="-v -q -h --interactive --version --channel --commit --arch --windows-build --artifact-path --artifact-url --channel-url --sha256 --download-ca --retries --stall-timeout --method --rpm-url --agent-images-dir --type --prefix --data-dir --founder --server --token --token-file --ca-file --ca-checksum --strict-verify --agent-token-file --node-name --node-ip --node-label --node-taint --tls-san --cni --profile --set --unset --config-from --registries-from --file --manifest --static-pod --image-archive --remove-file --restart --no-start --no-wait --wait-ready --prepare-host --reboot --proxy --no-proxy --start --enable --root --dry-run --json --timeout --skip-check --verbose --quiet --help install upgrade rollback uninstall configure status logs versions start stop restart backup restore rejoin remove-node doctor cluster generate rancher download verify extract job self"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 1 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --commit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --windows-build)
                    COMPREPLY=($(compgen -W "1809 ltsc2022 2025" -- "${cur}"))
                    return 0
                    ;;
                --artifact-path)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --method)
                    COMPREPLY=($(compgen -W "tar rpm" -- "${cur}"))
                    return 0
                    ;;
                --rpm-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-images-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --type)
                    COMPREPLY=($(compgen -W "server agent" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --founder)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --server)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-checksum)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --strict-verify)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --node-name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-ip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-label)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-taint)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --tls-san)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cni)
                    COMPREPLY=($(compgen -W "canal calico cilium flannel multus none" -- "${cur}"))
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --unset)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --registries-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --manifest)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --static-pod)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --image-archive)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --remove-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__backup)
            opts="-v -q -h --output --output-dir --keep --encrypt-to --snapshot --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output-dir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --keep)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --encrypt-to)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --snapshot)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster)
            opts="-h --help init import validate plan apply status doctor logs kubeconfig restart reboot rotate backup restore uninstall"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__apply)
            opts="-f -y -v -q -h --new --check --reboot --limit --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --limit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__backup)
            opts="-f -v -q -h --output --output-dir --keep --encrypt-to --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output-dir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --keep)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --encrypt-to)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__doctor)
            opts="-f -v -q -h --report --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --report)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__import)
            opts="-v -q -h --name --output-dir --user --port --identity --jump --ssh-config --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output-dir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --user)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --port)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --identity)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --jump)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --ssh-config)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__init)
            opts="-v -q -h --name --version --channel-url --download-ca --retries --stall-timeout --json --timeout --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__kubeconfig)
            opts="-f -v -q -h --context --output --user --group --ttl --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --context)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --user)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --group)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --ttl)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__logs)
            opts="-n -f -v -q -h --lines --follow --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --json --timeout --verbose --quiet --help rke2 kubelet containerd etcd kube-apiserver kube-scheduler kube-controller-manager cloud-controller-manager kube-proxy cni"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --lines)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -n)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__plan)
            opts="-f -v -q -h --to --pull --channel-url --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --to)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__reboot)
            opts="-f -y -v -q -h --run --if-needed --limit --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --run)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --limit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__restart)
            opts="-f -y -v -q -h --limit --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --limit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__restore)
            opts="-f -y -v -q -h --identity --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --identity)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__rotate)
            opts="-h --help token"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__rotate__subcmd__token)
            opts="-f -y -v -q -h --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 4 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__status)
            opts="-f -v -q -h --check --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__uninstall)
            opts="-f -y -v -q -h --keep-data --delete-datastore --cluster-file --ask-sudo-password --update-url --download-ca --retries --stall-timeout --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__cluster__subcmd__validate)
            opts="-f -v -q -h --cluster-file --json --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --cluster-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                -f)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__configure)
            opts="-v -q -h --type --prefix --data-dir --founder --server --token --token-file --ca-file --ca-checksum --strict-verify --agent-token-file --node-name --node-ip --node-label --node-taint --tls-san --cni --profile --set --unset --config-from --registries-from --file --manifest --static-pod --image-archive --remove-file --restart --no-start --no-wait --wait-ready --prepare-host --reboot --proxy --no-proxy --at-next-start --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --type)
                    COMPREPLY=($(compgen -W "server agent" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --founder)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --server)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-checksum)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --strict-verify)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --node-name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-ip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-label)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-taint)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --tls-san)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cni)
                    COMPREPLY=($(compgen -W "canal calico cilium flannel multus none" -- "${cur}"))
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --unset)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --registries-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --manifest)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --static-pod)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --image-archive)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --remove-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__doctor)
            opts="-v -q -h --report --type --version --server --token --token-file --ca-file --ca-checksum --strict-verify --root --dry-run --json --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --report)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --type)
                    COMPREPLY=($(compgen -W "server agent" -- "${cur}"))
                    return 0
                    ;;
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --server)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-checksum)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --strict-verify)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__download)
            opts="-v -q -h --version --channel --commit --arch --windows-build --artifact-url --channel-url --sha256 --download-ca --retries --stall-timeout --os --data-dir --images --proxy --no-proxy --output --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --commit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --windows-build)
                    COMPREPLY=($(compgen -W "1809 ltsc2022 2025" -- "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --os)
                    COMPREPLY=($(compgen -W "linux windows" -- "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --images)
                    COMPREPLY=($(compgen -W "core canal calico cilium flannel multus harvester vsphere traefik ingress-nginx" -- "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__extract)
            opts="-v -q -h --version --channel --commit --arch --windows-build --artifact-path --artifact-url --channel-url --sha256 --download-ca --retries --stall-timeout --os --data-dir --images --proxy --no-proxy --output --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --commit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --windows-build)
                    COMPREPLY=($(compgen -W "1809 ltsc2022 2025" -- "${cur}"))
                    return 0
                    ;;
                --artifact-path)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --os)
                    COMPREPLY=($(compgen -W "linux windows" -- "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --images)
                    COMPREPLY=($(compgen -W "core canal calico cilium flannel multus harvester vsphere traefik ingress-nginx" -- "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate)
            opts="-h --help kubeconfig join agent-token cloud-init userdata upgrade-plan cluster-schema completions man"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__agent__subcmd__token)
            opts="-v -q -h --ttl --output --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --ttl)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__cloud__subcmd__init)
            opts="-v -q -h --installer-url --installer-sha256 --os --output --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --installer-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --installer-sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --os)
                    COMPREPLY=($(compgen -W "linux windows" -- "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__cluster__subcmd__schema)
            opts="-v -q -h --output --dry-run --json --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__completions)
            opts="-v -q -h --shell --output --dry-run --json --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --shell)
                    COMPREPLY=($(compgen -W "bash elvish fish powershell zsh" -- "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__join)
            opts="-v -q -h --type --os --ttl --address --output --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --type)
                    COMPREPLY=($(compgen -W "server agent" -- "${cur}"))
                    return 0
                    ;;
                --os)
                    COMPREPLY=($(compgen -W "linux windows" -- "${cur}"))
                    return 0
                    ;;
                --ttl)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --address)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__kubeconfig)
            opts="-v -q -h --context --address --output --root --dry-run --json --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --context)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --address)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__man)
            opts="-v -q -h --output --dry-run --json --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__upgrade__subcmd__plan)
            opts="-v -q -h --version --image --windows-image --rancher-agent --concurrency --drain --cordon-windows --namespace --service-account --output --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --image)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --windows-image)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --concurrency)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --namespace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --service-account)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__generate__subcmd__userdata)
            opts="-v -q -h --installer-url --installer-sha256 --os --output --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --installer-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --installer-sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --os)
                    COMPREPLY=($(compgen -W "linux windows" -- "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__install)
            opts="-v -q -h --interactive --version --channel --commit --arch --windows-build --artifact-path --artifact-url --channel-url --sha256 --download-ca --retries --stall-timeout --method --rpm-url --agent-images-dir --type --prefix --data-dir --founder --server --token --token-file --ca-file --ca-checksum --strict-verify --agent-token-file --node-name --node-ip --node-label --node-taint --tls-san --cni --profile --set --unset --config-from --registries-from --file --manifest --static-pod --image-archive --remove-file --restart --no-start --no-wait --wait-ready --prepare-host --reboot --proxy --no-proxy --start --enable --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --commit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --windows-build)
                    COMPREPLY=($(compgen -W "1809 ltsc2022 2025" -- "${cur}"))
                    return 0
                    ;;
                --artifact-path)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --method)
                    COMPREPLY=($(compgen -W "tar rpm" -- "${cur}"))
                    return 0
                    ;;
                --rpm-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-images-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --type)
                    COMPREPLY=($(compgen -W "server agent" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --founder)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --server)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-checksum)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --strict-verify)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --node-name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-ip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-label)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-taint)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --tls-san)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cni)
                    COMPREPLY=($(compgen -W "canal calico cilium flannel multus none" -- "${cur}"))
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --unset)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --registries-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --manifest)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --static-pod)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --image-archive)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --remove-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__job)
            opts="-h --help upgrade wait"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__job__subcmd__upgrade)
            opts="-v -q -h --rancher-agent --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__job__subcmd__wait)
            opts="-v -q -h --plan --version --json --timeout --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --plan)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__logs)
            opts="-n -v -q -f -h --lines --root --json --verbose --quiet --follow --help rke2 kubelet containerd etcd kube-apiserver kube-scheduler kube-controller-manager cloud-controller-manager kube-proxy cni"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --lines)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -n)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__rancher)
            opts="-h --help register upgrade configure uninstall"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__rancher__subcmd__configure)
            opts="-s -t -c -v -q -h --server --token --token-file --ca-file --strict-verify --ca-checksum --debug --delayed-start --rke2-dependency --no-wait --proxy --no-proxy --config-dir --var-dir --prefix --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --server)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -s)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -t)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --strict-verify)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --ca-checksum)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -c)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --debug)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --delayed-start)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --rke2-dependency)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --var-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__rancher__subcmd__register)
            opts="-w -p -e -a -n -i -l -s -t -c -v -q -h --worker --controlplane --etcd --all-roles --no-roles --node-name --address --internal-address --metadata-url --label --taints --no-start --wait-ready --prepare-host --reboot --agent-version --agent-release-url --agent-url --agent-file --sha256 --arch --download-ca --retries --stall-timeout --server --token --token-file --ca-file --strict-verify --ca-checksum --debug --delayed-start --rke2-dependency --no-wait --proxy --no-proxy --config-dir --var-dir --prefix --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --node-name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -n)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --address)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --internal-address)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -i)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --metadata-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --label)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -l)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --taints)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-release-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --server)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -s)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -t)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --strict-verify)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --ca-checksum)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -c)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --debug)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --delayed-start)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --rke2-dependency)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --var-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__rancher__subcmd__uninstall)
            opts="-y -v -q -h --config-dir --var-dir --prefix --root --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --config-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --var-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__rancher__subcmd__upgrade)
            opts="-s -t -c -v -q -h --agent-version --agent-release-url --agent-url --agent-file --sha256 --arch --download-ca --retries --stall-timeout --server --token --token-file --ca-file --strict-verify --ca-checksum --debug --delayed-start --rke2-dependency --no-wait --proxy --no-proxy --config-dir --var-dir --prefix --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --agent-version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-release-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --server)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -s)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -t)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --strict-verify)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --ca-checksum)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -c)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --debug)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --delayed-start)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --rke2-dependency)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --var-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__rejoin)
            opts="-y -v -q -h --version --channel --commit --arch --windows-build --artifact-path --artifact-url --channel-url --sha256 --download-ca --retries --stall-timeout --method --rpm-url --agent-images-dir --prefix --data-dir --server --token --token-file --ca-file --ca-checksum --strict-verify --agent-token-file --node-name --node-ip --node-label --node-taint --tls-san --cni --profile --set --unset --config-from --registries-from --file --manifest --static-pod --image-archive --remove-file --no-wait --wait-ready --prepare-host --reboot --proxy --no-proxy --root --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --commit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --windows-build)
                    COMPREPLY=($(compgen -W "1809 ltsc2022 2025" -- "${cur}"))
                    return 0
                    ;;
                --artifact-path)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --method)
                    COMPREPLY=($(compgen -W "tar rpm" -- "${cur}"))
                    return 0
                    ;;
                --rpm-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-images-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --server)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --ca-checksum)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --strict-verify)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --node-name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-ip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-label)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-taint)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --tls-san)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cni)
                    COMPREPLY=($(compgen -W "canal calico cilium flannel multus none" -- "${cur}"))
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --unset)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --registries-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --manifest)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --static-pod)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --image-archive)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --remove-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__remove__subcmd__node)
            opts="-y -v -q -h --root --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__restart)
            opts="-v -q -h --drain --drain-timeout --drain-skip --kubeconfig --no-wait --wait-ready --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --drain-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --drain-skip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubeconfig)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__restore)
            opts="-y -v -q -h --identity --version --channel --commit --arch --windows-build --artifact-path --artifact-url --channel-url --sha256 --download-ca --retries --stall-timeout --method --rpm-url --agent-images-dir --prefix --data-dir --token --token-file --agent-token-file --node-name --node-ip --node-label --node-taint --tls-san --cni --profile --set --unset --config-from --registries-from --file --manifest --static-pod --image-archive --remove-file --no-wait --wait-ready --prepare-host --reboot --proxy --no-proxy --root --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --identity)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --commit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --windows-build)
                    COMPREPLY=($(compgen -W "1809 ltsc2022 2025" -- "${cur}"))
                    return 0
                    ;;
                --artifact-path)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --method)
                    COMPREPLY=($(compgen -W "tar rpm" -- "${cur}"))
                    return 0
                    ;;
                --rpm-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-images-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --agent-token-file)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --node-name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-ip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-label)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-taint)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --tls-san)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --cni)
                    COMPREPLY=($(compgen -W "canal calico cilium flannel multus none" -- "${cur}"))
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --unset)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --registries-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --manifest)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --static-pod)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --image-archive)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --remove-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__rollback)
            opts="-y -v -q -h --restore --no-wait --wait-ready --root --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__self)
            opts="-h --help update install"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__self__subcmd__install)
            opts="-v -q -h --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__self__subcmd__update)
            opts="-v -q -h --check --version --update-url --download-ca --retries --stall-timeout --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 3 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --update-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__start)
            opts="-v -q -h --no-wait --wait-ready --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__status)
            opts="-v -q -h --wait --wait-ready --check --root --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__stop)
            opts="-v -q -h --pods --drain --drain-timeout --drain-skip --kubeconfig --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --drain-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --drain-skip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubeconfig)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__uninstall)
            opts="-y -v -q -h --keep-data --delete-datastore --leave --prefix --data-dir --drain-timeout --drain-skip --kubeconfig --root --dry-run --json --timeout --skip-check --yes --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --drain-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --drain-skip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubeconfig)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__upgrade)
            opts="-v -q -h --version --channel --commit --arch --windows-build --artifact-path --artifact-url --channel-url --sha256 --download-ca --retries --stall-timeout --method --rpm-url --agent-images-dir --prefix --data-dir --node-ip --tls-san --profile --set --unset --config-from --registries-from --file --manifest --static-pod --image-archive --remove-file --no-start --no-wait --wait-ready --prepare-host --reboot --proxy --no-proxy --drain --drain-timeout --drain-skip --kubeconfig --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --commit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --windows-build)
                    COMPREPLY=($(compgen -W "1809 ltsc2022 2025" -- "${cur}"))
                    return 0
                    ;;
                --artifact-path)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --method)
                    COMPREPLY=($(compgen -W "tar rpm" -- "${cur}"))
                    return 0
                    ;;
                --rpm-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --agent-images-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --node-ip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --tls-san)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --unset)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --config-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --registries-from)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --manifest)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --static-pod)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --image-archive)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --remove-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --drain-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --drain-skip)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --kubeconfig)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__verify)
            opts="-v -q -h --identity --token-file --version --channel --commit --arch --windows-build --artifact-path --artifact-url --channel-url --sha256 --download-ca --retries --stall-timeout --os --data-dir --images --proxy --no-proxy --output --root --json --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --identity)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --token-file)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --version)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --commit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --arch)
                    COMPREPLY=($(compgen -W "amd64 arm64" -- "${cur}"))
                    return 0
                    ;;
                --windows-build)
                    COMPREPLY=($(compgen -W "1809 ltsc2022 2025" -- "${cur}"))
                    return 0
                    ;;
                --artifact-path)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --sha256)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --os)
                    COMPREPLY=($(compgen -W "linux windows" -- "${cur}"))
                    return 0
                    ;;
                --data-dir)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --images)
                    COMPREPLY=($(compgen -W "core canal calico cilium flannel multus harvester vsphere traefik ingress-nginx" -- "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        rke2_install__subcmd__versions)
            opts="-v -q -h --to --pull --channel-url --artifact-url --download-ca --retries --stall-timeout --proxy --no-proxy --root --dry-run --json --timeout --skip-check --verbose --quiet --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --to)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --channel-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --artifact-url)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --download-ca)
                    local oldifs
                    if [ -n "${IFS+x}" ]; then
                        oldifs="$IFS"
                    fi
                    IFS=$'\n'
                    COMPREPLY=($(compgen -f "${cur}"))
                    if [ -n "${oldifs+x}" ]; then
                        IFS="$oldifs"
                    fi
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o filenames
                    fi
                    return 0
                    ;;
                --retries)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --stall-timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --no-proxy)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --root)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --skip-check)
                    COMPREPLY=($(compgen -W "chart cluster config dns drain etcd gate host images log network node pods rancher registry restore server snapshot version workload config.readable config.access config.file-name config.documents config.unknown-key config.server-key config.character config.environment config.type config.list config.mode config.bare-token config.bare-value config.replaced config.value config.conflict config.missing-file config.named-file config.token-file config.server config.token config.data-dir config.cluster-cidr config.fixed config.server-token config.agent-token config.cluster-ca config.dropped config.release config.programs config.chart config.objects-stay config.chart-values config.chart-name config.kube-proxy config.cni-values config.ranges config.dual-stack config.resolver config.no-proxy server.dns server.reachable server.tls server.port server.name server.clock server.token server.proxy server.cni server.settings server.etcd registry.file registry.default registry.scheme registry.reachable registry.ca registry.tls-file registry.login registry.image registry.release images.missing images.left-out images.pull images.import host.space host.noexec host.mounts host.memory host.ports host.service-manager host.arch host.other-role host.name host.address host.default-route host.cgroups host.iptables host.firewalld host.network-manager host.nm-cloud-setup host.cis host.modules host.selinux host.umask host.proxy host.package host.windows-build host.firewall host.bgp host.access host.containers host.path node.health node.ready node.pressure node.network-pod node.kube-proxy node.kubelet node.address node.upgrade-job node.binary node.certificate node.drift node.interrupted node.resume node.orphans node.restart node.masked node.held node.alive node.rpm node.mirror node.data-dir node.spared node.password node.neighbour version.bundle version.downgrade version.skip version.skew version.apis version.crds version.files chart.job chart.release chart.pending chart.manifest etcd.snapshot etcd.address etcd.version etcd.downgrade etcd.member etcd.quorum etcd.health etcd.alarm snapshot.schedule snapshot.upload pods.cloud-controller pods.scheduling pods.image pods.start dns.service workload.available workload.webhook workload.api-service workload.provider drain.unmanaged drain.budget restore.cluster restore.version restore.left-out restore.peers rancher.managed rancher.standalone rancher.connection rancher.files rancher.service rancher.dependency rancher.upgrade-job rancher.identity rancher.root-store rancher.proxy rancher.csi-proxy rancher.plan rancher.image rancher.instruction rancher.probe log.registry-scheme log.registry-ca log.registry-login log.runtime-image log.pod-image log.token-hash log.token-format log.token-changed log.token-rejected log.server-scheme log.server-certificate log.server-unreachable log.waiting log.config-missing log.node-password log.node-name log.settings-mismatch log.cis-sysctl log.etcd-account log.profile log.default-route log.other-role log.cni log.network log.path log.agent-no-ca log.agent-ca log.agent-file-mode log.agent-connection-file log.agent-interlock log.agent-unreachable log.unknown-key log.newer-files log.unit log.memory log.kubelet-config log.containerd-config log.containerd-lock log.filesystem log.security-module log.pod-manifest log.pod-start log.pod-network log.etcd-name log.etcd-address log.etcd-membership log.etcd-version log.etcd-damaged log.etcd-full log.etcd-learner log.etcd-quorum log.etcd-peer log.etcd-slow log.argument log.port log.address log.limit log.space log.certificate log.program log.file log.dependency log.pod-addresses log.kernel log.iptables log.api-service log.proxy log.dns log.tunnel log.webhook log.aggregated-api log.credentials log.store log.name log.object log.cloud log.runtime log.connection log.add-on log.etcd-alone log.unit-command log.repeated log.fatal cluster.api cluster.address cluster.drift cluster.ca cluster.name cluster.token cluster.stale-token cluster.rotation cluster.version cluster.plan cluster.servers cluster.unlisted cluster.peers cluster.images cluster.cordoned cluster.own-machine cluster.reboot-need cluster.lock cluster.port cluster.clock cluster.machine-id cluster.settings gate.nodes gate.charts gate.workloads gate.open network.port network.mtu network.checksum network.overlay network.gateway network.forwarding network.service network.dns network.policy network.host-port network.route network.cni-config" -- "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
    esac
}

if [[ "${BASH_VERSINFO[0]}" -eq 4 && "${BASH_VERSINFO[1]}" -ge 4 || "${BASH_VERSINFO[0]}" -gt 4 ]]; then
    complete -F _rke2_install -o nosort -o bashdefault -o default rke2-install
else
    complete -F _rke2_install -o bashdefault -o default rke2-install
fi
