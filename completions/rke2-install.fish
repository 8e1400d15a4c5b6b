# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_rke2_install_global_optspecs
    string join \n interactive version= channel= commit= arch= windows-build= artifact-path= artifact-url= channel-url= sha256= download-ca= retries= stall-timeout= method= rpm-url= agent-images-dir= type= prefix= data-dir= founder= server= token= token-file= ca-file= c/ca-checksum= strict-verify= node-name= node-ip= node-label= node-taint= tls-san= cni= profile= set= unset= config-from= registries-from= manifest= restart no-start no-wait wait-ready prepare-host reboot proxy= no-proxy= start enable root= dry-run json timeout= skip-check= y/yes v/verbose q/quiet h/help
end

function __fish_rke2_install_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_rke2_install_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_rke2_install_using_subcommand
    set -l cmd (__fish_rke2_install_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c rke2-install -n "__fish_rke2_install_needs_command" -l version -d 'The release: v1.33.1+rke2r1, v1.33.1 or v1.33 [INSTALL_RKE2_VERSION]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l channel -d 'stable, latest, testing or v1.33 [INSTALL_RKE2_CHANNEL]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l commit -d 'A development build [INSTALL_RKE2_COMMIT]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l arch -d 'The processor that it is for [ARCH]' -r -f -a "amd64\t''
arm64\t''"
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l windows-build -d 'Whose image archive to take: 2019, 2022 or 2025 [default: this machine\'s]' -r -f -a "1809\t''
ltsc2022\t''
2025\t''"
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l artifact-path -d 'A folder with the tarball, the checksum list and any image archives; needs no network [INSTALL_RKE2_ARTIFACT_PATH]' -r -F
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l artifact-url -d 'A mirror of the releases [INSTALL_RKE2_ARTIFACT_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l channel-url -d 'Another channel server [INSTALL_RKE2_CHANNEL_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l sha256 -d 'Require this checksum of the tarball, or of the named file' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l method -d 'tar or rpm; by default rpm where there is yum, as in install.sh [INSTALL_RKE2_METHOD]' -r -f -a "tar\t''
rpm\t''"
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l rpm-url -d 'A mirror of RKE2\'s RPM site; implies --method rpm' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l agent-images-dir -d 'Where image archives go [INSTALL_RKE2_AGENT_IMAGES_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l type -d 'The kind of node: by default agent with --server or on Windows, else server [INSTALL_RKE2_TYPE]' -r -f -a "server\t''
agent\t''"
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l prefix -d 'Where the programs go, by default /usr/local [INSTALL_RKE2_TAR_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l data-dir -d 'RKE2\'s data, by default /var/lib/rancher/rke2 [RKE2_DATA_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l founder -d 'Of servers that share one command line, the one with this name or address founds the cluster' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l server -d 'The server to join: https://HOST:9345, or HOST [RKE2_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l token -d 'The cluster\'s token [RKE2_TOKEN]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l token-file -d 'Read the token from a file, or - for stdin [RKE2_TOKEN_FILE]' -r -F
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l ca-file -d 'The CA that the server must have' -r -F
complete -c rke2-install -n "__fish_rke2_install_needs_command" -s c -l ca-checksum -d 'The SHA-256 of the server\'s /cacerts [CATTLE_CA_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l strict-verify -d 'Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l node-name -d 'The node\'s name in the cluster' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l node-ip -d 'The node\'s address; auto takes the one on the default route' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l node-label -d 'A label to register the node with' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l node-taint -d 'A taint to register the node with' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l tls-san -d 'Servers: another name for the certificate' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l cni -d 'Servers: the network plugin' -r -f -a "canal\t''
calico\t''
cilium\t''
flannel\t''
multus\t''
none\t''"
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l profile -d 'A hardening profile, with the account and kernel parameters that it needs: cis or etcd' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l set -d 'Set any key; KEY+=VALUE adds to a list' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l unset -d 'Remove a key' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l config-from -d 'Replace config.yaml with this file; flags apply on top' -r -F
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l registries-from -d 'Replace registries.yaml with this file' -r -F
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l manifest -d 'Servers: a manifest for RKE2 to apply' -r -F
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l interactive -d 'Ask what to do; the default on a terminal with no arguments'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l restart -d 'Restart a running service if anything has changed'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l no-start -d 'Start nothing and contact no cluster, as for an image'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l no-wait -d 'Do not wait for the node to be healthy'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l wait-ready -d 'Also wait until Kubernetes calls the node Ready, which needs a CNI'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l prepare-host -d 'Set up NetworkManager, kernel modules and firewalld; on Windows, the Containers feature'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l reboot -d 'Windows: reboot if that takes one, and then go on'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l start -d 'Enable and start the service; --server and the token flags imply it'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l enable -d 'Start the service at boot'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "install" -d 'Install a release, write its config, and start it if asked (the default)'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "upgrade" -d 'Move to a later release, restart, and go back if that fails'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "rollback" -d 'Return to the previous release'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "uninstall" -d 'Stop everything and remove RKE2'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "configure" -d 'Change the config and PATH only'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "status" -d 'Show what is installed and running'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "doctor" -d 'Check everything, and say why a node does not come up'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "generate" -d 'Print a kubeconfig, a join command, user data, upgrade plans or manuals'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "rancher" -d 'Register with Rancher, and look after its agent'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "download" -d 'Fetch and verify a release, without installing it'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "verify" -d 'Hash downloaded and installed files anew'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "extract" -d 'Unpack a downloaded release, without installing it'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "job" -d 'What the jobs of `generate upgrade-plan` run'
complete -c rke2-install -n "__fish_rke2_install_needs_command" -f -a "self" -d 'Look after this tool itself'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l version -d 'The release: v1.33.1+rke2r1, v1.33.1 or v1.33 [INSTALL_RKE2_VERSION]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l channel -d 'stable, latest, testing or v1.33 [INSTALL_RKE2_CHANNEL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l commit -d 'A development build [INSTALL_RKE2_COMMIT]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l arch -d 'The processor that it is for [ARCH]' -r -f -a "amd64\t''
arm64\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l windows-build -d 'Whose image archive to take: 2019, 2022 or 2025 [default: this machine\'s]' -r -f -a "1809\t''
ltsc2022\t''
2025\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l artifact-path -d 'A folder with the tarball, the checksum list and any image archives; needs no network [INSTALL_RKE2_ARTIFACT_PATH]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l artifact-url -d 'A mirror of the releases [INSTALL_RKE2_ARTIFACT_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l channel-url -d 'Another channel server [INSTALL_RKE2_CHANNEL_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l sha256 -d 'Require this checksum of the tarball, or of the named file' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l method -d 'tar or rpm; by default rpm where there is yum, as in install.sh [INSTALL_RKE2_METHOD]' -r -f -a "tar\t''
rpm\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l rpm-url -d 'A mirror of RKE2\'s RPM site; implies --method rpm' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l agent-images-dir -d 'Where image archives go [INSTALL_RKE2_AGENT_IMAGES_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l type -d 'The kind of node: by default agent with --server or on Windows, else server [INSTALL_RKE2_TYPE]' -r -f -a "server\t''
agent\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l prefix -d 'Where the programs go, by default /usr/local [INSTALL_RKE2_TAR_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l data-dir -d 'RKE2\'s data, by default /var/lib/rancher/rke2 [RKE2_DATA_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l founder -d 'Of servers that share one command line, the one with this name or address founds the cluster' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l server -d 'The server to join: https://HOST:9345, or HOST [RKE2_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l token -d 'The cluster\'s token [RKE2_TOKEN]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l token-file -d 'Read the token from a file, or - for stdin [RKE2_TOKEN_FILE]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l ca-file -d 'The CA that the server must have' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -s c -l ca-checksum -d 'The SHA-256 of the server\'s /cacerts [CATTLE_CA_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l strict-verify -d 'Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l node-name -d 'The node\'s name in the cluster' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l node-ip -d 'The node\'s address; auto takes the one on the default route' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l node-label -d 'A label to register the node with' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l node-taint -d 'A taint to register the node with' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l tls-san -d 'Servers: another name for the certificate' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l cni -d 'Servers: the network plugin' -r -f -a "canal\t''
calico\t''
cilium\t''
flannel\t''
multus\t''
none\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l profile -d 'A hardening profile, with the account and kernel parameters that it needs: cis or etcd' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l set -d 'Set any key; KEY+=VALUE adds to a list' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l unset -d 'Remove a key' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l config-from -d 'Replace config.yaml with this file; flags apply on top' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l registries-from -d 'Replace registries.yaml with this file' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l manifest -d 'Servers: a manifest for RKE2 to apply' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l interactive -d 'Ask what to do; the default on a terminal with no arguments'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l restart -d 'Restart a running service if anything has changed'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l no-start -d 'Start nothing and contact no cluster, as for an image'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l no-wait -d 'Do not wait for the node to be healthy'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l wait-ready -d 'Also wait until Kubernetes calls the node Ready, which needs a CNI'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l prepare-host -d 'Set up NetworkManager, kernel modules and firewalld; on Windows, the Containers feature'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l reboot -d 'Windows: reboot if that takes one, and then go on'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l start -d 'Enable and start the service; --server and the token flags imply it'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l enable -d 'Start the service at boot'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand install" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l version -d 'The release: v1.33.1+rke2r1, v1.33.1 or v1.33 [INSTALL_RKE2_VERSION]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l channel -d 'stable, latest, testing or v1.33 [INSTALL_RKE2_CHANNEL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l commit -d 'A development build [INSTALL_RKE2_COMMIT]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l arch -d 'The processor that it is for [ARCH]' -r -f -a "amd64\t''
arm64\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l windows-build -d 'Whose image archive to take: 2019, 2022 or 2025 [default: this machine\'s]' -r -f -a "1809\t''
ltsc2022\t''
2025\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l artifact-path -d 'A folder with the tarball, the checksum list and any image archives; needs no network [INSTALL_RKE2_ARTIFACT_PATH]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l artifact-url -d 'A mirror of the releases [INSTALL_RKE2_ARTIFACT_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l channel-url -d 'Another channel server [INSTALL_RKE2_CHANNEL_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l sha256 -d 'Require this checksum of the tarball, or of the named file' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l method -d 'tar or rpm; by default rpm where there is yum, as in install.sh [INSTALL_RKE2_METHOD]' -r -f -a "tar\t''
rpm\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l rpm-url -d 'A mirror of RKE2\'s RPM site; implies --method rpm' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l agent-images-dir -d 'Where image archives go [INSTALL_RKE2_AGENT_IMAGES_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l type -d 'The kind of node: by default agent with --server or on Windows, else server [INSTALL_RKE2_TYPE]' -r -f -a "server\t''
agent\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l prefix -d 'Where the programs go, by default /usr/local [INSTALL_RKE2_TAR_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l data-dir -d 'RKE2\'s data, by default /var/lib/rancher/rke2 [RKE2_DATA_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l founder -d 'Of servers that share one command line, the one with this name or address founds the cluster' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l server -d 'The server to join: https://HOST:9345, or HOST [RKE2_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l token -d 'The cluster\'s token [RKE2_TOKEN]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l token-file -d 'Read the token from a file, or - for stdin [RKE2_TOKEN_FILE]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l ca-file -d 'The CA that the server must have' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -s c -l ca-checksum -d 'The SHA-256 of the server\'s /cacerts [CATTLE_CA_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l strict-verify -d 'Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l node-name -d 'The node\'s name in the cluster' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l node-ip -d 'The node\'s address; auto takes the one on the default route' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l node-label -d 'A label to register the node with' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l node-taint -d 'A taint to register the node with' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l tls-san -d 'Servers: another name for the certificate' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l cni -d 'Servers: the network plugin' -r -f -a "canal\t''
calico\t''
cilium\t''
flannel\t''
multus\t''
none\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l profile -d 'A hardening profile, with the account and kernel parameters that it needs: cis or etcd' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l set -d 'Set any key; KEY+=VALUE adds to a list' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l unset -d 'Remove a key' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l config-from -d 'Replace config.yaml with this file; flags apply on top' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l registries-from -d 'Replace registries.yaml with this file' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l manifest -d 'Servers: a manifest for RKE2 to apply' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l restart -d 'Restart a running service if anything has changed'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l no-start -d 'Start nothing and contact no cluster, as for an image'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l no-wait -d 'Do not wait for the node to be healthy'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l wait-ready -d 'Also wait until Kubernetes calls the node Ready, which needs a CNI'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l prepare-host -d 'Set up NetworkManager, kernel modules and firewalld; on Windows, the Containers feature'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l reboot -d 'Windows: reboot if that takes one, and then go on'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand upgrade" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -l no-wait -d 'Do not wait for the node to be healthy'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -l wait-ready -d 'Also wait until Kubernetes calls the node Ready, which needs a CNI'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rollback" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l prefix -d 'Where RKE2 is, if neither its service nor a receipt tells [INSTALL_RKE2_TAR_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l data-dir -d 'The data dir, if the config does not tell [RKE2_DATA_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l keep-data -d 'Keep the data dir, the config, the node\'s password and the kubelet\'s directory'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l delete-datastore -d 'Delete a server\'s etcd data and snapshots too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand uninstall" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l type -d 'The kind of node: by default agent with --server or on Windows, else server [INSTALL_RKE2_TYPE]' -r -f -a "server\t''
agent\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l prefix -d 'Where the programs go, by default /usr/local [INSTALL_RKE2_TAR_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l data-dir -d 'RKE2\'s data, by default /var/lib/rancher/rke2 [RKE2_DATA_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l founder -d 'Of servers that share one command line, the one with this name or address founds the cluster' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l server -d 'The server to join: https://HOST:9345, or HOST [RKE2_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l token -d 'The cluster\'s token [RKE2_TOKEN]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l token-file -d 'Read the token from a file, or - for stdin [RKE2_TOKEN_FILE]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l ca-file -d 'The CA that the server must have' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -s c -l ca-checksum -d 'The SHA-256 of the server\'s /cacerts [CATTLE_CA_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l strict-verify -d 'Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l node-name -d 'The node\'s name in the cluster' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l node-ip -d 'The node\'s address; auto takes the one on the default route' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l node-label -d 'A label to register the node with' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l node-taint -d 'A taint to register the node with' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l tls-san -d 'Servers: another name for the certificate' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l cni -d 'Servers: the network plugin' -r -f -a "canal\t''
calico\t''
cilium\t''
flannel\t''
multus\t''
none\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l profile -d 'A hardening profile, with the account and kernel parameters that it needs: cis or etcd' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l set -d 'Set any key; KEY+=VALUE adds to a list' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l unset -d 'Remove a key' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l config-from -d 'Replace config.yaml with this file; flags apply on top' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l registries-from -d 'Replace registries.yaml with this file' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l manifest -d 'Servers: a manifest for RKE2 to apply' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l restart -d 'Restart a running service if anything has changed'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l no-start -d 'Start nothing and contact no cluster, as for an image'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l no-wait -d 'Do not wait for the node to be healthy'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l wait-ready -d 'Also wait until Kubernetes calls the node Ready, which needs a CNI'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l prepare-host -d 'Set up NetworkManager, kernel modules and firewalld; on Windows, the Containers feature'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l reboot -d 'Windows: reboot if that takes one, and then go on'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand configure" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -l wait -d 'Wait until the node is healthy'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -l wait-ready -d 'Wait until it is healthy and Kubernetes calls it Ready'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand status" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l report -d 'Also write the findings, versions, config and logs, without secrets' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l type -d 'Before an install: the kind of node to check for' -r -f -a "server\t''
agent\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l version -d 'The release whose runtime image to look for [default: the installed one]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l server -d 'The server to join: https://HOST:9345, or HOST [RKE2_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l token -d 'The cluster\'s token [RKE2_TOKEN]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l token-file -d 'Read the token from a file, or - for stdin [RKE2_TOKEN_FILE]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l ca-file -d 'The CA that the server must have' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -s c -l ca-checksum -d 'The SHA-256 of the server\'s /cacerts [CATTLE_CA_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l strict-verify -d 'Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and not __fish_seen_subcommand_from kubeconfig join cloud-init userdata upgrade-plan completions man" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and not __fish_seen_subcommand_from kubeconfig join cloud-init userdata upgrade-plan completions man" -f -a "kubeconfig" -d 'On a server: the administrator\'s kubeconfig, for use on another machine'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and not __fish_seen_subcommand_from kubeconfig join cloud-init userdata upgrade-plan completions man" -f -a "join" -d 'On a server: the command that joins another node'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and not __fish_seen_subcommand_from kubeconfig join cloud-init userdata upgrade-plan completions man" -f -a "cloud-init" -d 'A cloud-config that fetches this tool and runs it with the other options'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and not __fish_seen_subcommand_from kubeconfig join cloud-init userdata upgrade-plan completions man" -f -a "userdata" -d 'The same as a shell script, or with --os windows in PowerShell'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and not __fish_seen_subcommand_from kubeconfig join cloud-init userdata upgrade-plan completions man" -f -a "upgrade-plan" -d 'Plans with which system-upgrade-controller upgrades a whole cluster'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and not __fish_seen_subcommand_from kubeconfig join cloud-init userdata upgrade-plan completions man" -f -a "completions" -d 'Completions for bash, zsh, fish or powershell'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and not __fish_seen_subcommand_from kubeconfig join cloud-init userdata upgrade-plan completions man" -f -a "man" -d 'The man page, or with --output a folder of them all'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -l address -d 'The name or address by which others reach this server [default: the first tls-san, else its own]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -l output -d 'Write it there; only the owner can read what may hold secrets' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from kubeconfig" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l type -d 'The kind of node that joins' -r -f -a "server\t''
agent\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l os -d 'Its system' -r -f -a "linux\t''
windows\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l address -d 'The name or address by which others reach this server [default: the first tls-san, else its own]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l output -d 'Write it there; only the owner can read what may hold secrets' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from join" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l installer-url -d 'Where the machine gets this tool\'s bare program' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l installer-sha256 -d 'That program\'s checksum' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l os -d 'The machine\'s system' -r -f -a "linux\t''
windows\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l output -d 'Write it there; only the owner can read what may hold secrets' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from cloud-init" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l installer-url -d 'Where the machine gets this tool\'s bare program' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l installer-sha256 -d 'That program\'s checksum' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l os -d 'The machine\'s system' -r -f -a "linux\t''
windows\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l output -d 'Write it there; only the owner can read what may hold secrets' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from userdata" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l version -d 'The release of RKE2; with --rancher-agent, Rancher\'s own version' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l image -d 'An image of this tool, with a tag or digest' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l windows-image -d 'The image for Windows nodes [default: the same]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l concurrency -d 'How many agents of each system to take at once' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l namespace -d 'The controller\'s [default: system-upgrade, or with --rancher-agent cattle-system]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l service-account -d 'The jobs\' [default: system-upgrade, or with --rancher-agent system-upgrade-controller]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l output -d 'Write it there; only the owner can read what may hold secrets' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l rancher-agent -d 'Upgrade Rancher\'s agent on every node, and not RKE2'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l drain -d 'Drain each agent first; otherwise it is only cordoned'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l cordon-windows -d 'Cordon or drain Windows nodes too, for which the controller needs a kubectl image'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from upgrade-plan" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -l shell -d 'The shell; the word alone will do' -r -f -a "bash\t''
elvish\t''
fish\t''
powershell\t''
zsh\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -l output -d 'Write it there; only the owner can read what may hold secrets' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from completions" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -l output -d 'Write it there; only the owner can read what may hold secrets' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand generate; and __fish_seen_subcommand_from man" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and not __fish_seen_subcommand_from register upgrade configure uninstall" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and not __fish_seen_subcommand_from register upgrade configure uninstall" -f -a "register" -d 'Install the agent and make this machine a node of a cluster in Rancher'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and not __fish_seen_subcommand_from register upgrade configure uninstall" -f -a "upgrade" -d 'Replace the agent\'s program, and go back if it does not stay up'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and not __fish_seen_subcommand_from register upgrade configure uninstall" -f -a "configure" -d 'Change strict mode, the CA or another setting of the agent'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and not __fish_seen_subcommand_from register upgrade configure uninstall" -f -a "uninstall" -d 'Remove the agent, but not RKE2'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s n -l node-name -d 'The node\'s name [CATTLE_NODE_NAME]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l address -d 'An IP address, an interface, or a keyword such as awspublic [CATTLE_ADDRESS]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s i -l internal-address -d 'The same, for traffic within the cluster [CATTLE_INTERNAL_ADDRESS]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l metadata-url -d 'Ask this service about a keyword, in place of the cloud\'s usual one' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s l -l label -d 'A label, in addition to the variable\'s [CATTLE_LABELS]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l taints -d 'A taint, in addition to the variable\'s [CATTLE_TAINTS]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l agent-version -d 'A release of system-agent or wins, such as v0.3.16' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l agent-release-url -d 'A mirror of those releases' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l agent-url -d 'The program\'s address [CATTLE_AGENT_BINARY_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l agent-file -d 'The program itself [CATTLE_AGENT_BINARY_LOCAL_LOCATION]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l sha256 -d 'Require this checksum of it [CATTLE_AGENT_BINARY_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l arch -d 'The processor that it is for [ARCH]' -r -f -a "amd64\t''
arm64\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s s -l server -d 'Its address, by default the one that the agent uses [CATTLE_SERVER]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s t -l token -d 'The cluster\'s registration token; with it the agent gets Rancher\'s current CA [CATTLE_TOKEN]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l token-file -d 'Read the token from a file, or - for stdin' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l ca-file -d 'The CA that the server must have' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s c -l ca-checksum -d 'The SHA-256 of the server\'s /cacerts [CATTLE_CA_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l strict-verify -d 'Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l debug -d 'Log in detail [CATTLE_WINS_DEBUG, CATTLE_AGENT_LOGLEVEL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l delayed-start -d 'Windows: start wins some time after boot [CATTLE_ENABLE_WINS_DELAYED_START]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l rke2-dependency -d 'Windows: start rke2 only after wins [CATTLE_ENABLE_WINS_SERVICE_DEPENDENCY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l config-dir -d 'The agent\'s config and id [CATTLE_AGENT_CONFIG_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l var-dir -d 'Its connection file and plans [CATTLE_AGENT_VAR_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l prefix -d 'Its program goes into bin there [CATTLE_AGENT_BIN_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s w -l worker -d 'Run workloads [CATTLE_ROLE_WORKER]'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s p -l controlplane -d 'Run the control plane [CATTLE_ROLE_CONTROLPLANE]'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s e -l etcd -d 'Run etcd [CATTLE_ROLE_ETCD]'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s a -l all-roles -d 'All three'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l no-roles -d 'None of them, as in a machine pool [CATTLE_ROLE_NONE]'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l no-start -d 'Install the agent, but take no identity and start nothing, as for an image'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l prepare-host -d 'Set up NetworkManager, kernel modules and firewalld; on Windows, the Containers feature'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l reboot -d 'Windows: reboot if that takes one, and then go on'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l no-wait -d 'Do not wait to see that the agent stays up, and so do not roll back'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from register" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l agent-version -d 'A release of system-agent or wins, such as v0.3.16' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l agent-release-url -d 'A mirror of those releases' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l agent-url -d 'The program\'s address [CATTLE_AGENT_BINARY_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l agent-file -d 'The program itself [CATTLE_AGENT_BINARY_LOCAL_LOCATION]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l sha256 -d 'Require this checksum of it [CATTLE_AGENT_BINARY_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l arch -d 'The processor that it is for [ARCH]' -r -f -a "amd64\t''
arm64\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -s s -l server -d 'Its address, by default the one that the agent uses [CATTLE_SERVER]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -s t -l token -d 'The cluster\'s registration token; with it the agent gets Rancher\'s current CA [CATTLE_TOKEN]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l token-file -d 'Read the token from a file, or - for stdin' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l ca-file -d 'The CA that the server must have' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -s c -l ca-checksum -d 'The SHA-256 of the server\'s /cacerts [CATTLE_CA_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l strict-verify -d 'Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l debug -d 'Log in detail [CATTLE_WINS_DEBUG, CATTLE_AGENT_LOGLEVEL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l delayed-start -d 'Windows: start wins some time after boot [CATTLE_ENABLE_WINS_DELAYED_START]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l rke2-dependency -d 'Windows: start rke2 only after wins [CATTLE_ENABLE_WINS_SERVICE_DEPENDENCY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l config-dir -d 'The agent\'s config and id [CATTLE_AGENT_CONFIG_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l var-dir -d 'Its connection file and plans [CATTLE_AGENT_VAR_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l prefix -d 'Its program goes into bin there [CATTLE_AGENT_BIN_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l no-wait -d 'Do not wait to see that the agent stays up, and so do not roll back'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from upgrade" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -s s -l server -d 'Its address, by default the one that the agent uses [CATTLE_SERVER]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -s t -l token -d 'The cluster\'s registration token; with it the agent gets Rancher\'s current CA [CATTLE_TOKEN]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l token-file -d 'Read the token from a file, or - for stdin' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l ca-file -d 'The CA that the server must have' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -s c -l ca-checksum -d 'The SHA-256 of the server\'s /cacerts [CATTLE_CA_CHECKSUM]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l strict-verify -d 'Trust that CA alone, and refuse to go on without one [STRICT_VERIFY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l debug -d 'Log in detail [CATTLE_WINS_DEBUG, CATTLE_AGENT_LOGLEVEL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l delayed-start -d 'Windows: start wins some time after boot [CATTLE_ENABLE_WINS_DELAYED_START]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l rke2-dependency -d 'Windows: start rke2 only after wins [CATTLE_ENABLE_WINS_SERVICE_DEPENDENCY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l config-dir -d 'The agent\'s config and id [CATTLE_AGENT_CONFIG_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l var-dir -d 'Its connection file and plans [CATTLE_AGENT_VAR_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l prefix -d 'Its program goes into bin there [CATTLE_AGENT_BIN_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l no-wait -d 'Do not wait to see that the agent stays up, and so do not roll back'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from configure" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -l config-dir -d 'The agent\'s config and id [CATTLE_AGENT_CONFIG_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -l var-dir -d 'Its connection file and plans [CATTLE_AGENT_VAR_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -l prefix -d 'Its program goes into bin there [CATTLE_AGENT_BIN_PREFIX]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand rancher; and __fish_seen_subcommand_from uninstall" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l version -d 'The release: v1.33.1+rke2r1, v1.33.1 or v1.33 [INSTALL_RKE2_VERSION]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l channel -d 'stable, latest, testing or v1.33 [INSTALL_RKE2_CHANNEL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l commit -d 'A development build [INSTALL_RKE2_COMMIT]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l arch -d 'The processor that it is for [ARCH]' -r -f -a "amd64\t''
arm64\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l windows-build -d 'Whose image archive to take: 2019, 2022 or 2025 [default: this machine\'s]' -r -f -a "1809\t''
ltsc2022\t''
2025\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l artifact-path -d 'A folder with the tarball, the checksum list and any image archives; needs no network [INSTALL_RKE2_ARTIFACT_PATH]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l artifact-url -d 'A mirror of the releases [INSTALL_RKE2_ARTIFACT_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l channel-url -d 'Another channel server [INSTALL_RKE2_CHANNEL_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l sha256 -d 'Require this checksum of the tarball, or of the named file' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l os -d 'The system that the release is for [default: this one]' -r -f -a "linux\t''
windows\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l data-dir -d 'The data dir that holds the release store [RKE2_DATA_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l images -d 'Also download image archives: the combined one, or the core and these' -r -f -a "core\t''
canal\t''
calico\t''
cilium\t''
flannel\t''
multus\t''
harvester\t''
vsphere\t''
traefik\t''
ingress-nginx\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l output -d 'Use this folder in place of the release store' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand download" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l version -d 'The release: v1.33.1+rke2r1, v1.33.1 or v1.33 [INSTALL_RKE2_VERSION]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l channel -d 'stable, latest, testing or v1.33 [INSTALL_RKE2_CHANNEL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l commit -d 'A development build [INSTALL_RKE2_COMMIT]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l arch -d 'The processor that it is for [ARCH]' -r -f -a "amd64\t''
arm64\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l windows-build -d 'Whose image archive to take: 2019, 2022 or 2025 [default: this machine\'s]' -r -f -a "1809\t''
ltsc2022\t''
2025\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l artifact-path -d 'A folder with the tarball, the checksum list and any image archives; needs no network [INSTALL_RKE2_ARTIFACT_PATH]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l artifact-url -d 'A mirror of the releases [INSTALL_RKE2_ARTIFACT_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l channel-url -d 'Another channel server [INSTALL_RKE2_CHANNEL_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l sha256 -d 'Require this checksum of the tarball, or of the named file' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l os -d 'The system that the release is for [default: this one]' -r -f -a "linux\t''
windows\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l data-dir -d 'The data dir that holds the release store [RKE2_DATA_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l images -d 'Also download image archives: the combined one, or the core and these' -r -f -a "core\t''
canal\t''
calico\t''
cilium\t''
flannel\t''
multus\t''
harvester\t''
vsphere\t''
traefik\t''
ingress-nginx\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l output -d 'Use this folder in place of the release store' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand verify" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l version -d 'The release: v1.33.1+rke2r1, v1.33.1 or v1.33 [INSTALL_RKE2_VERSION]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l channel -d 'stable, latest, testing or v1.33 [INSTALL_RKE2_CHANNEL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l commit -d 'A development build [INSTALL_RKE2_COMMIT]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l arch -d 'The processor that it is for [ARCH]' -r -f -a "amd64\t''
arm64\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l windows-build -d 'Whose image archive to take: 2019, 2022 or 2025 [default: this machine\'s]' -r -f -a "1809\t''
ltsc2022\t''
2025\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l artifact-path -d 'A folder with the tarball, the checksum list and any image archives; needs no network [INSTALL_RKE2_ARTIFACT_PATH]' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l artifact-url -d 'A mirror of the releases [INSTALL_RKE2_ARTIFACT_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l channel-url -d 'Another channel server [INSTALL_RKE2_CHANNEL_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l sha256 -d 'Require this checksum of the tarball, or of the named file' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l os -d 'The system that the release is for [default: this one]' -r -f -a "linux\t''
windows\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l data-dir -d 'The data dir that holds the release store [RKE2_DATA_DIR]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l images -d 'Also download image archives: the combined one, or the core and these' -r -f -a "core\t''
canal\t''
calico\t''
cilium\t''
flannel\t''
multus\t''
harvester\t''
vsphere\t''
traefik\t''
ingress-nginx\t''"
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l proxy -d 'The proxy for downloads, and for the service [HTTPS_PROXY, for downloads only]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l no-proxy -d 'Hosts, domains and CIDRs to reach directly [NO_PROXY]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l output -d 'Use this folder in place of the release store' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand extract" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and not __fish_seen_subcommand_from upgrade wait" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and not __fish_seen_subcommand_from upgrade wait" -f -a "upgrade" -d 'From a privileged or HostProcess container: upgrade the host, in a service that outlasts the container'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and not __fish_seen_subcommand_from upgrade wait" -f -a "wait" -d 'From a pod: wait until other Plans are complete'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -l rancher-agent -d 'Upgrade Rancher\'s agent, and not RKE2'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from upgrade" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -l plan -d 'A Plan in this pod\'s namespace' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -l version -d 'The version that it must be at' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand job; and __fish_seen_subcommand_from wait" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and not __fish_seen_subcommand_from update" -s h -l help -d 'Print help'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and not __fish_seen_subcommand_from update" -f -a "update" -d 'Replace this program with a newer, signed one'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l version -d 'This version of the tool, even an older one [default: the latest]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l update-url -d 'A mirror of the tool\'s releases [RKE2_INSTALL_UPDATE_URL]' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l download-ca -d 'Also trust this CA for downloads' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l retries -d 'How often to repeat a failed request' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l stall-timeout -d 'How long a download may stand still' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l root -d 'Work under this folder, and leave the running system alone' -r -F
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l timeout -d 'How long to wait for the lock, the server or health' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l skip-check -d 'Go on despite this check or group of checks' -r
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l check -d 'Only tell whether there is a newer one'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l dry-run -d 'Show what would change, and change nothing'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -l json -d 'Print the result as one JSON object'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -s y -l yes -d 'Answer any question with yes'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -s v -l verbose -d 'Show requests and passed checks too'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -s q -l quiet -d 'Show only warnings, errors and the result'
complete -c rke2-install -n "__fish_rke2_install_using_subcommand self; and __fish_seen_subcommand_from update" -s h -l help -d 'Print help'
