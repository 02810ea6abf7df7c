use std::fs;
use std::process::Command;

use lagwise_report::{Grid, Plot};

use crate::{MARKUP, theta_report};

/// The document as Chromium holds it after loading, which must log nothing to its console.
/// `CHROMIUM` names the program, if it is not `chromium`.
fn load(name: &str, text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(name);
    fs::write(&file, text).unwrap();
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|user| user.stdout == b"0\n");
    let output = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".into()))
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--enable-logging=stderr", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(&file)
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !log.contains(":CONSOLE"), "{log}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_loads_without_errors() {
    let html = theta_report(200);
    let document = load("report.html", &html);
    assert_eq!(document.matches("</svg>").count(), html.matches("</svg>").count());
    assert!(document.contains("<li>&lt;script&gt;throw"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_grid_loads_as_well_formed_xml() {
    let plot =
        Plot::new(MARKUP).labels(MARKUP, "\0\u{ffff}").categories([MARKUP]).bars(MARKUP, [1.0]);
    let document = load("grid.svg", &Grid::new(MARKUP, 2, [plot.clone(), plot]).to_string());
    assert!(!document.contains("parsererror"));
    assert_eq!(document.matches("</svg>").count(), 3);
}
