//! The real data sets, checked against a plain split of their lines.

use std::io::Read;
use std::path::{Path, PathBuf};

use lagwise_core::{Panel, Role};
use lagwise_io::{Reader, read_frame};

fn data() -> PathBuf {
    std::env::var_os("LAGWISE_DATA").expect("LAGWISE_DATA is not set").into()
}

/// Checks some rows' ids, times and values, and the number of values. Returns the number of rows.
fn assert_holds(panel: &Panel, path: &Path) -> usize {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    let cells = |line| {
        let mut cells = str::split(line, ',');
        [(); 3].map(|()| cells.next().unwrap())
    };
    let rows: Vec<[&str; 3]> =
        text.lines().skip(1).filter(|line| !line.starts_with('"')).map(cells).collect();
    let quoted = text.lines().count() - 1 - rows.len();
    let filled = panel.target().values().iter().filter(|value| !value.is_nan()).count();
    assert_eq!(filled, quoted + rows.iter().filter(|row| !row[2].is_empty()).count());
    for [id, time, value] in
        rows.iter().step_by(rows.len() / 20 + 1).filter(|row| !row[2].is_empty())
    {
        let series = panel.get(id).unwrap();
        let time = time.replace(' ', "T");
        let position =
            (0..series.len()).position(|at| panel.clock().label(series.tick(at)) == time);
        assert_eq!(series.values()[position.unwrap()], value.parse::<f64>().unwrap());
    }
    rows.len() + quoted
}

#[test]
#[ignore = "needs LAGWISE_DATA"]
fn every_set_reads_with_its_covariates_and_future() {
    let sets = read_frame(data().join("sets.csv")).unwrap();
    for row in 0..sets.len() {
        let words = |column| -> Vec<String> {
            sets.text(column).unwrap().get(row).split_whitespace().map(Into::into).collect()
        };
        let folder = data().join(&words("name")[0]);
        let [train, test] = ["train.csv.gz", "test.csv.gz"].map(|name| folder.join(name));
        let (panel, summary) = Reader::default().known(words("known")).read(&train).unwrap();
        assert_eq!(summary.rows, assert_holds(&panel, &train));
        for (role, names) in [(Role::Known, words("known")), (Role::Static, words("static"))] {
            assert!(names.iter().all(|name| panel.covariate(name).unwrap().role() == role));
        }

        let rows = assert_holds(&summary.reader.read_actuals(&test, &panel).unwrap(), &test);
        let future = summary.reader.read_future(&test, &panel).unwrap();
        assert_eq!(panel.ids().iter().map(|id| future.ticks(id).len()).sum::<usize>(), rows);
        let (_, horizon) = future.extend(&panel).unwrap();
        assert_eq!([horizon.to_string()], words("horizon")[..], "{}", folder.display());
    }
}

#[test]
#[ignore = "needs LAGWISE_DATA"]
fn competition_tables_read() {
    let covid = Reader::default().id(["Country_Region", "Province_State", "County", "Target"]);
    let (panel, _) =
        covid.target("TargetValue").ignore(["Id"]).read(data().join("covid/train.csv.gz")).unwrap();
    assert!(panel.get("Afghanistan///Fatalities").is_some());
    assert_eq!(panel.covariate("Population").unwrap().role(), Role::Static);
    let flights = read_frame(data().join("tabular/flights.csv.gz")).unwrap();
    assert_eq!(
        (flights.text("origin").unwrap().levels().len(), flights.numbers("arr_delay").unwrap()[0]),
        (3, 11.0)
    );
    let river = read_frame(data().join("river/train.csv")).unwrap();
    assert_eq!(river.numbers("x_1").unwrap()[..2], [1.486, 1.842]);
    let delays = read_frame(data().join("delay/train.csv.gz")).unwrap();
    assert_eq!(delays.times("time").unwrap().get(0).unwrap().to_string(), "2013-06-27T17:20:00");
}
