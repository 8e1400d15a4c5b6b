//! Signature Version 4 of AWS, for a GET without a query.

use crate::digest::Sha256;
use crate::text;
use aws_lc_rs::hmac::{self, HMAC_SHA256, Key};
use secrecy::{ExposeSecret, SecretString};
use std::time::SystemTime;

pub struct Credentials {
    pub access_key: String,
    pub secret_key: SecretString,
    pub session_token: Option<SecretString>,
}

impl Credentials {
    /// The headers of a request for `path`, which is percent-encoded already.
    pub fn sign(
        &self,
        host: &str,
        path: &str,
        region: &str,
        now: SystemTime,
    ) -> Vec<(&'static str, String)> {
        let time = text::moment(now).replace([':', '-'], "");
        let day = time.split('T').next().unwrap_or_default();
        let scope = format!("{day}/{region}/s3/aws4_request");
        let body = Sha256::of(b"").to_string();
        // They are signed in the order of their names.
        let mut headers = vec![
            ("host", host.to_owned()),
            ("x-amz-content-sha256", body.clone()),
            ("x-amz-date", time.clone()),
        ];
        let token = self.session_token.as_ref().map(|token| token.expose_secret().to_owned());
        headers.extend(token.map(|token| ("x-amz-security-token", token)));

        let names = headers.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(";");
        let lines: String =
            headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
        let request = Sha256::of(format!("GET\n{path}\n\n{lines}\n{names}\n{body}").as_bytes());
        let statement = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{request}");
        let mut signature = format!("AWS4{}", self.secret_key.expose_secret()).into_bytes();
        for text in [day, region, "s3", "aws4_request", &statement] {
            signature =
                hmac::sign(&Key::new(HMAC_SHA256, &signature), text.as_bytes()).as_ref().into();
        }
        let authorization = format!(
            "AWS4-HMAC-SHA256 Credential={}/{scope}, SignedHeaders={names}, Signature={}",
            self.access_key,
            hex::encode(signature)
        );
        headers.push(("authorization", authorization));
        headers
    }
}
