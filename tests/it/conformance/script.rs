//! Reads a `.http` file.

use model::wildcard;

const METHODS: [&str; 5] = ["GET", "POST", "PUT", "DELETE", "HEAD"];

/// One request, with the rules for its reply.
#[derive(Default)]
pub(super) struct Step {
    pub method: String,
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// Names, each with the path of its value.
    pub saves: Vec<(String, String)>,
    pub status_only: bool,
    pub only: Vec<String>,
    pub ignored: Globs,
    pub type_only: Globs,
    pub exact: Globs,
    pub unordered: Globs,
    /// Shares by which numbers may differ.
    pub approximate: Vec<(f64, Globs)>,
    /// `None` if scores are not compared.
    pub score_factor: Option<f64>,
}

#[derive(Default)]
pub(super) struct Globs(Vec<String>);

impl Globs {
    /// The empty path is the whole reply, which only `.` names.
    pub(super) fn cover(&self, path: &str) -> bool {
        self.0.iter().any(|glob| if path.is_empty() { glob == "." } else { wildcard::matches(glob, path) })
    }
}

/// The cases by name, in order.
pub(super) fn parse(text: &str) -> Vec<(String, Vec<Step>)> {
    let mut cases: Vec<(String, Vec<Step>)> = Vec::new();
    for line in text.split('\n') {
        if let Some(name) = line.strip_prefix("### ") {
            cases.push((name.to_owned(), Vec::new()));
        } else if !line.starts_with('#') && !line.trim().is_empty() {
            add_line(&mut cases.last_mut().expect("a case comes first").1, line);
        }
    }
    cases
}

fn add_line(steps: &mut Vec<Step>, line: &str) {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if METHODS.contains(&first) && rest.starts_with('/') {
        steps.push(Step { method: first.to_owned(), path: rest.to_owned(), ..Step::default() });
        return;
    }
    let step = steps.last_mut().expect("a request comes first");
    match first.strip_prefix('@') {
        Some(rule) => step.add_rule(rule, rest.trim()),
        None => step.body.extend([line, "\n"]),
    }
}

impl Step {
    fn add_rule(&mut self, rule: &str, arguments: &str) {
        let words = arguments.split_whitespace().map(str::to_owned);
        let pair = || arguments.split_once(' ').map(|(a, b)| (a.to_owned(), b.to_owned())).expect("two arguments");
        match rule {
            "header" => self.headers.push(pair()),
            "raw" => self.body = serde_json::from_str(arguments).expect("a JSON string"),
            "save" => self.saves.push(pair()),
            "status-only" => self.status_only = true,
            "only" => self.only.extend(words),
            "ignore" => self.ignored.0.extend(words),
            "type" => self.type_only.0.extend(words),
            "exact" => self.exact.0.extend(words),
            "unordered" => self.unordered.0.extend(words),
            "approx" => self.approximate.push((pair().0.parse().expect("a share"), Globs(words.skip(1).collect()))),
            "scores" => self.score_factor = Some(words.map(|word| word.parse::<f64>().expect("a factor")).product()),
            _ => panic!("there is no rule @{rule}"),
        }
    }
}
