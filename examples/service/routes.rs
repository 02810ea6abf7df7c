//! The service's two requests, in JSON.

use std::io::Read;

use anyhow::{Result, ensure};
use lagwise::jiff::Timestamp;
use lagwise::monitor::Monitor;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response, Server};

const LARGEST_BODY: u64 = 8192;
const MOST_STEPS: usize = 10_000;

#[derive(Deserialize)]
struct Point {
    id: String,
    time: Timestamp,
    value: f64,
    /// Vouches for a time that is far ahead, as after an outage.
    #[serde(default)]
    resume: bool,
}

#[derive(Deserialize)]
struct Query {
    id: String,
    steps: usize,
}

/// Answers requests until the server is unblocked. Any number of threads may do so at once.
pub(crate) fn serve(server: &Server, monitor: &Monitor) {
    let json: Header = "Content-Type: application/json".parse().expect("the header is valid");
    for mut request in server.incoming_requests() {
        let answer = match (request.method(), request.url()) {
            (Method::Post, "/points") => {
                Some(body(&mut request).and_then(|point| push(monitor, point)))
            }
            (Method::Post, "/forecast") => {
                Some(body(&mut request).and_then(|query| forecast(monitor, query)))
            }
            _ => None,
        };
        let (status, answer) = match answer {
            Some(Ok(answer)) => (200, answer),
            Some(Err(error)) => (400, json!({ "error": error.to_string() })),
            None => (404, json!({ "error": "POST to /points or /forecast" })),
        };
        let response = Response::from_string(answer.to_string()).with_status_code(status);
        // A client that has gone needs no answer.
        request.respond(response.with_header(json.clone())).ok();
    }
}

fn body<T: DeserializeOwned>(request: &mut Request) -> Result<T> {
    Ok(serde_json::from_reader(request.as_reader().take(LARGEST_BODY))?)
}

fn push(monitor: &Monitor, Point { id, time, value, resume }: Point) -> Result<Value> {
    let verdict =
        if resume { monitor.resume(&id, time, value) } else { monitor.push(&id, time, value) }?;
    Ok(json!({
        "status": verdict.status.to_string(),
        "time": verdict.time.to_string(),
        "expected": verdict.expected,
        "low": verdict.low,
        "high": verdict.high,
        "score": verdict.score,
    }))
}

fn forecast(monitor: &Monitor, Query { id, steps }: Query) -> Result<Value> {
    ensure!(steps <= MOST_STEPS, "`steps` is {steps}, but must be at most {MOST_STEPS}");
    let forecast = monitor.forecast(&id, steps)?;
    let rows = forecast.rows().map(|row| {
        json!({ "time": format!("{}Z", row.time), "forecast": row.point, "quantiles": row.quantiles })
    });
    Ok(rows.collect())
}
