//! Drives the service over a socket of its own.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::sync::Arc;
use std::thread;

use lagwise::Clock;
use lagwise::jiff::Timestamp;
use lagwise::monitor::Monitor;
use serde_json::{Value, json};
use tiny_http::Server;

/// 2024-01-01.
const START: i64 = 1_704_067_200;

fn post(address: SocketAddr, path: &str, body: &Value) -> (u16, Value) {
    let (mut socket, body) = (TcpStream::connect(address).unwrap(), body.to_string());
    let request = format!("POST {path} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    socket.write_all(request.as_bytes()).unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).unwrap())
}

#[test]
fn points_go_in_and_verdicts_and_forecasts_come_out() {
    let server = Arc::new(Server::http((Ipv4Addr::LOCALHOST, 0)).unwrap());
    let address = server.server_addr().to_ip().unwrap();
    let monitor = Monitor::builder().seasons([24]).build(Clock::hourly()).unwrap();
    let serving = server.clone();
    let worker = thread::spawn(move || crate::routes::serve(&serving, &monitor));

    let usual = |hour: i64| (100 + 5 * (hour % 24) + hour * hour % 7) as f64;
    let send = |hour: i64, value: f64| {
        let time = Timestamp::from_second(START + 3600 * hour + hour % 5).unwrap();
        post(address, "/points", &json!({ "id": "cpu", "time": time, "value": value }))
    };
    assert_eq!(send(0, usual(0)).1["status"], "warming-up");
    (1..120).for_each(|hour| assert_eq!(send(hour, usual(hour)).0, 200));
    let (_, verdict) = send(120, 400.0);
    assert!(verdict["status"] == "spike" && verdict["high"].as_f64().unwrap() < 130.0, "{verdict}");
    assert_eq!(send(9000, 1.0).0, 400);

    let (status, rows) = post(address, "/forecast", &json!({ "id": "cpu", "steps": 12 }));
    assert_eq!((status, &rows[11]["time"]), (200, &json!("2024-01-06T12:00:00Z")));
    assert!((rows[11]["forecast"].as_f64().unwrap() - usual(132)).abs() < 8.0, "{rows}");
    assert_eq!(post(address, "/forecast", &json!({ "id": "disk", "steps": 1 })).0, 400);
    assert_eq!(post(address, "/points", &json!({ "id": "cpu" })).0, 400);
    assert_eq!(post(address, "/", &json!({})).0, 404);

    server.unblock();
    worker.join().unwrap();
}
