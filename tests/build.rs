//! Makes a doctest of every Rust block in the README and the manual, so that no page can be forgotten.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A block as a program that runs in a folder of its own.
fn doctest(attributes: &str, code: &str) -> String {
    let ending = match code {
        _ if code.contains("fn main(") => "main()",
        _ if code.contains("Ok::<(),") => "",
        _ => "Ok::<(), Box<dyn std::error::Error>>(())",
    };
    format!(
        "```rust{attributes}\nfn main() -> impl std::process::Termination {{\n\
         let _folder = lagwise_tests::enter_scratch_folder();\n(|| {{\n{code}\n{ending}\n}})()\n}}\n```"
    )
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=../docs\ncargo::rerun-if-changed=../README.md");
    let mut pages: Vec<PathBuf> =
        fs::read_dir("../docs")?.flatten().map(|page| page.path()).collect();
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.extend(Path::new("../README.md").canonicalize());

    let mut modules = String::new();
    for page in pages {
        let name =
            page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        let text = fs::read_to_string(&page)?;
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            if let Some(attributes) = line.trim().strip_prefix("```rust") {
                let code =
                    lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
                let test = doctest(attributes, &code.collect::<Vec<_>>().join("\n"));
                writeln!(modules, "#[doc = {test:?}] mod {name}_line_{number} {{}}")?;
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("manual.rs"), modules)?)
}
