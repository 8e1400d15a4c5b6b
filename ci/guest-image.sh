# shellcheck shell=bash
# Builds the disk, kernel and initrd of the guest in which tests/guest runs real Kubernetes.
# ci/guest.sh and .ci/run read this file after ci/lib.sh.

GUEST_KUBERNETES=(1.34.0 1.34.3)

need_the_guests_packages() {
    need_packages binutils busybox-static cpio e2fsprogs genisoimage mmdebstrap openssh-client qemu-system-x86 systemd xz-utils zstd
    # Installing QEMU removes a qemu-utils of another version.
    need_packages qemu-utils
}

# guest_image DIR
guest_image() {
    local dir=$1 root=$1/root
    mkdir -p "$dir"
    ssh-keygen -q -t ed25519 -N '' -f "$dir/id"
    guest_debian "$root"
    guest_programs "$root"
    guest_settings "$root" "$dir/id.pub"
    guest_boot_files "$root" "$dir"
    cp "$root/usr/bin/busybox" "$dir/"
    mke2fs -q -t ext4 -E lazy_itable_init=0,lazy_journal_init=1 -d "$root" "$dir/disk.raw" 12G
    rm -rf "$root"
}

# The hooks are run by mmdebstrap's own shell, which expands their variables.
# shellcheck disable=SC2016
guest_debian() {
    local packages=systemd-sysv,udev,dbus,kmod,procps,iproute2,iptables,curl,ca-certificates
    packages+=,openssh-server,cloud-init,busybox-static,linux-image-cloud-amd64
    unshare -m mmdebstrap --quiet --variant=minbase "--include=$packages" \
        --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
        --dpkgopt='path-exclude=/usr/share/locale/*' \
        --essential-hook='chroot "$1" dpkg-divert --quiet --rename /etc/kernel/postinst.d/initramfs-tools' \
        --customize-hook='chroot "$1" sh -c "cd /srv && apt-get download -qq containerd runc containernetworking-plugins etcd-server etcd-client"' \
        trixie "$1"
}

# The stand-in takes these from /usr/lib/rig, where RKE2 would take them from its images.
guest_programs() {
    local rig=$1/usr/lib/rig unpacked=$1/srv/unpacked file version
    for file in "$1"/srv/*.deb; do dpkg-deb -x "$file" "$unpacked"; done
    mkdir -p "$rig/cni"
    cp "$unpacked"/usr/bin/{containerd,containerd-shim-runc-v2,etcd,etcdctl} "$unpacked/usr/sbin/runc" "$rig/"
    cp "$unpacked"/usr/lib/cni/{bridge,host-local,loopback,portmap} "$rig/cni/"
    rm -rf "$unpacked" "$1"/srv/*.deb
    for version in "${GUEST_KUBERNETES[@]}"; do
        micromamba create -q -y -p "$unpacked" -c conda-forge --no-deps \
            "kubernetes-server=$version" "kubernetes-node=$version" >/dev/null
        mkdir "$rig/v$version"
        cp "$unpacked"/bin/{kubelet,kube-apiserver,kube-controller-manager,kube-scheduler,kube-proxy} "$rig/v$version/"
        rm -rf "$unpacked"
    done
}

# guest_minor_files DIR: for the upgrade from v1.33. A second disk has ctr and that minor's programs,
# and an image's layer has those of v1.34, with the libraries that conda-forge's builds need.
guest_minor_files() {
    local dir=$1 unpacked=$1/unpacked version folder library
    mkdir -p "$dir"/{disk/v1.33.4,layer/usr/local/bin}
    for version in 1.33.4 1.34.3; do
        folder=$dir/disk/v$version
        [ "$version" = 1.33.4 ] || folder=$dir/layer/usr/local/bin
        micromamba create -q -y -p "$unpacked" -c conda-forge --no-deps \
            "kubernetes-server=$version" "kubernetes-node=$version" >/dev/null
        cp "$unpacked"/bin/{kubelet,kube-apiserver,kube-controller-manager,kube-scheduler,kube-proxy} "$folder/"
        rm -rf "$unpacked"
    done
    for library in $(readelf -d "$dir"/layer/usr/local/bin/* | grep -o 'lib[a-z]*\.so\.[0-9]*' | sort -u); do
        install -D "/usr/lib/x86_64-linux-gnu/$library" "$dir/layer/usr/lib/x86_64-linux-gnu/$library"
    done
    install -D /lib64/ld-linux-x86-64.so.2 "$dir/layer/usr/lib64/ld-linux-x86-64.so.2"
    tar -C "$dir/layer" -cf "$dir/layer.tar" usr
    unshare -m mmdebstrap --quiet --variant=extract --include=containerd trixie "$unpacked"
    cp "$unpacked/usr/bin/ctr" "$dir/disk/"
    mke2fs -q -t ext4 -d "$dir/disk" "$dir/disk.raw" 1000M
    rm -rf "$unpacked" "$dir"/{disk,layer}
}

# guest_settings ROOT PUBLIC_KEY
guest_settings() {
    local etc=$1/etc units=$1/etc/systemd/system
    install -D "$2" "$1/root/.ssh/authorized_keys"
    rm -f "$etc"/ssh/ssh_host_{rsa,ecdsa}* "$etc/hostname"
    : >"$etc/machine-id"
    : >"$etc/resolv.conf"
    echo '127.0.0.1 localhost' >"$etc/hosts"
    printf '%s\n' 'UsePAM no' 'UseDNS no' 'KexAlgorithms curve25519-sha256' >"$etc/ssh/sshd_config.d/rig.conf"
    cat >"$etc/cloud/cloud.cfg.d/99-rig.cfg" <<'YAML'
datasource_list: [NoCloud]
network: {config: disabled}
preserve_hostname: true
disable_root: false
resize_rootfs: false
ssh_deletekeys: false
ssh_genkeytypes: [ed25519]
YAML
    # eth0 leads to the test's servers, and eth1 to the other guest. nodeN gets 192.168.77.N.
    cat >"$units/rig-network.service" <<'UNIT'
[Unit]
DefaultDependencies=no
Before=network-pre.target network.target network-online.target cloud-init-network.service ssh.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=modprobe virtio_net
ExecStart=ip address add 10.0.2.15/24 dev eth0
ExecStart=ip link set eth0 up
ExecStart=ip route add default via 10.0.2.2
ExecStart=sh -c 'name=%H; exec ip address add 192.168.77.$${name#node}/24 dev eth1'
ExecStart=ip link set eth1 up
[Install]
WantedBy=sysinit.target
UNIT
    systemctl -q --root="$1" enable rig-network
    mkdir -p "$units/ssh.service.d" "$etc/systemd/system-generators"
    printf '%s\n' '[Service]' 'ExecStartPre=' 'ExecStartPost=sh -c "echo ssh-is-ready >/dev/ttyS0"' >"$units/ssh.service.d/rig.conf"
    # Each of these costs seconds of an emulated boot.
    systemctl -q --root="$1" mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer \
        getty@.service serial-getty@.service getty-static.service systemd-firstboot.service sshd-keygen.service \
        ldconfig.service systemd-logind.service systemd-binfmt.service modprobe@.service dev-hugepages.mount \
        dev-mqueue.mount sys-kernel-debug.mount sys-kernel-tracing.mount systemd-hwdb-update.service \
        systemd-journal-catalog-update.service
    ln -sf /dev/null "$etc/systemd/system-generators/systemd-ssh-generator"
}

# guest_boot_files ROOT DIR: an unpacked kernel, which boots faster, and an initrd that only mounts the disk.
guest_boot_files() {
    local packed=("$1"/boot/vmlinuz-*) initrd=$2/initrd.d start
    # The first zstd frame after the setup code is the kernel. zstd fails on the bytes that follow it.
    start=$(LC_ALL=C grep -obUaP '\x28\xb5\x2f\xfd' "${packed[0]}" | LC_ALL=C awk -F: '$1 > 12288 { print $1; exit }')
    tail -c "+$((start + 1))" "${packed[0]}" | zstd -dcq >"$2/kernel" 2>/dev/null || true
    [ -s "$2/kernel" ] || die "cannot unpack ${packed[0]}"
    mkdir -p "$initrd"/{dev,new}
    cp "$1/usr/bin/busybox" "$initrd/"
    xz -dc "$1"/usr/lib/modules/*/kernel/drivers/block/virtio_blk.ko.xz >"$initrd/disk.ko"
    cat >"$initrd/init" <<'SH'
#!/busybox sh
/busybox insmod /disk.ko
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 /dev/vda /new
exec /busybox switch_root /new /sbin/init
SH
    chmod +x "$initrd/init"
    (cd "$initrd" && find . | cpio -o -H newc --quiet) >"$2/initrd"
    rm -rf "$initrd"
}
