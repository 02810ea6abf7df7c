//! Writes the sample data, and each model fixture of the current format that does not exist yet.
//!
//! A fixture stands for the files that users already have, so delete one only before its format is released.

use std::fs;

use lagwise_tests::{fixtures, in_repository, sample};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for (name, generate) in sample::ALL {
        fs::write(in_repository(sample::FOLDER).join(name), generate())?;
    }
    for (name, bytes) in fixtures::fit_all()? {
        let folder = fixtures::folder(bytes[8]);
        fs::create_dir_all(&folder)?;
        let path = folder.join(&name).with_extension("model");
        if !path.exists() {
            let lines =
                fixtures::predict(&name, &bytes)?.into_iter().map(|value| format!("{value}\n"));
            fs::write(path.with_extension("txt"), lines.collect::<String>())?;
            fs::write(path, bytes)?;
        }
    }
    Ok(())
}
