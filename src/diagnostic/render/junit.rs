//! Findings as JUnit XML: a test case for each finding, or a passing one if there are none.

use crate::diagnostic::{printable, Finding, Severity};

pub fn render(suite: &str, findings: &[Finding], strict: bool) -> String {
    let fails = |finding: &Finding| strict || finding.severity == Severity::Error;
    let mut cases = String::new();
    for finding in findings {
        let details: Vec<String> = finding.to_string().lines().map(escape).collect();
        let details = details.join("\n");
        let body = if fails(finding) {
            format!(
                "<failure type=\"{}\" message=\"{}\">{details}</failure>",
                finding.rule.name(),
                escape(&finding.message)
            )
        } else {
            format!("<system-out>{details}</system-out>")
        };
        let file = escape(&finding.file().to_string_lossy());
        let name = escape(&format!(
            "{}: {}",
            finding.rule.name(),
            finding.node().unwrap_or(&finding.message)
        ));
        cases += &format!("    <testcase classname=\"{file}\" name=\"{name}\" file=\"{file}\">\n      {body}\n    </testcase>\n");
    }
    if findings.is_empty() {
        cases = format!("    <testcase classname=\"{suite}\" name=\"no findings\"/>\n");
    }
    let counts = format!(
        "tests=\"{}\" failures=\"{}\"",
        findings.len().max(1),
        findings.iter().filter(|finding| fails(finding)).count()
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"{suite}\" {counts} errors=\"0\">\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
