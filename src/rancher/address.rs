//! A node's address: as given, from an interface, or from the cloud's metadata service.

use crate::error::{Code, Error, Result};

use crate::net::{Ask, Probe, Trust, WebUrl};
use crate::text::{is_name, list};
use reqwest::Method;
use std::net::IpAddr;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(20);
const LINK_LOCAL: &str = "http://169.254.169.254";
const GOOGLE: &str = "http://metadata.google.internal";
const PACKET: &str = "https://metadata.packet.net";

/// Keyword, service, path.
const KEYWORDS: [(&str, &str, &str); 11] = [
    ("awslocal", LINK_LOCAL, "/latest/meta-data/local-ipv4"),
    ("awspublic", LINK_LOCAL, "/latest/meta-data/public-ipv4"),
    ("doprivate", LINK_LOCAL, "/metadata/v1/interfaces/private/0/ipv4/address"),
    ("dopublic", LINK_LOCAL, "/metadata/v1/interfaces/public/0/ipv4/address"),
    (
        "azprivate",
        LINK_LOCAL,
        "/metadata/instance/network/interface/0/ipv4/ipAddress/0/privateIpAddress?\
         api-version=2017-08-01&format=text",
    ),
    (
        "azpublic",
        LINK_LOCAL,
        "/metadata/instance/network/interface/0/ipv4/ipAddress/0/publicIpAddress?\
         api-version=2017-08-01&format=text",
    ),
    ("gceinternal", GOOGLE, "/computeMetadata/v1/instance/network-interfaces/0/ip"),
    (
        "gceexternal",
        GOOGLE,
        "/computeMetadata/v1/instance/network-interfaces/0/access-configs/0/external-ip",
    ),
    ("packetlocal", PACKET, "/2009-04-04/meta-data/local-ipv4"),
    ("packetpublic", PACKET, "/2009-04-04/meta-data/public-ipv4"),
    ("ipify", "https://api.ipify.org", "/"),
];

pub struct Resolver<'a> {
    /// In place of a keyword's own service.
    pub metadata_url: Option<&'a WebUrl>,
    pub timeout: Duration,
}

impl Resolver<'_> {
    pub fn resolve(&self, text: &str) -> Result<String> {
        if text.split(',').all(|part| part.parse::<IpAddr>().is_ok()) {
            return Ok(text.to_owned());
        }
        if let Some((keyword, service, path)) =
            KEYWORDS.into_iter().find(|(keyword, ..)| keyword.eq_ignore_ascii_case(text))
        {
            let service = self.metadata_url.map_or(service.into(), ToString::to_string);
            return self.ask(keyword, &service, path).map(|address| address.to_string()).map_err(
                |cause| {
                    let message =
                        format!("the address {keyword} cannot be had from {service}: {cause}");
                    Error::new(
                        Code::ServerUnreachable,
                        message,
                        "Check that this machine is in that cloud and has such an address, or \
                         give the address itself.",
                    )
                },
            );
        }
        match crate::host::address::of_interface(text) {
            Ok(address) => Ok(address.to_string()),
            Err(_) if is_host_name(text) => Ok(text.to_owned()),
            Err(names) => {
                let fix = format!(
                    "Use an IP address, an interface ({}), or one of {}.",
                    names,
                    list(KEYWORDS.map(|(keyword, ..)| keyword))
                );
                Err(Error::usage(
                    format!("{text:?} is no address, and no interface that has one"),
                    fix,
                ))
            }
        }
    }

    /// Never through a proxy, which would tell its own address.
    fn ask(&self, keyword: &str, service: &str, path: &str) -> Result<IpAddr, String> {
        let probe =
            Probe::new(Trust::system(Vec::new()), None).map_err(|failure| failure.to_string())?;
        let limit = (self.timeout / 2).min(LIMIT);
        let header = match keyword.get(..2) {
            Some("az") => Some(("Metadata", "true".into())),
            Some("gc") => Some(("Metadata-Flavor", "Google".into())),
            Some("aw") => {
                aws_session(&probe, service, limit).map(|token| ("X-aws-ec2-metadata-token", token))
            }
            _ => None,
        };
        let url = format!("{service}{path}");
        match probe
            .send(Ask { headers: header.as_slice(), limit, ..Ask::get(&url) })
            .map_err(|failure| failure.to_string())?
        {
            reply if reply.status != 200 => Err(format!("it answers {}", reply.status)),
            reply => String::from_utf8_lossy(&reply.body)
                .trim()
                .parse()
                .map_err(|_| "its answer is no IP address".into()),
        }
    }
}

/// Newer instances answer nothing without one.
fn aws_session(probe: &Probe, service: &str, limit: Duration) -> Option<String> {
    let url = format!("{service}/latest/api/token");
    let headers = [("X-aws-ec2-metadata-token-ttl-seconds", "60".into())];
    let reply = probe
        .send(Ask {
            method: Method::PUT,
            headers: &headers,
            limit: limit.min(Duration::from_secs(2)),
            ..Ask::get(&url)
        })
        .ok()?;
    if reply.status == 200 { String::from_utf8(reply.body).ok() } else { None }
}

/// Not a mistyped address or a VLAN's interface, whose last part is a number.
fn is_host_name(text: &str) -> bool {
    is_name(text, "-.", 253)
        && text
            .rsplit_once('.')
            .is_some_and(|(_, last)| last.starts_with(|c: char| c.is_ascii_alphabetic()))
}
