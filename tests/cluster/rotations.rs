//! `cluster rotate token`, on real etcd.

use crate::container::Container;
use crate::machines::{NEW, etcdctl, nodes, write, written};
use crate::site::{CONFIG, Site, deeds};
use crate::support::pki::sha256;
use crate::support::run::Finish;
use serde_json::json;

const SERVER: &str = "/var/lib/rancher/rke2/server";
const ONLY_ETCD: &str =
    "{disable-apiserver: true, disable-controller-manager: true, disable-scheduler: true}";

fn token_of(host: &Container) -> String {
    host.sh(&format!("sed -n 's/^token: //p' {CONFIG} | tr -d '\"'"))
}

fn secret_of(token: &str) -> &str {
    token.rsplit(':').next().unwrap()
}

/// Whether the server knows this token, as the token of `user` or as a bootstrap token.
fn accepts(server: &Container, user: &str, token: &str) -> bool {
    let secret = secret_of(token);
    let login = match secret.contains('.') {
        true => format!("Bearer {secret}"),
        false => format!("Basic $(printf {user}:{secret} | base64 -w0)"),
    };
    let answer = server.sh(&format!(
        "printf 'GET /v1-rke2/readyz HTTP/1.1\\r\\nAuthorization: %s\\r\\n\\r\\n' \"{login}\" |
         openssl s_client -quiet -connect 127.0.0.1:9345 2>/dev/null | head -1"
    ));
    assert!(answer.starts_with("HTTP/1.1"), "{answer}");
    !answer.contains("401")
}

#[track_caller]
fn assert_is_encrypted_with(server: &Container, token: &str) {
    let key = format!("/bootstrap/{}", &sha256(secret_of(token))[..12]);
    assert_eq!(etcdctl(server, "get --prefix --keys-only /bootstrap"), key);
}

fn kill_at(site: &Site, line: &str) {
    let mut rotation = site.start("rotate token");
    rotation.reaches(line);
    site.signal("KILL");
    assert_ne!(rotation.finish().code, Some(0));
}

#[test]
fn a_rotation_outlasts_failures_and_kills_and_an_older_backup_restores() {
    let names = ["s1", "s2", "s3", "w1", "w2"];
    let site = Site::boot(&names);
    let [s1, s2, s3, w1, w2] = names.map(|name| site.host(name));
    site.describe(
        NEW,
        &format!(
            "servers: {{hosts: [{{host: s1, config: {ONLY_ETCD}}}, {{host: s2, config: {ONLY_ETCD}}}, s3]}}\n\
             agents: {{general: {{hosts: [w1, w2]}}}}"
        ),
    );
    site.run("apply --new").ok();
    write(s3, "before");
    let (old, old_of_agents) = (s1.sh(&format!("cat {SERVER}/token")), token_of(w1));
    // Others have put the token into the environment, a file of its own and a drop-in.
    let without_it = format!("sed -i /^token:/d {CONFIG}");
    s2.sh(&format!("{without_it}; echo RKE2_TOKEN={old} >/etc/default/rke2-server"));
    s3.sh(&format!(
        "{without_it}; echo {old} >/srv/token; echo 'token-file: /srv/token' >>{CONFIG}"
    ));
    w2.sh(&format!(
        "{without_it}; mkdir -p {CONFIG}.d; printf 'token: {old}\\ndebug: true\\n' >{CONFIG}.d/own.yaml"
    ));
    site.run("rotate token --dry-run").ok().has(json!({"changed": true})).says("w2: restart");
    s1.sh("systemd-run -q sh -c 'while :; do ps -eo args; sleep 0.2; done >/srv/seen'");

    // RKE2 has changed its files by the time that etcd fails it.
    s1.sh("touch /var/lib/rancher/rke2/etcd-fails-the-rotation");
    site.run("rotate token").fails(3, "check-failed").says("RKE2 answers 500");
    let new = s1.sh(&format!("rm /var/lib/rancher/rke2/etcd-fails*; cat {SERVER}/token"));
    assert_is_encrypted_with(s3, &old);
    site.run("restart").fails(3, "check-failed").check("cluster.rotation", "fail");
    for line in ["s1: Next: take", "s3: Next: take", "s2: Next: restart", "w1: Next: take"] {
        kill_at(&site, line);
    }
    let finished = site.run("rotate token -v").ok().says("Every server rejects the old tokens");
    let new_of_agents = token_of(w1);
    let seen = s1.sh("cat /srv/seen");
    assert!(seen.contains("serve-over-ssh"));
    for token in [&old, &new, &old_of_agents, &new_of_agents] {
        let output = [&finished.stdout, &finished.stderr, &seen];
        assert!(output.iter().all(|text| !text.contains(secret_of(token))));
    }

    assert_is_encrypted_with(s3, &new);
    assert_eq!([s1, s2, s3].map(token_of), [(); 3].map(|()| new.clone()));
    for server in [s1, s2, s3] {
        assert!(accepts(server, "server", &new) && !accepts(server, "server", &old));
        server.sh("! test -e /var/lib/rancher/rke2-install/cluster/rotation.json");
    }
    assert!(accepts(s3, "node", &new_of_agents) && !accepts(s3, "node", &old_of_agents));
    let pin = old.split_once("::").unwrap().0;
    assert!(
        new.starts_with(pin) && new_of_agents.starts_with(pin) && token_of(w2) == new_of_agents
    );
    w2.sh(&format!("grep -x 'debug: true' {CONFIG}.d/own.yaml; ! grep ^token {CONFIG}.d/own.yaml"));
    assert_eq!(site.starts(&names), [2, 2, 2, 1, 2]);
    site.run("apply").ok().has(json!({"changed": false})).never_says("stale");

    write(s3, "after");
    site.run("restore backups/pre-rotation-*.tar --yes").ok().check("cluster.token", "warn");
    assert_eq!((written(s3), nodes(s3)), ("before".into(), "s1 s2 s3 w1 w2".into()));
    assert_is_encrypted_with(s3, &old);
    site.run("apply").ok().has(json!({"changed": false})).never_says("stale");
}

#[test]
fn an_agent_token_and_the_files_token_are_rotated_and_a_rotation_by_hand_is_finished() {
    let site = Site::boot(&["s1", "s2", "w1"]);
    let [s1, s2, w1] = ["s1", "s2", "w1"].map(|name| site.host(name));
    let describe = |token: &str| {
        let own =
            "config: {agent-token-file: /etc/for-agents}, files: {/etc/for-agents: for-agents}";
        let servers = format!("{{hosts: [{{host: s1, config: {ONLY_ETCD}}}, s2], {own}}}");
        site.describe(
            NEW,
            &format!("{token}servers: {servers}\nagents: {{general: {{hosts: [w1]}}}}"),
        );
    };
    describe("token: {file: token}\n");
    site.write("token", "hunter1");
    site.write("for-agents", "hunter2\n");
    site.run("apply --new").ok();
    site.run("rotate token").fails(3, "check-failed").says("the cluster has that one already");

    site.write("token", "hunter3");
    site.write("for-agents", "hunter4\n");
    site.run("apply").fails(3, "token-rejected").says("cluster rotate token");
    site.run("rotate token").ok().never_says("hunter");
    for server in [s1, s2] {
        assert!(accepts(server, "server", "hunter3") && accepts(server, "node", "hunter4"));
        assert!(!accepts(server, "server", "hunter1") && !accepts(server, "node", "hunter2"));
    }
    assert!(token_of(w1).starts_with("K10") && token_of(w1).ends_with("::node:hunter4"));
    site.run("apply").ok().has(json!({"changed": false}));

    // These restarts would also show a `passwd` that differed from the datastore's.
    describe("");
    s2.sh("/usr/local/bin/rke2 token rotate --new-token hunter5");
    site.run("status --check").fails(8, "not-well").check("cluster.stale-token", "warn");
    let repaired = site.run("apply").ok().never_says("hunter");
    assert!(deeds(&repaired).ends_with("restart s1, restart s2"), "{}", deeds(&repaired));
    assert!(accepts(s1, "server", "hunter5") && !accepts(s1, "server", "hunter3"));
    assert_eq!(site.starts(&["s1", "s2", "w1"]), [3, 3, 2]);

    // The backup has other tokens than the file, and a rotation brings the file's back.
    describe("token: {file: token}\n");
    site.run("restore backups/pre-rotation-*.tar --yes").ok().says("cluster rotate token");
    assert!(accepts(s2, "server", "hunter1") && accepts(s2, "node", "hunter2"));
    site.run("rotate token").ok();
    assert!(accepts(s2, "server", "hunter3") && accepts(s2, "node", "hunter4"));
    site.run("apply").ok().has(json!({"changed": false}));
    site.as_ops("test $(ls backups | wc -l) = 2").finish().ok();
}

#[test]
fn no_rotation_by_hand_leaves_a_server_unable_to_start() {
    let site = Site::boot(&["s1", "s2"]);
    let [s1, s2] = ["s1", "s2"].map(|name| site.host(name));
    let without_etcd = "{host: s2, config: {disable-etcd: true}}";
    site.describe(
        NEW,
        &format!("servers: {{hosts: [{{host: s1, config: {ONLY_ETCD}}}, {without_etcd}]}}"),
    );
    site.run("apply --new").ok();
    let rotate = "/usr/local/bin/rke2 token rotate --new-token";

    // The server without etcd starts once more with the old token, and spoils its `passwd` by that.
    s1.sh(&format!("{rotate} hunter1; sleep 3"));
    s2.sh("systemctl restart rke2-server");
    assert!(deeds(&site.run("apply").ok()).ends_with("restart s1, restart s2"));

    // Now it is down, and the other server would refuse the new token.
    s1.sh(&format!("{rotate} hunter2"));
    s2.sh("/usr/local/bin/rke2-install stop --pods");
    assert!(deeds(&site.run("apply").ok()).ends_with("restart s1, start s2"));

    let fault = "/var/lib/rancher/rke2/etcd-fails-the-rotation";
    s1.sh(&format!("touch {fault}; if {rotate} hunter3; then exit 1; fi; rm {fault}"));
    site.run("restart").fails(3, "check-failed").check("cluster.stale-token", "fail");
    site.run("apply --check").fails(8, "not-well");
    assert_eq!(deeds(&site.run("apply").ok()), "set s1, restart s1");
    for server in [s1, s2] {
        assert!(accepts(server, "server", "hunter2") && !accepts(server, "server", "hunter1"));
        server.sh(&format!(
            "grep ^hunter2,server {SERVER}/cred/passwd; grep :hunter2$ {SERVER}/token"
        ));
    }
    site.assert_is_settled(NEW);
}
