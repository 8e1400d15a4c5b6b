//! An error on its way from a host to the operator. Unlike the JSON that users get, it keeps the fix as data.

use crate::error::{Clause, Code, Error, Fix};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub code: Code,
    pub message: String,
    fix: Vec<Clause>,
}

impl From<Error> for Failure {
    fn from(Error { code, message, fix }: Error) -> Self {
        Self { code, message, fix: fix.clauses }
    }
}

impl From<Failure> for Error {
    fn from(Failure { code, message, fix }: Failure) -> Self {
        Self { code, message, fix: Fix { clauses: fix } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::{Check, CheckId, Finding, Verdict};
    use crate::error::Remedy;
    use serde::de::DeserializeOwned;

    fn sent<T: Serialize + DeserializeOwned>(message: T) -> T {
        serde_json::from_str(&serde_json::to_string(&message).unwrap()).unwrap()
    }

    #[test]
    fn a_fix_crosses_the_wire_as_data() {
        let fix = Remedy::set_key("node-ip", "192.0.2.1").worded("Add --node-ip 192.0.2.1.");
        let check = Check::fail(CheckId::HostSpace, "full", &fix).with_code(Code::DiskFull);

        let error = Error::from(sent(Failure::from(check.to_error())));
        assert_eq!((error.code, &error.fix), (Code::DiskFull, &check.to_error().fix));

        let firm = Check::from(sent(Finding::from(check.firm())));
        assert_eq!((firm.id, firm.verdict), (CheckId::HostSpace, Verdict::Fail));
        assert_eq!((firm.code(), firm.to_error().fix), (Code::DiskFull, fix));
    }
}
