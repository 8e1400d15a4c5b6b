#!/bin/sh
# Builds and serves a signed repository of stand-in packages, laid out as RKE2's is.
# Each folder of /srv/trees is an unpacked release, named by its RPM version.
set -eu
distribution=$1
mkdir -p /etc/rpm /etc/dnf/vars /srv/www/rke2/stable/common/"$distribution"/noarch
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
echo 9 >/etc/dnf/vars/releasever
gpg -q --batch --passphrase '' --quick-generate-key stand-in rsa2048 sign
gpg --armor --export >/srv/www/public.key

# build FOLDER: the spec is on stdin.
build() {
    cat >/tmp/spec
    mkdir -p "$1"
    rpmbuild --quiet -bb /tmp/spec -D "_rpmdir $1" -D '_rpmfilename %%{NAME}-%%{VERSION}.rpm' \
        -D '__os_install_post %nil' -D '_binary_payload w1.gzdio' -D '_build_id_links none'
}

build /tmp/base <<SPEC
Name: base
Version: 1
Release: 1
Summary: Stands for the system's own packages
License: none
Provides: /bin/sh
%description
%files
SPEC
rpm -i /tmp/base/*.rpm

build "/srv/www/rke2/stable/common/$distribution/noarch" <<SPEC
Name: rke2-selinux
Version: 0.20
Release: 1
Summary: A stand-in
License: none
BuildArch: noarch
%description
%files
SPEC

of_role() {
    cat <<ROLE
%package -n rke2-$1
Summary: A stand-in
Requires: rke2-common = %version
%description -n rke2-$1
%files -n rke2-$1
/usr/lib/systemd/system/rke2-$1.*
%postun -n rke2-$1
systemctl daemon-reload
[ \$1 = 0 ] || systemctl try-restart --no-block rke2-$1
ROLE
}

for tree in /srv/trees/*; do
    version=${tree##*/}
    sed -i s,/usr/local,/usr, "$tree"/lib/systemd/system/*
    build "/srv/www/rke2/stable/$(echo "$version" | cut -d. -f1,2)/$distribution/x86_64" <<SPEC
Name: rke2-common
Version: $version
Release: 0
Summary: A stand-in
License: none
AutoReqProv: no
Requires: rke2-selinux
%description
%install
mkdir -p %buildroot/usr
cp -r $tree/* %buildroot/usr
chmod -R 755 %buildroot/usr
%files
/usr/bin/*
/usr/share/rke2
$(of_role server)
$(of_role agent)
SPEC
done

find /srv/www -name '*.rpm' -exec rpmsign --addsign -D '_gpg_name stand-in' -D '__gpg /usr/bin/gpg' {} + >/dev/null
for folder in /srv/www/rke2/stable/*/"$distribution"/*; do
    createrepo_c -q "$folder"
    gpg --armor --detach-sign "$folder/repodata/repomd.xml"
done
systemd-run -q python3 -m http.server -b 127.0.0.1 -d /srv/www 8080
