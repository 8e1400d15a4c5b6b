//! The commands in a printed fix, so that a test can run them exactly as they are written.

/// What stands between backticks.
pub fn commands(fix: &str) -> Vec<String> {
    fix.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

/// One numbered step of a procedure.
pub struct Step {
    pub text: String,
    pub commands: Vec<String>,
}

/// A step's commands stand on the lines below it, each after `$ `.
pub fn steps(fix: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for line in fix.lines().map(str::trim) {
        if line.starts_with(|c: char| c.is_ascii_digit()) {
            steps.push(Step { text: line.into(), commands: Vec::new() });
        } else if let Some(command) = line.strip_prefix("$ ") {
            steps.last_mut().unwrap().commands.push(command.into());
        }
    }
    assert!(!steps.is_empty(), "there is no procedure in: {fix}");
    steps
}
