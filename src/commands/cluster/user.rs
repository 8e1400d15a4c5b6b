//! `cluster kubeconfig --user`: a kubeconfig with a short-lived certificate of one person's own.

use super::access::{deliver, of_the_administrator, on_a_server};
use super::{ClusterAnswer, ClusterFields};
use crate::cluster::host::{Host, unexpected_answer};
use crate::cluster::hosts::Hosts;
use crate::cluster::protocol::{self, Request};
use crate::cluster::view::Seen;
use crate::commands::output::{Kind, Output};
use crate::config::{ConfigFile, Value};
use crate::error::Result;
use crate::host::Os;
use crate::net::{CaBundle, SigningRequest};
use crate::plan::{Description, StepKind};
use crate::request::cluster::{Cluster, User};
use crate::run::{Answer, Context};
use crate::text::moment;
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use std::path::Path;

pub fn kubeconfig(
    request: &Cluster,
    user: &User,
    name: Option<&str>,
    output: Option<&Path>,
    context: &Context,
) -> Result<ClusterAnswer> {
    // A place that cannot take the file is refused before any login.
    output.map(|path| Output::find(path, Kind::Kubeconfig { name })).transpose()?;
    let serves_the_api = |server: &Seen<'_>| server.serves_the_api();
    on_a_server(request, context, serves_the_api, |hosts, server, _| {
        let cluster = cluster_in(of_the_administrator(hosts, server, None)?)?;
        let step = format!("have the cluster sign a certificate for {}", user.name);
        let step = Description::new(StepKind::SignCertificate, step);
        if context.dry_run {
            context.report.add_step(&step);
            return Ok(Answer::new("", ClusterFields::default()));
        }
        let own = SigningRequest::new(&user.name, &user.groups)?;
        let certificate = sign(server, &own, user, context)?;
        context.report.add_step(&step);
        let validity = CaBundle::parse(certificate.as_bytes()).and_then(|own| own.validity());
        let (from, until) = validity.ok_or_else(unexpected_answer)?;

        let name = name.map_or_else(|| usual_name(user, hosts), Into::into);
        let text = assemble(&name, &cluster, &certificate, &own);
        let kind = Kind::Kubeconfig { name: Some(&name) };
        let place = output.map(|path| Output::find(path, kind)).transpose()?;
        let mut answer = deliver(text, output.zip(place), context)?;

        let expires = moment(until);
        // The signer dates a certificate a little back, and so never cuts the whole span short.
        if until.duration_since(from).is_ok_and(|span| span < user.lifetime) {
            context.console.warn(format!(
                "the cluster does not sign for as long as {}. Its limits are \
                 cluster-signing-duration in kube-controller-manager-arg, and the life of its CA",
                humantime::format_duration(user.lifetime)
            ));
        }
        context.console.info(format!(
            "The certificate of {} expires at {expires}, and cannot be revoked before that.\n\
             It has no rights until a role is bound to the user or to one of its groups, as with:\n  {}",
            user.name,
            command_that_binds(user)
        ));
        answer.fields.expires = Some(expires);
        Ok(answer)
    })
}

fn sign(server: &Host<'_>, own: &SigningRequest, user: &User, context: &Context) -> Result<String> {
    let (request, lifetime, limit) = (own.request.clone(), user.lifetime, context.timeout);
    match server.ask(Request::Sign { request, lifetime, limit })? {
        protocol::Answer::Certificate(certificate) => Ok(certificate),
        _ => Err(unexpected_answer()),
    }
}

/// The address and the CA.
fn cluster_in(kubeconfig: String) -> Result<Value> {
    let document =
        ConfigFile { name: "RKE2's kubeconfig".into(), bytes: kubeconfig.into() }.parse()?;
    let first = document.get("clusters").and_then(|clusters| clusters.value.items().first());
    first.and_then(|item| item.get("cluster")).cloned().ok_or_else(unexpected_answer)
}

/// One person may have access to several clusters, and merge their files.
fn usual_name(user: &User, hosts: &Hosts<'_>) -> String {
    format!("{}@{}", user.name, hosts.file.name.as_deref().unwrap_or("rke2"))
}

fn assemble(name: &str, cluster: &Value, certificate: &str, own: &SigningRequest) -> String {
    let name = Value::text(name).render();
    let mut text = format!("apiVersion: v1\nkind: Config\nclusters:\n- name: {name}\n  cluster:\n");
    for (key, value) in cluster.pairs() {
        text += &format!("    {key}: {}\n", value.render());
    }
    let certificate = BASE64_STANDARD.encode(certificate);
    let key = BASE64_STANDARD.encode(own.key.expose_secret());
    text + &format!(
        "contexts:\n- name: {name}\n  context:\n    cluster: {name}\n    user: {name}\n\
         current-context: {name}\n\
         users:\n- name: {name}\n  user:\n    \
         client-certificate-data: {certificate}\n    client-key-data: {key}\n"
    )
}

/// A binding for a group also serves its later members.
fn command_that_binds(user: &User) -> String {
    let (kind, subject) = match user.groups.first() {
        Some(group) => ("group", group),
        None => ("user", &user.name),
    };
    // The API allows anything in a binding's name but these.
    let binding = format!("view-{}", subject.replace(['/', '%'], "-"));
    let [binding, subject] = [&binding, subject].map(|word| Os::HOST.command_word(word));
    format!("kubectl create clusterrolebinding {binding} --clusterrole view --{kind} {subject}")
}
