//! The flags that say which cluster to join, and whom to trust.

use super::{inputs, values};
use crate::checks::server::CaPin;
use crate::cli::shared::inputs::{either, parsed, variable};
use crate::config::Token;
use crate::digest::Sha256;
use crate::error::Result;
use crate::request::{Given, Join};
use crate::text;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Joining")]
pub struct JoinArgs {
    /// The server to join
    ///
    /// Either https://HOST:9345, or only HOST. [RKE2_URL]
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// The cluster's token
    ///
    /// Other users can see a command line, so prefer --token-file. [RKE2_TOKEN]
    #[arg(long)]
    pub token: Option<String>,
    /// Read the token from a file
    ///
    /// Use - for stdin. [RKE2_TOKEN_FILE]
    #[arg(long, value_name = "FILE", conflicts_with = "token")]
    #[arg(value_hint = ValueHint::FilePath)]
    pub token_file: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub trust: TrustArgs,
}

impl JoinArgs {
    pub fn request(&self) -> Result<Join> {
        self.request_with(self.token_text()?)
    }

    /// Also returns the token in `file`. If both come from stdin, each has a line of it.
    pub fn request_and_agent_token(&self, file: Option<&Path>) -> Result<(Join, Option<Token>)> {
        const FLAG: &str = "--agent-token-file";
        let stdin = Some(Path::new("-"));
        if file != stdin || self.token_file.as_deref() != stdin {
            let agent_token = file.map(|file| inputs::text_file(FLAG, file)).transpose()?;
            return Ok((self.request()?, token(agent_token)?));
        }
        let both = inputs::text_file("--token-file", Path::new("-"))?;
        let (first, second) = both.value.split_once('\n').unwrap_or((&both.value, ""));
        let join = self.request_with(Some(Given { value: first.into(), by: both.by }))?;
        Ok((join, token(Some(Given { value: second.into(), by: FLAG }))?))
    }

    fn request_with(&self, token_text: Option<Given<String>>) -> Result<Join> {
        let pin = self.trust.pin()?;
        let strict = self.trust.strict()?;
        Ok(Join {
            server: parsed(either("--server", self.server.as_ref(), "RKE2_URL"), str::parse)?,
            token: token(token_text)?,
            trust_is_explicit: pin.file.is_some()
                || self.trust.ca_checksum.is_some()
                || self.trust.strict_verify == Some(true),
            pin,
            strict: strict.unwrap_or(false),
        })
    }

    /// Only the flags count, because the upstream scripts start nothing for a variable.
    pub fn is_given(&self) -> bool {
        self.server.is_some() || self.token.is_some() || self.token_file.is_some()
    }

    fn token_text(&self) -> Result<Option<Given<String>>> {
        if let Some(path) = &self.token_file {
            return inputs::text_file("--token-file", path).map(Some);
        }
        if self.token.is_none()
            && let Some(file) = variable("RKE2_TOKEN_FILE")
        {
            return inputs::text_file(file.by, Path::new(&file.value)).map(Some);
        }
        Ok(either("--token", self.token.as_ref(), "RKE2_TOKEN"))
    }
}

fn token(given: Option<Given<String>>) -> Result<Option<Token>> {
    parsed(given, |text| text::unquoted(text.trim()).parse::<Token>())
}

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct TrustArgs {
    /// The CA that the server must have
    #[arg(long, value_name = "FILE")]
    #[arg(value_hint = ValueHint::FilePath)]
    pub ca_file: Option<PathBuf>,
    /// The SHA-256 of the server's /cacerts
    ///
    /// [CATTLE_CA_CHECKSUM]
    #[arg(long, value_name = "HEX")]
    #[arg(hide_short_help = true)]
    pub ca_checksum: Option<Sha256>,
    /// Trust only that CA
    ///
    /// The command fails if there is no CA to verify the server against. [STRICT_VERIFY]
    #[arg(long, alias = "strict-tls-verification", value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = values::switch)]
    pub strict_verify: Option<bool>,
}

impl TrustArgs {
    pub fn pin(&self) -> Result<CaPin> {
        let mut checksum = self.ca_checksum;
        if checksum.is_none() && self.ca_file.is_none() {
            checksum = parsed(variable("CATTLE_CA_CHECKSUM"), str::parse)?;
        }
        let file =
            self.ca_file.as_ref().map(|path| inputs::ca_file("--ca-file", path)).transpose()?;
        Ok(CaPin { file, checksum })
    }

    /// `None` if neither the flag nor a variable says.
    pub fn strict(&self) -> Result<Option<bool>> {
        if self.strict_verify.is_some() {
            return Ok(self.strict_verify);
        }
        parsed(
            variable("CATTLE_AGENT_STRICT_VERIFY").or_else(|| variable("STRICT_VERIFY")),
            values::switch,
        )
    }
}
