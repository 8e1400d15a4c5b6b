//! What a component gets for one item of a key such as `kube-apiserver-arg`.

/// k3s's `pkg/util/args.go` makes one `--flag=value` of each item.
#[derive(Clone, Debug, PartialEq)]
pub struct Passed {
    pub flag: String,
    pub value: String,
}

impl Passed {
    /// `flag+=value` and `flag-=value` add to RKE2's own value, by giving the flag once more.
    pub fn of(item: &str) -> Self {
        let item = item.strip_prefix("--").unwrap_or(item);
        let (flag, value) = item.split_once('=').unwrap_or((item, "true"));
        Self { flag: flag.trim_end_matches(['+', '-']).to_owned(), value: value.to_owned() }
    }

    /// The flag as the component knows it, which takes an underscore for a hyphen.
    pub fn name(&self) -> String {
        self.flag.trim_start_matches('-').replace('_', "-")
    }

    /// The names in a value such as `A=true,B=false`.
    pub fn listed_names(&self) -> impl Iterator<Item = &str> {
        self.value.split(',').filter_map(|each| {
            let name = each.split('=').next()?.trim();
            // A feature gate may begin with the component that it is for.
            Some(name.strip_prefix("kube:").unwrap_or(name))
        })
    }

    pub fn on_the_command_line(&self) -> String {
        format!("--{}={}", self.flag, self.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_an_item_gives_the_flag_that_k3s_makes_of_it() {
        for (item, flag) in [
            ("profiling", "--profiling=true"),
            ("--v=2", "--v=2"),
            ("-v=2", "---v=2"),
            ("feature-gates+=A=true", "--feature-gates=A=true"),
            ("controllers-=-ttl", "--controllers=-ttl"),
            ("audit-log-path=", "--audit-log-path="),
        ] {
            assert_eq!(Passed::of(item).on_the_command_line(), flag);
        }
    }
}
