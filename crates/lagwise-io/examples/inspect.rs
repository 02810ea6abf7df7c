//! Shows how a file is understood, and prints its series.
//!
//! `cargo run -p lagwise-io `Reader::example` inspect -- FILE [KNOWN_COLUMN ...]`

use std::process::ExitCode;

use lagwise_io::Reader;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let file = arguments.next().unwrap_or_else(|| "-".into());
    let known = arguments.map(|name| name.to_string_lossy().into_owned());
    match Reader::default().known(known).read(file) {
        Ok((panel, summary)) => {
            eprintln!("{summary}");
            for series in panel.iter() {
                let start = panel.clock().label(series.tick(0));
                println!("{}, {} from {start}: {:?}", series.id(), panel.clock(), series.values());
            }
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
