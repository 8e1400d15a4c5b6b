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

/// The first block of code in this language in a page of the manual, or in `PAGE#HEADING`.
pub fn example(place: &str, language: &str) -> String {
    blocks(&manual_from(place), language).remove(0)
}

/// All blocks of code in this language under a heading of the quick starts.
pub fn quick_start<const N: usize>(heading: &str, language: &str) -> [String; N] {
    let rest = manual_from(&format!("quick-start.md#{heading}"));
    blocks(rest.split("\n## ").next().unwrap(), language).try_into().unwrap()
}

fn manual_from(place: &str) -> String {
    let (page, heading) = place.split_once('#').unwrap_or((place, ""));
    let text =
        std::fs::read_to_string(format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let start = text.to_lowercase().find(&format!("# {}", heading.replace('-', " "))).unwrap();
    text[start..].to_owned()
}

fn blocks(text: &str, language: &str) -> Vec<String> {
    let start = format!("```{language}\n");
    text.split(&start).skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}
