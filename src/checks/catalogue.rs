//! Every check, with its id and what it finds. `--skip-check` and `docs/checks.md` come from here.

use serde_with::SerializeDisplay;
use strum::{Display, EnumIter, EnumProperty, EnumString, IntoStaticStr};

/// Scripts match on these ids, so none may be renamed. The part before the dot is the group.
///
/// The comment on a variant is its line in the manual. The failure of a `firm` check cannot be
/// skipped.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Display,
    SerializeDisplay,
    EnumIter,
    EnumProperty,
    EnumString,
    IntoStaticStr,
)]
#[cfg_attr(test, derive(strum::EnumMessage))]
pub enum CheckId {
    /// A config file that is not text, or does not parse.
    #[strum(serialize = "config.readable")]
    ConfigReadable,
    /// A config file that holds a secret and that every user can read.
    #[strum(serialize = "config.access")]
    ConfigAccess,
    /// A file that RKE2 does not read because of its name, such as `config.yml`.
    #[strum(serialize = "config.file-name")]
    ConfigFileName,
    /// Settings that RKE2 never reads: after a second `---`, or below a first line that is indented
    /// too far.
    #[strum(serialize = "config.documents")]
    ConfigDocuments,
    /// A key that RKE2 does not know, with the key that was probably meant.
    #[strum(serialize = "config.unknown-key")]
    ConfigUnknownKey,
    /// A key for servers in an agent's config.
    #[strum(serialize = "config.server-key")]
    ConfigServerKey,
    /// A typographic character in a setting, such as a curly quote or a no-break space.
    #[strum(serialize = "config.character")]
    ConfigCharacter,
    /// An environment file of the service that cannot be read, or that systemd ignores in whole or
    /// in part.
    #[strum(serialize = "config.environment")]
    ConfigEnvironment,
    /// A value of the wrong type, such as a time without a unit, or `- a: b` in a list.
    #[strum(serialize = "config.type")]
    ConfigType,
    /// A list for a key that takes only one value.
    #[strum(serialize = "config.list")]
    ConfigList,
    /// An unquoted file mode such as `0640`, which RKE2 reads as another mode.
    #[strum(serialize = "config.mode")]
    ConfigMode,
    /// An unquoted secret that RKE2 reads as a number or cuts at a `#`.
    #[strum(serialize = "config.bare-token")]
    ConfigBareToken,
    /// Another unquoted value that RKE2 misreads, such as `1.30`.
    #[strum(serialize = "config.bare-value")]
    ConfigBareValue,
    /// A key that is given twice, or a list that a drop-in replaces.
    #[strum(serialize = "config.replaced")]
    ConfigReplaced,
    /// An invalid address, CIDR, name, label, taint, CNI, ingress, profile or data dir.
    #[strum(serialize = "config.value")]
    ConfigValue,
    /// Keys that RKE2 refuses together, or `cluster-reset` left in the config.
    #[strum(serialize = "config.conflict")]
    ConfigConflict,
    /// A file that the config names and that does not exist. It stops a start, unless RKE2 writes
    /// the file or does without it.
    #[strum(serialize = "config.missing-file")]
    ConfigMissingFile,
    /// A component's YAML file that does not parse, or a containerd template without RKE2's
    /// settings.
    #[strum(serialize = "config.named-file")]
    ConfigNamedFile,
    /// A token file with quotes or a byte order mark, or one that overrides `token`.
    #[strum(serialize = "config.token-file")]
    ConfigTokenFile,
    /// A joining node without a valid server address.
    #[strum(serialize = "config.server")]
    ConfigServer,
    /// A joining node without a usable token, or a server's token or agent token in the form of a
    /// bootstrap token.
    #[strum(serialize = "config.token")]
    ConfigToken,
    /// A new data dir on a node with cluster data, or a data dir whose `bin` holds other files.
    #[strum(serialize = "config.data-dir")]
    ConfigDataDir,
    /// A new cluster or service CIDR on a server with cluster data.
    #[strum(serialize = "config.cluster-cidr")]
    ConfigClusterCidr,
    /// A new CNI, cluster DNS, cluster domain, agent token or kind of datastore on a server with
    /// cluster data, or a new name for an agent with a bootstrap token.
    #[strum(serialize = "config.fixed")]
    ConfigFixed,
    /// A new server token that the cluster does not accept.
    #[strum(serialize = "config.server-token")]
    ConfigServerToken,
    /// An agent that has the server's token, or would get it.
    #[strum(serialize = "config.agent-token")]
    ConfigAgentToken,
    /// A server or CA that belongs to another cluster than this node does.
    #[strum(serialize = "config.cluster-ca")]
    ConfigClusterCa,
    /// A change that removes `server`, the token or a `tls-san` name from a node that has joined.
    #[strum(serialize = "config.dropped")]
    ConfigDropped,
    /// A profile or ingress that the release does not take, or a flag, feature gate or admission
    /// plugin that it has dropped. It warns of a release that is newer than its list, and of the
    /// other feature gates where the programs of a new minor cannot be asked.
    #[strum(serialize = "config.release")]
    ConfigRelease,
    /// A flag, feature gate, admission plugin or controller that the new release's own program
    /// refuses. It warns if that program could not be asked.
    #[strum(serialize = "config.programs")]
    ConfigPrograms,
    /// A changed HelmChart that loses the cluster's settings, which RKE2 no longer adds to it.
    #[strum(serialize = "config.chart")]
    ConfigChart,
    /// A removed manifest, whose objects RKE2 leaves in the cluster.
    #[strum(serialize = "config.objects-stay")]
    ConfigObjectsStay,
    /// A HelmChart or HelmChartConfig whose `valuesContent` does not parse.
    #[strum(serialize = "config.chart-values")]
    ConfigChartValues,
    /// A HelmChartConfig that has no effect, because no chart has its name and namespace.
    #[strum(serialize = "config.chart-name")]
    ConfigChartName,
    /// `disable-kube-proxy` with a CNI that does not replace kube-proxy, or cannot reach the API
    /// without it.
    #[strum(serialize = "config.kube-proxy")]
    ConfigKubeProxy,
    /// A value of the CNI's chart that does not fit the machine or the cluster: an interface, an
    /// MTU, or Calico's `strictAffinity` with Windows nodes.
    #[strum(serialize = "config.cni-values")]
    ConfigCniValues,
    /// A cluster or service CIDR that overlaps the other one or holds the node's address or name
    /// server, or a `cluster-dns` outside the service CIDR.
    #[strum(serialize = "config.ranges")]
    ConfigRanges,
    /// A Node that lacks a pod range of one of the cluster's IP families.
    #[strum(serialize = "config.dual-stack")]
    ConfigDualStack,
    /// A `resolv.conf` for pods that makes CoreDNS ask itself.
    #[strum(serialize = "config.resolver")]
    ConfigResolver,
    /// A server whose `NO_PROXY` lacks the nodes' network, so that `kubectl logs` goes to the proxy.
    #[strum(serialize = "config.no-proxy")]
    ConfigNoProxy,
    /// A server name that does not resolve.
    #[strum(serialize = "server.dns")]
    ServerDns,
    /// A server that does not answer, or is not ready.
    #[strum(serialize = "server.reachable")]
    ServerReachable,
    /// A server address that speaks plain HTTP.
    #[strum(serialize = "server.tls")]
    ServerTls,
    /// The API's port, or another program, in place of RKE2's port 9345.
    #[strum(serialize = "server.port")]
    ServerPort,
    /// A CA that differs from the pinned one.
    #[strum(serialize = "server.ca", props(firm = true))]
    ServerCa,
    /// A server that cannot prove its CA, for example behind a load balancer that terminates TLS.
    #[strum(serialize = "server.balancer", props(firm = true))]
    ServerBalancer,
    /// A name that is missing from the server's certificate.
    #[strum(serialize = "server.name")]
    ServerName,
    /// Clocks that are more than a minute apart.
    #[strum(serialize = "server.clock")]
    ServerClock,
    /// A token that the server rejects.
    #[strum(serialize = "server.token")]
    ServerToken,
    /// A proxy in the service's environment whose `NO_PROXY` does not cover the server.
    #[strum(serialize = "server.proxy")]
    ServerProxy,
    /// On Windows, a cluster that uses Canal or Cilium.
    #[strum(serialize = "server.cni")]
    ServerCni,
    /// A joining server that differs from its cluster in a setting that all servers must share.
    #[strum(serialize = "server.settings")]
    ServerSettings,
    /// A joining server that cannot reach etcd's members, shares a name or an address with one, or
    /// would announce another address than it reaches them from.
    #[strum(serialize = "server.etcd")]
    ServerEtcd,
    /// A registries.yaml that does not parse, or has an invalid value or an unknown key.
    #[strum(serialize = "registry.file")]
    RegistryFile,
    /// A `system-default-registry` that has a scheme or a login, or is set on an agent.
    #[strum(serialize = "registry.default")]
    RegistryDefault,
    /// A plain HTTP registry that RKE2 would ask over HTTPS, or the reverse.
    #[strum(serialize = "registry.scheme")]
    RegistryScheme,
    /// An endpoint that does not answer, or is not a registry.
    #[strum(serialize = "registry.reachable")]
    RegistryReachable,
    /// A registry certificate that is not trusted.
    #[strum(serialize = "registry.ca")]
    RegistryCa,
    /// A TLS file that is missing or is not PEM.
    #[strum(serialize = "registry.tls-file")]
    RegistryTlsFile,
    /// A password that is rejected or missing. Identity tokens are not tried. A new password
    /// that is rejected stops a start.
    #[strum(serialize = "registry.login")]
    RegistryLogin,
    /// A release whose runtime image is not unpacked, not in an archive and not in a registry.
    #[strum(serialize = "registry.image")]
    RegistryImage,
    /// An image that the cluster runs, and whose tag for a new minor is in none of your registries.
    #[strum(serialize = "registry.release")]
    RegistryRelease,
    /// A bundle whose image archives do not cover the components that the node runs.
    #[strum(serialize = "images.missing")]
    ImagesMissing,
    /// An image archive in a bundle that is not part of the release, and is not installed.
    #[strum(serialize = "images.left-out")]
    ImagesLeftOut,
    /// A control-plane image of the new release that the running containerd cannot pull.
    #[strum(serialize = "images.pull")]
    ImagesPull,
    /// A running node that does not import a bundle's images before the servers are upgraded.
    /// Skipping it leaves that phase out.
    #[strum(serialize = "images.import")]
    ImagesImport,
    /// A file that will not fit, or less than 1 GiB or 5% free for the data dir or the kubelet.
    #[strum(serialize = "host.space")]
    HostSpace,
    /// A prefix or data dir on a noexec mount.
    #[strum(serialize = "host.noexec")]
    HostNoexec,
    /// A read-only mount where RKE2 writes, or a noexec mount for the CNI plugins.
    #[strum(serialize = "host.mounts")]
    HostMounts,
    /// Less than 4 GB of memory.
    #[strum(serialize = "host.memory")]
    HostMemory,
    /// Another program that listens on one of RKE2's ports.
    #[strum(serialize = "host.ports")]
    HostPorts,
    /// No access to the service manager, or a Windows service that is marked for deletion.
    #[strum(serialize = "host.service-manager")]
    HostServiceManager,
    /// A release for another processor.
    #[strum(serialize = "host.arch")]
    HostArch,
    /// The service of the other node type is running.
    #[strum(serialize = "host.other-role")]
    HostOtherRole,
    /// A machine name that Kubernetes refuses, or an `/etc/hosts` without `localhost`.
    #[strum(serialize = "host.name")]
    HostName,
    /// A `node-ip` that this machine does not have.
    #[strum(serialize = "host.address")]
    HostAddress,
    /// No default route.
    #[strum(serialize = "host.default-route")]
    HostDefaultRoute,
    /// A missing cgroup controller, or cgroup v1 with v1.35 or later.
    #[strum(serialize = "host.cgroups")]
    HostCgroups,
    /// No iptables, which pods with a hostPort need.
    #[strum(serialize = "host.iptables")]
    HostIptables,
    /// A running firewalld that blocks RKE2's ports.
    #[strum(serialize = "host.firewalld")]
    HostFirewalld,
    /// A NetworkManager that would manage the CNI's interfaces.
    #[strum(serialize = "host.network-manager")]
    HostNetworkManager,
    /// An enabled nm-cloud-setup, which breaks the routes of pods.
    #[strum(serialize = "host.nm-cloud-setup")]
    HostNmCloudSetup,
    /// Kernel parameters or an `etcd` account that the profile needs and the machine lacks.
    #[strum(serialize = "host.cis")]
    HostCis,
    /// Missing kernel modules for kube-proxy's IPVS mode.
    #[strum(serialize = "host.modules")]
    HostModules,
    /// SELinux enforcing without RKE2's policy.
    #[strum(serialize = "host.selinux")]
    HostSelinux,
    /// A unit whose umask keeps pods from reading their files.
    #[strum(serialize = "host.umask")]
    HostUmask,
    /// A download through a proxy that the service will not have.
    #[strum(serialize = "host.proxy")]
    HostProxy,
    /// A `self update` or `self install` over a binary that belongs to a package.
    #[strum(serialize = "host.package")]
    HostPackage,
    /// A Windows build other than Server 2019, 2022 or 2025.
    #[strum(serialize = "host.windows-build")]
    HostWindowsBuild,
    /// Windows Firewall blocking the kubelet, node ports, VXLAN or BGP.
    #[strum(serialize = "host.firewall")]
    HostFirewall,
    /// On Windows, a feature, a service or a setting that Calico needs to route by BGP.
    #[strum(serialize = "host.bgp")]
    HostBgp,
    /// On Windows, a folder or program of RKE2 or of wins that ordinary users may change.
    #[strum(serialize = "host.access")]
    HostAccess,
    /// No Containers feature. If it only awaits a reboot, the exit code is 3010.
    #[strum(serialize = "host.containers")]
    HostContainers,
    /// RKE2's directories missing from the machine's or the service's PATH, or a read-only
    /// `/etc/profile.d`.
    #[strum(serialize = "host.path")]
    HostPath,
    /// A node that is not healthy.
    #[strum(serialize = "node.health")]
    NodeHealth,
    /// A node that Kubernetes does not report as Ready.
    #[strum(serialize = "node.ready")]
    NodeReady,
    /// A Node that is short of disk, memory or process ids.
    #[strum(serialize = "node.pressure")]
    NodePressure,
    /// A pod of the CNI that does not run, or is not ready although it started over 5 minutes ago.
    #[strum(serialize = "node.network-pod")]
    NodeNetworkPod,
    /// A Node that lacks the kube-proxy that others have, or whose kube-proxy does not work.
    #[strum(serialize = "node.kube-proxy")]
    NodeKubeProxy,
    /// A kubelet that the API server cannot reach, so that `kubectl logs` and `kubectl exec` fail.
    #[strum(serialize = "node.kubelet")]
    NodeKubelet,
    /// Nodes that share an address, or a server's address that an agent cannot use.
    #[strum(serialize = "node.address")]
    NodeAddress,
    /// A job of the system-upgrade-controller that has failed, or does not get through its drain.
    #[strum(serialize = "node.upgrade-job")]
    NodeUpgradeJob,
    /// An `rke2` that is empty, an archive, a web page, or for another processor.
    #[strum(serialize = "node.binary")]
    NodeBinary,
    /// A certificate that has expired. It warns 30 days before.
    #[strum(serialize = "node.certificate")]
    NodeCertificate,
    /// Installed files that are missing or changed.
    #[strum(serialize = "node.drift")]
    NodeDrift,
    /// A run that did not finish.
    #[strum(serialize = "node.interrupted")]
    NodeInterrupted,
    /// A run that was to continue after a reboot, and has failed or is still to come.
    #[strum(serialize = "node.resume")]
    NodeResume,
    /// On Windows, programs of an earlier start that outlived RKE2 and hold its ports.
    #[strum(serialize = "node.orphans")]
    NodeOrphans,
    /// A service that has not been restarted since its files changed.
    #[strum(serialize = "node.restart")]
    NodeRestart,
    /// Another type than the node has. It also warns when only a config file makes a joining node a
    /// server.
    #[strum(serialize = "node.type", props(firm = true))]
    NodeType,
    /// Another prefix than the node has.
    #[strum(serialize = "node.prefix", props(firm = true))]
    NodePrefix,
    /// RPMs mixed with a tarball, or a step that is not possible with RPMs.
    #[strum(serialize = "node.method", props(firm = true))]
    NodeMethod,
    /// A masked unit.
    #[strum(serialize = "node.masked")]
    NodeMasked,
    /// A server that must not start, because a restore, a rejoin or its leaving was interrupted.
    #[strum(serialize = "node.held")]
    NodeHeld,
    /// A node that is to be removed from the cluster while it is Ready.
    #[strum(serialize = "node.alive")]
    NodeAlive,
    /// RPMs, which a system update can upgrade and restart.
    #[strum(serialize = "node.rpm")]
    NodeRpm,
    /// A mirror of the releases on a host that gets RPMs, which do not come from there.
    #[strum(serialize = "node.mirror")]
    NodeMirror,
    /// An uninstall that would delete the cluster's datastore without `--delete-datastore`.
    #[strum(serialize = "node.datastore", props(firm = true))]
    NodeDatastore,
    /// An uninstall with a `--data-dir` that is not this node's.
    #[strum(serialize = "node.data-dir")]
    NodeDataDir,
    /// Files that an uninstall leaves because RKE2 may not have made them.
    #[strum(serialize = "node.spared")]
    NodeSpared,
    /// An uninstall that deletes the node's password.
    #[strum(serialize = "node.password")]
    NodePassword,
    /// Another Kubernetes on the machine, whose shared files an uninstall leaves.
    #[strum(serialize = "node.neighbour")]
    NodeNeighbour,
    /// A bundle with another release than the named one. Skipping it only keeps a dry run from unpacking the bundle.
    #[strum(serialize = "version.bundle")]
    VersionBundle,
    /// An older release than the node has run.
    #[strum(serialize = "version.downgrade")]
    VersionDowngrade,
    /// An upgrade that skips a minor version.
    #[strum(serialize = "version.skip")]
    VersionSkip,
    /// An agent that is or would be newer than the servers, or a server two minors ahead of another.
    #[strum(serialize = "version.skew")]
    VersionSkew,
    /// An API that a client has called, and that the new minor no longer serves.
    #[strum(serialize = "version.apis")]
    VersionApis,
    /// A CRD of yours that a chart of the new minor would take over, or could not update.
    #[strum(serialize = "version.crds")]
    VersionCrds,
    /// A release on the way that the mirror or the bundle does not have for a host.
    #[strum(serialize = "version.files")]
    VersionFiles,
    /// A chart whose job keeps failing, or cannot start.
    #[strum(serialize = "chart.job")]
    ChartJob,
    /// A chart whose Helm release has failed, or is stuck, although its job has ended.
    #[strum(serialize = "chart.release")]
    ChartRelease,
    /// A chart whose job has a pod that no node takes.
    #[strum(serialize = "chart.pending")]
    ChartPending,
    /// A file in a server's `manifests` folder that RKE2 fails to apply.
    #[strum(serialize = "chart.manifest")]
    ChartManifest,
    /// An upgrade of a server without a backup.
    #[strum(serialize = "etcd.snapshot")]
    EtcdSnapshot,
    /// A server whose address is no longer the one that etcd knows.
    #[strum(serialize = "etcd.address")]
    EtcdAddress,
    /// An upgrade to etcd 3.6 from before etcd 3.5.26.
    #[strum(serialize = "etcd.version")]
    EtcdVersion,
    /// A server going back across a minor version. It can be skipped only while the server is
    /// stopped.
    #[strum(serialize = "etcd.downgrade")]
    EtcdDowngrade,
    /// A server that is to rejoin, and is still a member.
    #[strum(serialize = "etcd.member")]
    EtcdMember,
    /// A stop, restart or removal that would cost a working etcd its quorum.
    #[strum(serialize = "etcd.quorum")]
    EtcdQuorum,
    /// An etcd that has no quorum, or a member that does not answer.
    #[strum(serialize = "etcd.health")]
    EtcdHealth,
    /// An alarm of etcd's, which then refuses all writes.
    #[strum(serialize = "etcd.alarm")]
    EtcdAlarm,
    /// RKE2's scheduled snapshots have stopped, have failed, or have a schedule that it cannot read.
    #[strum(serialize = "snapshot.schedule")]
    SnapshotSchedule,
    /// RKE2's newest snapshot has not reached S3.
    #[strum(serialize = "snapshot.upload")]
    SnapshotUpload,
    /// Nodes that take no pods, because no cloud controller has initialised them.
    #[strum(serialize = "pods.cloud-controller")]
    PodsCloudController,
    /// Pods that no Node can take.
    #[strum(serialize = "pods.scheduling")]
    PodsScheduling,
    /// Pods whose image cannot be pulled.
    #[strum(serialize = "pods.image")]
    PodsImage,
    /// Pods that get no network, no volume or no container on their Node.
    #[strum(serialize = "pods.start")]
    PodsStart,
    /// A CoreDNS that does not work, or whose Service leads to no pod.
    #[strum(serialize = "dns.service")]
    DnsService,
    /// A Deployment, StatefulSet or DaemonSet that lacks pods. It only warns of one that is not RKE2's.
    #[strum(serialize = "workload.available")]
    WorkloadAvailable,
    /// A webhook that must approve requests, and has no Service, no ready pod or a shut port.
    #[strum(serialize = "workload.webhook")]
    WorkloadWebhook,
    /// An APIService that is not available, which stalls discovery, Helm and the deletion of namespaces.
    #[strum(serialize = "workload.api-service")]
    WorkloadApiService,
    /// A LoadBalancer Service or an Ingress that nothing in the cluster serves.
    #[strum(serialize = "workload.provider")]
    WorkloadProvider,
    /// A pod that nothing would create again after a drain.
    #[strum(serialize = "drain.unmanaged")]
    DrainUnmanaged,
    /// A PodDisruptionBudget that would keep a drain waiting, as things are now.
    #[strum(serialize = "drain.budget")]
    DrainBudget,
    /// A backup of another cluster than this server's.
    #[strum(serialize = "restore.cluster")]
    RestoreCluster,
    /// A release that is older than the data of a backup, or more than a minor newer.
    #[strum(serialize = "restore.version")]
    RestoreVersion,
    /// Files of yours that a backup does not hold, and that a rebuilt server would lack.
    #[strum(serialize = "restore.left-out")]
    RestoreLeftOut,
    /// Other servers that still run etcd with the data that a restore replaces.
    #[strum(serialize = "restore.peers")]
    RestorePeers,
    /// A change to RKE2 on a node that Rancher has provisioned. It warns on one that only awaits that.
    #[strum(serialize = "rancher.managed")]
    RancherManaged,
    /// Registering a node that already runs RKE2 without Rancher.
    #[strum(serialize = "rancher.standalone")]
    RancherStandalone,
    /// A Rancher agent that is not installed.
    #[strum(serialize = "rancher.installed", props(firm = true))]
    RancherInstalled,
    /// An agent service that runs some other binary.
    #[strum(serialize = "rancher.program", props(firm = true))]
    RancherProgram,
    /// Other directories than the installed agent uses.
    #[strum(serialize = "rancher.places", props(firm = true))]
    RancherPlaces,
    /// Strict mode without a CA, or with an agent that is too old for it. It also finds an agent
    /// that is less strict than Rancher, which can be skipped.
    #[strum(serialize = "rancher.strict", props(firm = true))]
    RancherStrict,
    /// An agent that could not reach or verify Rancher.
    #[strum(serialize = "rancher.connection")]
    RancherConnection,
    /// A config or connection file that the agent would refuse.
    #[strum(serialize = "rancher.files")]
    RancherFiles,
    /// An agent that is down, or has not been restarted since its files changed. Also a restart of
    /// wins with which an older Rancher restarts RKE2.
    #[strum(serialize = "rancher.service")]
    RancherService,
    /// `--rke2-dependency` before the `rke2` service exists.
    #[strum(serialize = "rancher.dependency")]
    RancherDependency,
    /// A change that Rancher's own upgrade job will undo.
    #[strum(serialize = "rancher.upgrade-job")]
    RancherUpgradeJob,
    /// An uninstall that deletes the node's id, or a `--config-dir` in which Rancher's job misses it.
    #[strum(serialize = "rancher.identity")]
    RancherIdentity,
    /// A root certificate that an uninstall leaves because something else added it.
    #[strum(serialize = "rancher.root-store")]
    RancherRootStore,
    /// A change to the agent's proxy, with which Rancher's installer restarts RKE2.
    #[strum(serialize = "rancher.proxy")]
    RancherProxy,
    /// Whether wins can download the CSI proxy, without which it does not start.
    #[strum(serialize = "rancher.csi-proxy")]
    RancherCsiProxy,
    /// Rancher has sent the node no plan, or the agent has not applied it.
    #[strum(serialize = "rancher.plan")]
    RancherPlan,
    /// The agent cannot pull the image of Rancher's installer.
    #[strum(serialize = "rancher.image")]
    RancherImage,
    /// An instruction of Rancher's plan fails.
    #[strum(serialize = "rancher.instruction")]
    RancherInstruction,
    /// A probe of Rancher's plan fails.
    #[strum(serialize = "rancher.probe")]
    RancherProbe,
    /// A registry answered in plain HTTP. For the runtime image, this ends a wait.
    #[strum(serialize = "log.registry-scheme")]
    LogRegistryScheme,
    /// A registry's certificate is not trusted.
    #[strum(serialize = "log.registry-ca")]
    LogRegistryCa,
    /// A registry refused the credentials.
    #[strum(serialize = "log.registry-login")]
    LogRegistryLogin,
    /// RKE2 cannot get its runtime image.
    #[strum(serialize = "log.runtime-image")]
    LogRuntimeImage,
    /// The sandbox image, or the image of a static pod such as etcd, cannot be pulled.
    #[strum(serialize = "log.pod-image")]
    LogPodImage,

    /// The token belongs to another cluster. This ends a wait.
    #[strum(serialize = "log.token-hash")]
    LogTokenHash,
    /// The token is damaged. This ends a wait.
    #[strum(serialize = "log.token-format")]
    LogTokenFormat,
    /// The token differs from the one that encrypted the server's data. This ends a wait.
    #[strum(serialize = "log.token-changed")]
    LogTokenChanged,
    /// The server rejects the token.
    #[strum(serialize = "log.token-rejected")]
    LogTokenRejected,
    /// The server address is not an https:// URL. This ends a wait.
    #[strum(serialize = "log.server-scheme")]
    LogServerScheme,
    /// The server's certificate does not match its CA.
    #[strum(serialize = "log.server-certificate")]
    LogServerCertificate,
    /// The server cannot be reached.
    #[strum(serialize = "log.server-unreachable")]
    LogServerUnreachable,
    /// RKE2 is waiting for its server.
    #[strum(serialize = "log.waiting")]
    LogWaiting,
    /// RKE2 has no server or no token. This ends a wait.
    #[strum(serialize = "log.config-missing")]
    LogConfigMissing,
    /// The cluster knows another node of this name. This ends a wait.
    #[strum(serialize = "log.node-password")]
    LogNodePassword,
    /// The node's name is not the one in its certificate. This ends a wait.
    #[strum(serialize = "log.node-name")]
    LogNodeName,
    /// The server's settings differ from the cluster's. This ends a wait.
    #[strum(serialize = "log.settings-mismatch")]
    LogSettingsMismatch,
    /// The kernel parameters of the CIS profile are not set. This ends a wait.
    #[strum(serialize = "log.cis-sysctl")]
    LogCisSysctl,
    /// The `etcd` account is missing. This ends a wait.
    #[strum(serialize = "log.etcd-account")]
    LogEtcdAccount,
    /// The release does not know the profile. This ends a wait.
    #[strum(serialize = "log.profile")]
    LogProfile,
    /// The machine has no default route.
    #[strum(serialize = "log.default-route")]
    LogDefaultRoute,
    /// The service of the other node type is running. This ends a wait.
    #[strum(serialize = "log.other-role")]
    LogOtherRole,
    /// Windows cannot use the cluster's CNI. This ends a wait.
    #[strum(serialize = "log.cni")]
    LogCni,
    /// On Windows, the CNI or kube-proxy does not start.
    #[strum(serialize = "log.network")]
    LogNetwork,
    /// containerd is not on the service's PATH.
    #[strum(serialize = "log.path")]
    LogPath,
    /// Rancher's agent is strict and has no CA. This ends a wait.
    #[strum(serialize = "log.agent-no-ca")]
    LogAgentNoCa,
    /// The agent's CA did not sign Rancher's certificate. This ends a wait.
    #[strum(serialize = "log.agent-ca")]
    LogAgentCa,
    /// The agent refuses a file's mode or owner. This ends a wait.
    #[strum(serialize = "log.agent-file-mode")]
    LogAgentFileMode,
    /// The agent's connection file is missing or damaged. This ends a wait.
    #[strum(serialize = "log.agent-connection-file")]
    LogAgentConnectionFile,
    /// The agent is holding back a plan until it is restarted.
    #[strum(serialize = "log.agent-interlock")]
    LogAgentInterlock,
    /// The agent cannot reach Rancher.
    #[strum(serialize = "log.agent-unreachable")]
    LogAgentUnreachable,
    /// RKE2 ignores a key in its config.
    #[strum(serialize = "log.unknown-key")]
    LogUnknownKey,
    /// Files in the data dir differ from the cluster's copies. This ends a wait.
    #[strum(serialize = "log.newer-files")]
    LogNewerFiles,
    /// systemd cannot run the service's command.
    #[strum(serialize = "log.unit")]
    LogUnit,
    /// The kernel has killed a process of the service for lack of memory.
    #[strum(serialize = "log.memory")]
    LogMemory,
    /// The kubelet refuses its configuration.
    #[strum(serialize = "log.kubelet-config")]
    LogKubeletConfig,
    /// containerd refuses its configuration.
    #[strum(serialize = "log.containerd-config")]
    LogContainerdConfig,
    /// Another containerd holds the database.
    #[strum(serialize = "log.containerd-lock")]
    LogContainerdLock,
    /// Containers cannot run from this filesystem.
    #[strum(serialize = "log.filesystem")]
    LogFilesystem,
    /// SELinux or AppArmor keeps containers from starting.
    #[strum(serialize = "log.security-module")]
    LogSecurityModule,
    /// The kubelet refuses the manifest of a static pod.
    #[strum(serialize = "log.pod-manifest")]
    LogPodManifest,
    /// Any other reason why the kubelet cannot start a static pod.
    #[strum(serialize = "log.pod-start")]
    LogPodStart,
    /// Pods get no network, although the Node may be Ready.
    #[strum(serialize = "log.pod-network")]
    LogPodNetwork,
    /// Another server has this node's name. This ends a wait.
    #[strum(serialize = "log.etcd-name")]
    LogEtcdName,
    /// etcd knows this server by another address.
    #[strum(serialize = "log.etcd-address")]
    LogEtcdAddress,
    /// This server's etcd data does not match the cluster's members.
    #[strum(serialize = "log.etcd-membership")]
    LogEtcdMembership,
    /// A newer etcd has written the data.
    #[strum(serialize = "log.etcd-version")]
    LogEtcdVersion,
    /// etcd's database is damaged.
    #[strum(serialize = "log.etcd-damaged")]
    LogEtcdDamaged,
    /// etcd's database has reached its quota.
    #[strum(serialize = "log.etcd-full")]
    LogEtcdFull,
    /// Another server is still joining.
    #[strum(serialize = "log.etcd-learner")]
    LogEtcdLearner,
    /// Too few of etcd's members are up.
    #[strum(serialize = "log.etcd-quorum")]
    LogEtcdQuorum,
    /// etcd cannot exchange data with another member.
    #[strum(serialize = "log.etcd-peer")]
    LogEtcdPeer,
    /// The disk or the machine is too slow for etcd.
    #[strum(serialize = "log.etcd-slow")]
    LogEtcdSlow,
    /// A component has ended on a flag, a value or a feature gate.
    #[strum(serialize = "log.argument")]
    LogArgument,
    /// A component has ended because its port is taken.
    #[strum(serialize = "log.port")]
    LogPort,
    /// A component has ended because the machine lacks the address that it is to listen on.
    #[strum(serialize = "log.address")]
    LogAddress,
    /// A component has ended at a limit on open files or inotify.
    #[strum(serialize = "log.limit")]
    LogLimit,
    /// A component has ended because a disk is full.
    #[strum(serialize = "log.space")]
    LogSpace,
    /// A component has ended on a certificate that is not valid now.
    #[strum(serialize = "log.certificate")]
    LogCertificate,
    /// A program is damaged, or is for another processor.
    #[strum(serialize = "log.program")]
    LogProgram,
    /// A component has ended on a file that is missing, or that it may not use.
    #[strum(serialize = "log.file")]
    LogFile,
    /// A component has ended because another one did not answer.
    #[strum(serialize = "log.dependency")]
    LogDependency,
    /// A node has no pod addresses left, or its range does not fit the CNI's.
    #[strum(serialize = "log.pod-addresses")]
    LogPodAddresses,
    /// The kernel lacks a module, a feature or a setting that a component needs.
    #[strum(serialize = "log.kernel")]
    LogKernel,
    /// iptables or ipset is missing, is locked, or does not suit the node's rules.
    #[strum(serialize = "log.iptables")]
    LogIptables,
    /// Pods cannot reach the API at its Service address.
    #[strum(serialize = "log.api-service")]
    LogApiService,
    /// A proxy fails, or gets requests that should go past it.
    #[strum(serialize = "log.proxy")]
    LogProxy,
    /// A name does not resolve, or CoreDNS cannot forward.
    #[strum(serialize = "log.dns")]
    LogDns,
    /// The tunnel between a node and a server is down, or a kubelet cannot be reached.
    #[strum(serialize = "log.tunnel")]
    LogTunnel,
    /// An admission or conversion webhook cannot be called, or denies a request.
    #[strum(serialize = "log.webhook")]
    LogWebhook,
    /// The API server cannot reach an API that a pod serves, such as the metrics API.
    #[strum(serialize = "log.aggregated-api")]
    LogAggregatedApi,
    /// The API does not accept a component's token, or denies it a right.
    #[strum(serialize = "log.credentials")]
    LogCredentials,
    /// containerd's data or a checkpoint of the kubelet is damaged, or Secrets cannot be decrypted.
    #[strum(serialize = "log.store")]
    LogStore,
    /// Kubernetes refuses a name or a label, or cannot find the Node by its name.
    #[strum(serialize = "log.name")]
    LogName,
    /// An object is missing, or the cluster's rules or its release do not allow it.
    #[strum(serialize = "log.object")]
    LogObject,
    /// The cloud controller cannot log in, or cannot match a Node with a machine.
    #[strum(serialize = "log.cloud")]
    LogCloud,
    /// containerd does not answer the kubelet, or lacks a runtime that a pod asks for.
    #[strum(serialize = "log.runtime")]
    LogRuntime,
    /// Any other address that a component cannot reach.
    #[strum(serialize = "log.connection")]
    LogConnection,
    /// A pod of the CNI, DNS, ingress or another add-on refuses its configuration, or keeps ending.
    #[strum(serialize = "log.add-on")]
    LogAddOn,
    /// A joining server has got a list of etcd's members that holds only itself.
    #[strum(serialize = "log.etcd-alone")]
    LogEtcdAlone,
    /// A command that systemd runs before or after RKE2's start fails, or does not end.
    #[strum(serialize = "log.unit-command")]
    LogUnitCommand,
    /// Any other complaint that the stuck component keeps making.
    #[strum(serialize = "log.repeated")]
    LogRepeated,
    /// Any other fatal error.
    #[strum(serialize = "log.fatal")]
    LogFatal,
    /// A host that the cluster file lists as a server and that is an agent, or the reverse.
    #[strum(serialize = "cluster.type", props(firm = true))]
    ClusterType,
    /// A host, a cluster or a backup that has another name than the cluster file.
    #[strum(serialize = "cluster.identity", props(firm = true))]
    ClusterIdentity,
    /// Servers that belong to different etcd clusters, or a server that etcd no longer counts.
    #[strum(serialize = "cluster.split", props(firm = true))]
    ClusterSplit,
    /// A `cluster restore` that has not finished.
    #[strum(serialize = "cluster.restore", props(firm = true))]
    ClusterRestore,
    /// A removal, a restore or an uninstall that would leave a server without its cluster.
    #[strum(serialize = "cluster.quorum", props(firm = true))]
    ClusterQuorum,
    /// An API that does not answer `status` or `doctor`, so that a part of the cluster's health is unknown.
    #[strum(serialize = "cluster.api")]
    ClusterApi,
    /// An `address` that does not lead to this cluster.
    #[strum(serialize = "cluster.address")]
    ClusterAddress,
    /// A setting or a file on a host that no apply has set.
    #[strum(serialize = "cluster.drift")]
    ClusterDrift,
    /// Hosts with different CAs in one cluster file.
    #[strum(serialize = "cluster.ca")]
    ClusterCa,
    /// A cluster that would be created without `--new` or while another may exist, or `--new` on another cluster.
    #[strum(serialize = "cluster.new", props(firm = true))]
    ClusterNew,
    /// Hosts that would have the same Node name or address, or a member whose Node would get another name.
    #[strum(serialize = "cluster.name")]
    ClusterName,
    /// A cluster file whose token is not that of its servers, or is no new one for a rotation.
    #[strum(serialize = "cluster.token")]
    ClusterToken,
    /// A node whose token the cluster no longer accepts, or a server that still runs with an old one.
    #[strum(serialize = "cluster.stale-token")]
    ClusterStaleToken,
    /// A `cluster rotate token` that has not finished, or that could not reach every server or token.
    #[strum(serialize = "cluster.rotation")]
    ClusterRotation,
    /// A release that is two minors ahead of some node, or ahead of a server that `--limit` leaves out.
    #[strum(serialize = "cluster.version")]
    ClusterVersion,
    /// A host or an API that `cluster plan` could not examine.
    #[strum(serialize = "cluster.plan")]
    ClusterPlan,
    /// An even number of etcd servers.
    #[strum(serialize = "cluster.servers")]
    ClusterServers,
    /// A Node that is not in the cluster file.
    #[strum(serialize = "cluster.unlisted")]
    ClusterUnlisted,
    /// A server that would be restarted, added or removed while another is not healthy.
    #[strum(serialize = "cluster.peers")]
    ClusterPeers,
    /// A running node that cannot be given a bundle's images before a server starts the new release.
    #[strum(serialize = "cluster.images")]
    ClusterImages,
    /// A Node that a drain has left cordoned.
    #[strum(serialize = "cluster.cordoned")]
    ClusterCordoned,
    /// A server in maintenance that the command cannot do without.
    #[strum(serialize = "cluster.maintenance", props(firm = true))]
    ClusterMaintenance,
    /// A reboot of the machine that runs the command, or of a jump host, which would end the run.
    #[strum(serialize = "cluster.own-machine")]
    ClusterOwnMachine,
    /// A host that cannot tell whether it needs a reboot, and so gets one.
    #[strum(serialize = "cluster.reboot-need")]
    ClusterRebootNeed,
    /// Another run that has the cluster's lock, or an API that cannot give it.
    #[strum(serialize = "cluster.lock")]
    ClusterLock,
    /// A TCP port of RKE2's that one host cannot reach on another.
    #[strum(serialize = "cluster.port")]
    ClusterPort,
    /// Hosts whose clocks differ by more than a second.
    #[strum(serialize = "cluster.clock")]
    ClusterClock,
    /// Hosts that have the same `/etc/machine-id`.
    #[strum(serialize = "cluster.machine-id")]
    ClusterMachineId,
    /// Servers that differ in a setting that they must share, or hosts with different releases.
    #[strum(serialize = "cluster.settings")]
    ClusterSettings,
    /// A Node that was Ready before a rollout, or has joined in it, and is not Ready.
    #[strum(serialize = "gate.nodes")]
    GateNodes,
    /// A chart that was installed before a rollout, or a new one of RKE2's, that is not installed.
    #[strum(serialize = "gate.charts")]
    GateCharts,
    /// A Deployment, StatefulSet or DaemonSet that has fewer available pods than before a rollout.
    #[strum(serialize = "gate.workloads")]
    GateWorkloads,
    /// A rollout that has begun, and has not passed its last gate.
    #[strum(serialize = "gate.open")]
    GateOpen,
    /// The CNI's UDP port, which one host cannot reach on another.
    #[strum(serialize = "network.port")]
    NetworkPort,
    /// Packets of full size that are lost between hosts, while smaller ones arrive.
    #[strum(serialize = "network.mtu")]
    NetworkMtu,
    /// Checksum offload that breaks packets between hosts. Before the install, it warns of VMware's vmxnet3.
    #[strum(serialize = "network.checksum")]
    NetworkChecksum,
    /// An overlay that carries nothing, or hosts on which the CNI takes the same address.
    #[strum(serialize = "network.overlay")]
    NetworkOverlay,
    /// Pods that have no route, or no answer from their gateway.
    #[strum(serialize = "network.gateway")]
    NetworkGateway,
    /// A host that does not forward its pods' packets, because of `ip_forward` or its firewall.
    #[strum(serialize = "network.forwarding")]
    NetworkForwarding,
    /// A Service that pods cannot reach, as without kube-proxy's rules.
    #[strum(serialize = "network.service")]
    NetworkService,
    /// A CoreDNS that does not resolve the API's name for a pod.
    #[strum(serialize = "network.dns")]
    NetworkDns,
    /// A NetworkPolicy that shuts out the ingress, DNS, a webhook or an API that a pod serves.
    #[strum(serialize = "network.policy")]
    NetworkPolicy,
    /// A pod's host port whose rule is gone from the node, as after a reload of firewalld.
    #[strum(serialize = "network.host-port")]
    NetworkHostPort,
    /// A missing route to another Node's pods.
    #[strum(serialize = "network.route")]
    NetworkRoute,
    /// A CNI config on the node that is of another CNI than the one that runs, and comes first.
    #[strum(serialize = "network.cni-config")]
    NetworkCniConfig,
    /// A downloaded file that `verify` has hashed.
    #[strum(serialize = "verify.asset")]
    VerifyAsset,
    /// The installed files that `verify` has hashed.
    #[strum(serialize = "verify.installed")]
    VerifyInstalled,
}

impl CheckId {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn group(self) -> &'static str {
        self.name().split('.').next().unwrap_or_default()
    }

    pub fn is_firm(self) -> bool {
        self.get_bool("firm") == Some(true)
    }
}
