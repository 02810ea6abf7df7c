//! A service that takes points over HTTP on loopback, and serves verdicts and forecasts.
//!
//! ```sh
//! cargo run --release --example service -- --port 8080 --state metrics.state
//! curl -d '{"id": "cpu", "time": "2024-03-01T12:00:00Z", "value": 41.5}' localhost:8080/points
//! curl -d '{"id": "cpu", "steps": 24}' localhost:8080/forecast
//! ```

mod routes;
#[cfg(test)]
mod tests;

use std::net::Ipv4Addr;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::Parser;
use lagwise::Clock;
use lagwise::monitor::Monitor;
use lagwise::workflow::{Load, Save};
use tiny_http::Server;

const WORKERS: usize = 4;
const SAVES_APART: Duration = Duration::from_secs(60);

#[derive(Parser)]
struct Options {
    /// The port on 127.0.0.1; 0 for any free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The seconds in a step
    #[arg(long, default_value = "3600")]
    seconds: NonZeroU64,
    /// Resume from this file if it exists, and save to it every minute
    #[arg(long)]
    state: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let Options { port, seconds, state } = Options::parse();
    let monitor = match state.as_ref().filter(|path| path.exists()) {
        Some(path) => Monitor::load(path)?,
        None => Monitor::builder()
            .quantiles([0.1, 0.9])
            .max_series(100_000)
            .expire_after(1000)
            .build(Clock::every(Duration::from_secs(seconds.get())))?,
    };
    let server = Server::http((Ipv4Addr::LOCALHOST, port)).map_err(anyhow::Error::from_boxed)?;
    println!("listening on http://{}", server.server_addr());
    thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| routes::serve(&server, &monitor));
        }
        while let Some(path) = &state {
            thread::sleep(SAVES_APART);
            if let Err(error) = monitor.save(path) {
                eprintln!("{error}");
            }
        }
    });
    Ok(())
}
