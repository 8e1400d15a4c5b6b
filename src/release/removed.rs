//! Flags, feature gates and admission plugins that Kubernetes has dropped.
//!
//! A name is here if the programs of one minor knew it and those of a later minor refuse it. That
//! was tried with 1.24, 1.25 and 1.29 to 1.34, so what went in 1.26 to 1.28 stands under 1.29.
//! The names for 1.35 and later are from Kubernetes' changelogs, and from comparing its lists of
//! gates (test/compatibility_lifecycle/reference) of 1.33 and of early 1.36.
//!
//! The gates are not complete for any minor. `--help` leaves out those that are locked, and some
//! go without a word in the changelog. A gate whose last minor is unknown stands under the first
//! that is known to lack it.

use super::Version;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    /// With the config key that gives the component its arguments.
    Flag(&'a str),
    FeatureGate,
    AdmissionPlugin,
}

/// The last minor whose removals are in the table.
pub const NEWEST_KNOWN: u64 = 37;

/// These stand for other gates, and every minor has them.
pub const LASTING_GATES: [&str; 2] = ["AllAlpha", "AllBeta"];

/// The first minor that is known to refuse the names.
const REMOVED: &[(u64, Kind<'static>, &str)] = &[
    (25, Kind::Flag("kubelet-arg"), "experimental-kernel-memcg-notification"),
    (25, Kind::AdmissionPlugin, "PodSecurityPolicy"),
    (
        29,
        Kind::Flag("kube-apiserver-arg"),
        "add-dir-header alsologtostderr identity-lease-duration-seconds \
         identity-lease-renew-interval-seconds log-backtrace-at log-dir log-file \
         log-file-max-size logtostderr master-service-namespace one-output skip-headers \
         skip-log-headers stderrthreshold",
    ),
    (
        29,
        Kind::FeatureGate,
        "CSIInlineVolume CSIMigration CSIMigrationAWS CSIMigrationGCE CSIMigrationvSphere \
         CronJobTimeZone DaemonSetUpdateSurge DelegateFSGroupToCSIDriver DevicePlugins \
         DisableAcceleratorUsageMetrics DownwardAPIHugePages \
         EndpointSliceTerminatingCondition EphemeralContainers GRPCContainerProbe \
         IdentifyPodOS JobMutableNodeSchedulingDirectives JobTrackingWithFinalizers \
         KubeletCredentialProviders LegacyServiceAccountTokenNoAutoGeneration \
         LocalStorageCapacityIsolation MixedProtocolLBService MultiCIDRRangeAllocator \
         NetworkPolicyEndPort NetworkPolicyStatus OpenAPIV3 PodHasNetworkCondition \
         PodSecurity ProbeTerminationGracePeriod RetroactiveDefaultStorageClass \
         SeccompDefault ServiceIPStaticSubrange ServiceInternalTrafficPolicy \
         StatefulSetMinReadySeconds TopologyManager UserNamespacesStatelessPodsSupport \
         WindowsHostProcessContainers",
    ),
    (
        29,
        Kind::Flag("kube-controller-manager-arg"),
        "add-dir-header alsologtostderr enable-taint-manager log-backtrace-at log-dir \
         log-file log-file-max-size logtostderr one-output pod-eviction-timeout skip-headers \
         skip-log-headers stderrthreshold",
    ),
    (
        29,
        Kind::Flag("kube-scheduler-arg"),
        "add-dir-header alsologtostderr lock-object-name lock-object-namespace \
         log-backtrace-at log-dir log-file log-file-max-size logtostderr one-output \
         skip-headers skip-log-headers stderrthreshold",
    ),
    (29, Kind::Flag("kube-proxy-arg"), "udp-timeout"),
    (29, Kind::Flag("kubelet-arg"), "container-runtime master-service-namespace"),
    (
        30,
        Kind::FeatureGate,
        "CSIMigrationAzureFile ExpandedDNSConfig ExperimentalHostUserNamespaceDefaulting \
         IPTablesOwnershipCleanup KubeletPodResources KubeletPodResourcesGetAllocatable \
         ProxyTerminatingEndpoints SecurityContextDeny",
    ),
    (30, Kind::Flag("kubelet-arg"), "azure-container-registry-config"),
    (30, Kind::AdmissionPlugin, "SecurityContextDeny"),
    (31, Kind::Flag("kube-apiserver-arg"), "cloud-provider-gce-l7lb-src-cidrs"),
    (
        31,
        Kind::FeatureGate,
        "APIPriorityAndFairness CSIMigrationRBD CSINodeExpandSecret \
         CustomResourceValidationExpressions InTreePluginAWSUnregister \
         InTreePluginAzureDiskUnregister InTreePluginAzureFileUnregister \
         InTreePluginGCEUnregister InTreePluginOpenStackUnregister InTreePluginRBDUnregister \
         InTreePluginvSphereUnregister JobReadyPods ReadWriteOncePod",
    ),
    (
        31,
        Kind::Flag("kube-controller-manager-arg"),
        "volume-host-allow-local-loopback volume-host-cidr-denylist",
    ),
    (31, Kind::Flag("kube-proxy-arg"), "proxy-port-range"),
    (31, Kind::Flag("kubelet-arg"), "keep-terminated-pod-volumes"),
    (31, Kind::AdmissionPlugin, "PersistentVolumeLabel"),
    (
        32,
        Kind::FeatureGate,
        "CloudDualStackNodeIPs DRAControlPlaneController HPAContainerMetrics KMSv2 \
         LegacyServiceAccountTokenCleanUp MinDomainsInPodTopologySpread \
         NewVolumeManagerReconstruction NodeOutOfServiceVolumeDetach PodHostIPs \
         ServerSideFieldValidation StableLoadBalancerNodeSet ValidatingAdmissionPolicy \
         ZeroLimitedNominalConcurrencyShares",
    ),
    (33, Kind::Flag("kube-apiserver-arg"), "cloud-config cloud-provider"),
    (
        33,
        Kind::FeatureGate,
        "APIListChunking AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AppArmor \
         AppArmorFields CPUManager DisableCloudProviders \
         DisableKubeletCloudCredentialProviders JobPodFailurePolicy \
         KubeProxyDrainingTerminatingNodes PDBUnhealthyPodEvictionPolicy \
         PersistentVolumeLastPhaseTransitionTime RemainingItemCount VolumeCapacityPriority",
    ),
    (
        33,
        Kind::FeatureGate,
        "APISelfSubjectReview CSIMigrationAzureDisk CSIStorageCapacity DynamicKubeletConfig \
         EfficientWatchResumption EndpointSlice ExpandCSIVolumes ExpandInUsePersistentVolumes \
         ExpandPersistentVolumes IPv6DualStack KMSv2KDF ServerSideApply TTLAfterFinished \
         WatchBookmark",
    ),
    (
        34,
        Kind::FeatureGate,
        "DevicePluginCDIDevices ElasticIndexedJob LegacySidecarContainers PodDisruptionConditions \
         StatefulSetStartOrdinal",
    ),
    (34, Kind::Flag("kubelet-arg"), "cloud-config register-schedulable"),
    (
        35,
        Kind::FeatureGate,
        "AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation \
         LoadBalancerIPMode StatefulSetAutoDeletePVC \
         SizeMemoryBackedVolumes StrictCostEnforcementForVAP \
         StrictCostEnforcementForWebhooks UserNamespacesPodSecurityStandards",
    ),
    (35, Kind::Flag("kubelet-arg"), "pod-infra-container-image"),
    (
        36,
        Kind::FeatureGate,
        "CSIMigrationPortworx HonorPVReclaimPolicy InTreePluginPortworxUnregister \
         MemoryManager PodIndexLabel ServiceTrafficDistribution \
         StructuredAuthorizationConfiguration TopologyAwareHints \
         WatchFromStorageWithoutResourceVersion",
    ),
    (
        37,
        Kind::FeatureGate,
        "APIServerTracing AnyVolumeDataSource BtreeWatchCache ConsistentListFromCache \
         OrderedNamespaceDeletion PreventStaticPodAPIReferences RelaxedDNSSearchValidation \
         ResilientWatchCacheInitialization RetryGenerateName SidecarContainers \
         StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf",
    ),
    (37, Kind::Flag("kube-controller-manager-arg"), "concurrent-service-syncs"),
    (
        37,
        Kind::Flag("kubelet-arg"),
        "application-metrics-count-limit boot-id-file container-hints containerd \
         containerd-namespace enable-load-reader event-storage-age-limit \
         event-storage-event-limit global-housekeeping-interval log-cadvisor-usage \
         machine-id-file storage-driver-buffer-duration storage-driver-db storage-driver-host \
         storage-driver-password storage-driver-secure storage-driver-table storage-driver-user",
    ),
];

pub fn is_refused(version: &Version, kind: Kind<'_>, name: &str) -> bool {
    REMOVED.iter().any(|(minor, its_kind, names)| {
        version.kubernetes.minor >= *minor
            && *its_kind == kind
            && names.split(' ').any(|each| each == name)
    })
}
