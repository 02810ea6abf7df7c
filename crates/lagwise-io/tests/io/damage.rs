//! Damaged bytes give a result or an error that names the file, and never a panic.

use lagwise_io::{Aggregate, Gaps, Reader, read_frame, read_panel};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::*;

const SAMPLES: [&str; 5] = [
    "id,time,y,forecast,kind\na,1,1.5,2,x\na,2,,3,\"y\"\"\"\nb,1,7,4,x\na,4,1e3,5,é\n",
    "Title\r\nid;time;y\r\na;30.01.2024;1.234,5\r\na;31.01.2024;(2)\r\nb;01.02.2024;3\r\n",
    "time,y\n2024-11-03T00:00-04:00,1\n2024-11-03T01:00-04:00,2\n2024-11-03T01:00-05:00,3\n",
    "date\ttime\ty\n11/3/24\t1:00 AM\t1\n11/3/24\t1:00 AM\t2\n11/13/24\t2:00 PM\t3\n",
    "time,a,y\n2023-Q4,1,2\n2024-W05,2,3\n2024-03,3,4\n20240401,4,5\n",
];

const SCRAPS: [&str; 14] = [
    "\"",
    ",",
    ";",
    "\n",
    "\r",
    "-",
    ":",
    ".",
    "0",
    "9999",
    "€",
    "9223372036854775807",
    "-2305843009213693951",
    "9999-12-31T23:59-23:59",
];

/// Copies of a file, each with a few bytes changed, added or cut.
pub(crate) fn damaged(original: &[u8], copies: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(original.len() as u64);
    (0..copies).map(move |_| {
        let mut bytes = original.to_vec();
        for _ in 0..random.random_range(1..=3) {
            let start = random.random_range(0..=bytes.len());
            let end = bytes.len().min(start + random.random_range(0..3));
            match random.random_range(0..10) {
                0 => bytes.truncate(start),
                1..4 => bytes[start..end].fill(random.random()),
                4..6 => bytes[start..end].fill(random.random_range(b'0'..=b'9')),
                _ => drop(
                    bytes.splice(start..end, SCRAPS[random.random_range(0..SCRAPS.len())].bytes()),
                ),
            }
        }
        bytes
    })
}

#[test]
fn damaged_text_never_panics() {
    let readers = [
        Reader::default(),
        Reader::default().zone("America/New_York").gaps(Gaps::Zero),
        Reader::default().every("quarter-end".parse().unwrap()).aggregate(Aggregate::Sum),
        Reader::default().every("6h".parse().unwrap()).aggregate(Aggregate::Mean),
        Reader::default().wide(true).encoding("shift_jis"),
    ];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let (mut read, mut refused) = (0, 0);
    for sample in SAMPLES {
        let history = read_panel(file(sample)).unwrap_or_else(|_| crate::read(SAMPLES[2]));
        for (bytes, reader) in damaged(sample.as_bytes(), 1500).zip(readers.iter().cycle()) {
            let file = || file(&*bytes);
            let errors = pool.install(|| {
                [
                    reader.read(file()).map(|(_, summary)| summary.to_string()).err(),
                    reader.read_newer(file(), &history).err(),
                    reader.read_future(file(), &history).err(),
                    reader.read_forecast(file(), None).err(),
                    reader.read_frame(file()).err(),
                ]
            });
            *if errors[0].is_none() { &mut read } else { &mut refused } += 1;
            assert!(errors.iter().flatten().all(|error| error.to_string().starts_with("data.csv")));
        }
    }
    assert!(read > 300 && refused > 300, "{read} were read and {refused} refused");
}

#[test]
fn a_damaged_gzip_file_is_refused_or_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.csv.gz");
    read_frame(file(SAMPLES[2])).unwrap().write(&path).unwrap();
    let whole = contents(&read_panel(&path).unwrap());
    for bytes in damaged(&std::fs::read(&path).unwrap(), 500) {
        assert!(read_panel(file(bytes)).map_or(true, |panel| contents(&panel) == whole));
    }
}
