//! Forecast files, and writing whole or not at all.

use std::{fs, io};

use lagwise_core::{Clock, Forecast};
use lagwise_io::{ErrorKind, Frame, Reader, write_forecast, write_output};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::*;

#[test]
fn a_forecast_is_written_with_ids_as_spelled_and_shortest_numbers() {
    let history =
        read("id,time,y\n=1+1,2024-01-31,1\n\"a,\"\"b\",2024-01-31,1\n007,2024-01-31,1\n");
    let forecast = Forecast::from_points(&history, 1, vec![3.0, 0.1 + 0.2, 1e-9]).unwrap();
    let forecast = forecast.with_quantiles(&[0.025], vec![-1.5, 0.1, 1e300]).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    write_forecast(file.path(), &forecast).unwrap();
    let expected = "id,time,forecast,q0.025\n007,2024-02-01,3,-1.5\n'=1+1,2024-02-01,0.30000000000000004,0.1\n\"a,\"\"b\",2024-02-01,1e-9,1e+300\n";
    assert_eq!(fs::read_to_string(file.path()).unwrap(), expected);
}

#[test]
fn a_forecast_reads_back_exactly_with_or_without_its_clock() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let mut numbers = |count| (0..count).map(|_| f64::from_bits(random.next_u64() >> 2)).collect();
    let folder = tempfile::tempdir().unwrap();
    let names = ["f.csv", "f.csv.gz", "f.parquet"];
    for [first, second] in [
        ["1", "3"],
        ["2024-01-31", "2024-02-29"],
        ["2024-01-01T01:00+01:00", "2024-01-01T02:00+01:00"],
    ] {
        let history = read(&format!(
            "id,time,y\n\" a;\n\",{first},1\n\" a;\n\",{second},1\n1.0,{second},1\n"
        ));
        let forecast = Forecast::from_points(&history, 50, numbers(100)).unwrap();
        let forecast = forecast.with_quantiles(&[0.1, 0.9], numbers(200)).unwrap();
        for name in &names[..if cfg!(feature = "parquet") { 3 } else { 2 }] {
            let path = folder.path().join(name);
            write_forecast(&path, &forecast).unwrap();
            for clock in [Some(history.clock()), None] {
                let found = Reader::default().read_forecast(&path, clock).unwrap();
                assert_eq!(found.clock().to_string(), history.clock().to_string());
                let [found, expected] =
                    [&found, &forecast].map(|one| Frame::from_forecast(one).unwrap());
                assert_eq!(
                    (found.names(), found.columns()),
                    (expected.names(), expected.columns()),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn a_faulty_forecast_file_is_refused() {
    let read = |text: &str| Reader::default().read_forecast(file(text), Some(&Clock::steps()));
    assert_fails(read("id,time,y\na,1,1\n"), ErrorKind::Column, &["\"forecast\""]);
    assert_fails(
        read("id,time,forecast,q0.5\na,1,1,\n"),
        ErrorKind::Value,
        &["line 2", "q0.5", "missing"],
    );
    assert_fails(
        read("id,time,forecast\na,1,1\na,1,2\n"),
        ErrorKind::Duplicate,
        &["line 2", "line 3"],
    );
}

#[test]
fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    let failed = write_output(&path, |file| {
        file.write_all(&[0; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_fails(failed, ErrorKind::Io(io::ErrorKind::StorageFull), &["out.csv"]);
    assert_eq!(
        (fs::read_to_string(&path).unwrap(), folder.path().read_dir().unwrap().count()),
        ("old".into(), 1)
    );
    let nowhere = write_output(folder.path().join("no/out.csv"), |_| Ok(()));
    assert_fails(nowhere, ErrorKind::Io(io::ErrorKind::NotFound), &["no/out.csv"]);
}

#[cfg(unix)]
#[test]
fn links_permissions_and_pipes_survive_a_write() {
    use std::io::Read;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    write_output(&link, |file| file.write_all(b"new")).unwrap();
    assert!(link.is_symlink() && fs::read(&real).unwrap() == b"new");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let (mut reader, writer) = io::pipe().unwrap();
    write_output(format!("/dev/fd/{}", writer.as_raw_fd()), |pipe| pipe.write_all(b"piped"))
        .unwrap();
    drop(writer);
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    assert_eq!(text, "piped");
}

#[test]
fn text_that_would_run_as_a_formula_is_marked_and_reads_back() {
    let cells = [
        ("=1+1", "'=1+1"),
        ("@x", "'@x"),
        ("+a", "'+a"),
        ("-2+3", "'-2+3"),
        ("\t=1", "\"'\t=1\""),
        ("'=1", "''=1"),
        ("'a", "'a"),
        ("-5", "-5"),
        ("+1.5e3", "+1.5e3"),
        ("a=b", "a=b"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    let column = lagwise_io::Column::text(cells.map(|cell| cell.0));
    Frame::new([("=name", column.clone())]).unwrap().write(file.path()).unwrap();
    let written = fs::read_to_string(file.path()).unwrap();
    assert_eq!(written, format!("'=name\n{}\n", cells.map(|cell| cell.1).join("\n")));
    assert_eq!(lagwise_io::read_frame(file.path()).unwrap().column("=name").unwrap(), &column);
}
