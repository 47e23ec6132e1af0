//! The flags that name a policy, and make a user's choices within it.

use std::path::PathBuf;

use clap::ValueHint;
use wireloom_cli::{Failure, printable};
use wireloom_frame::{Filter, FilterError};
use wireloom_sandbox::{Parameters, Policy, Terms};

use crate::files;

const POLICY: &str = "Policy";

/// A command that cannot do without them makes `policy` required.
#[derive(Debug, clap::Args)]
#[group(id = "terms", requires = "policy")]
pub(crate) struct Args {
    /// What the extension may see, change and spend
    #[arg(short, long, value_name = "FILE", required = false)]
    #[arg(value_hint = ValueHint::FilePath, help_heading = POLICY)]
    policy: PathBuf,

    /// Choose one of its parameters, or lower a budget, as in port=53 or time=1ms; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting, help_heading = POLICY)]
    set: Vec<(String, String)>,

    /// Show the extension only the packets that also pass this tcpdump filter
    #[arg(short, long, value_parser = filter, help_heading = POLICY)]
    filter: Option<String>,

    /// Take such choices from a TOML file; the flags come after it
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = POLICY)]
    parameters: Option<PathBuf>,
}

/// A policy, what was chosen within it, and the outcome.
pub(crate) struct Choice {
    pub(crate) policy: Policy,
    pub(crate) parameters: Parameters,
    pub(crate) terms: Terms,
}

impl Args {
    pub(crate) fn read(&self) -> Result<Choice, Failure> {
        let policy = files::policy(&self.policy)?;
        let mut parameters = match &self.parameters {
            Some(path) => files::parameters(path)?,
            None => Parameters::default(),
        };

        let misused = |error| Failure::Usage(format!("{error}"));
        for (name, value) in &self.set {
            parameters.set(name, value).map_err(misused)?;
        }
        if let Some(filter) = &self.filter {
            parameters.set_filter(filter).map_err(misused)?;
        }

        let terms = (policy.terms(&parameters)).map_err(|error| {
            Failure::Input(format!("under {}, {error}", printable(&self.policy)))
        })?;
        Ok(Choice { policy, parameters, terms })
    }
}

fn filter(text: &str) -> Result<String, FilterError> {
    text.parse::<Filter>().map(|_| text.to_owned())
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}
