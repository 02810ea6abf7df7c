//! Saving and loading.

use std::fs;
use std::panic::catch_unwind;

use lagwise::Result;
use lagwise::prelude::*;
use lagwise::trees::{ForestModel, GbmModel};
use lagwise::workflow::FileFault;
use lagwise_tests::fixtures;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

const HEADER: usize = 24;

fn kept(name: &str, extension: &str) -> Vec<u8> {
    fs::read(fixtures::folder(1).join(name).with_extension(extension)).expect(name)
}

#[test]
fn a_version_1_file_of_each_kind_predicts_what_it_did() {
    let files = fs::read_dir(fixtures::folder(1)).unwrap().map(|file| file.unwrap().file_name());
    let names: Vec<_> =
        files.filter_map(|file| Some(file.to_str()?.strip_suffix(".model")?.to_owned())).collect();
    assert_eq!(names.len(), 26);
    for name in names {
        let expected = String::from_utf8(kept(&name, "txt")).unwrap();
        let found = fixtures::predict(&name, &kept(&name, "model")).expect(&name);
        assert_eq!(found.len(), expected.lines().count(), "{name}");
        let expected: Vec<f64> = expected.lines().map(|line| line.parse().unwrap()).collect();
        // Calibrated intervals are made anew, and keep about their width. Two quantiles follow each point.
        let is_calibrated =
            ["auto", "conformal", "extra-trees", "gbm", "linear", "transformed"].contains(&&*name);
        let kept = if is_calibrated { found.len() / 3 } else { found.len() };
        let width =
            |values: &[f64]| values[kept..].chunks(2).map(|ends| ends[1] - ends[0]).sum::<f64>();
        let ratio = width(&found) / width(&expected);
        assert!(!is_calibrated || (0.7..1.4).contains(&ratio), "{name}: {ratio} times as wide");
        // Logarithms and the like may differ in their last bits between systems.
        for (found, &expected) in found.iter().zip(&expected).take(kept) {
            assert!(
                (found - expected).abs() <= 1e-9 * expected.abs(),
                "{name}: {found}, not {expected}"
            );
        }
    }
}

#[test]
fn every_truncation_and_every_changed_byte_is_refused() {
    let bytes = kept("drift", "model");
    let fault = |bytes: &[u8]| Fitted::from_bytes(bytes).unwrap_err().fault;
    for at in 1..bytes.len() {
        assert!(matches!(fault(&bytes[..at]), FileFault::Truncated), "{at}");
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        let is_right = match fault(&changed) {
            FileFault::NotAModel => at < 8,
            FileFault::Newer(_) => (8..12).contains(&at),
            FileFault::Truncated => (16..HEADER).contains(&at),
            other => matches!(other, FileFault::Altered),
        };
        assert!(is_right, "{at}");
    }
    assert!(matches!(fault(&[&bytes[..], b"more"].concat()), FileFault::Altered));
}

#[test]
fn damage_under_a_repaired_checksum_never_panics() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(9);
    let (mut refused, mut panicked) = (0, Vec::new());
    for (name, sound) in fixtures::fit_all().unwrap() {
        let end = sound.len() - 4;
        // Large files are made of the same parts as small ones, and take longer to load.
        for _ in 0..500_000 / sound.len() {
            let mut bytes = sound.clone();
            let at = random.random_range(HEADER..end);
            let nudges = [bytes[at].wrapping_add(1), bytes[at].wrapping_sub(1), 0, random.random()];
            bytes[at] = nudges[random.random_range(0..nudges.len())];
            let checksum = crc32fast::hash(&bytes[..end]);
            bytes[end..].copy_from_slice(&checksum.to_le_bytes());
            match catch_unwind(|| fixtures::predict(&name, &bytes).is_err()) {
                Ok(is_refused) => refused += usize::from(is_refused),
                Err(_) => panicked.push((name.clone(), at, bytes[at])),
            }
        }
    }
    assert!(panicked.is_empty() && refused > 0, "{panicked:?}");
}

#[derive(Serialize, Deserialize)]
struct Always(f64);

impl Forecaster for Always {
    type Model = Self;

    fn name(&self) -> String {
        "always".into()
    }

    fn learn(&self, _: &Panel, _: &Task) -> Result<Self> {
        Ok(Self(self.0))
    }
}

impl Model for Always {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        Forecast::from_points(history, task.horizon, vec![self.0; history.len() * task.horizon])
    }
}

#[test]
fn your_own_parts_are_saved_only_once_they_have_names() -> Result<()> {
    let (panel, task) =
        (Panel::from_values([1.0, 4.0, 2.0, 8.0, 5.0, 7.0, 3.0])?, Task::horizon(1));
    let length = custom("length", |history| history.values().len() as f64);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved");
    let check = |fitted: Fitted, register_with: &str, register: &dyn Fn()| {
        fs::write(&path, "earlier").unwrap();
        let refusal = fitted.save(&path).unwrap_err().to_string();
        assert!(
            refusal.contains(register_with) && fs::read(&path).unwrap() == b"earlier",
            "{refusal}"
        );
        register();
        fitted.save(&path)?;
        assert_eq!(Fitted::load(&path)?.predict()?, fitted.predict()?);
        Ok(())
    };
    let with_feature = Direct::new(Linear::default()).features([length.clone()]);
    check(with_feature.fit(&panel, &task)?.boxed(), "register_feature", &|| {
        register_feature(&length)
    })?;
    check(Always(3.0).fit(&panel, &task)?.boxed(), "register_model", &|| {
        register_model::<Always>("always")
    })
}

#[test]
fn bare_trees_are_saved_and_loaded_as_their_own_kind() -> Result<(), Box<dyn std::error::Error>> {
    let table = lagwise::ndarray::Array2::from_shape_fn((60, 2), |(row, column)| {
        (row % (5 + column)) as f64
    });
    let values = table.column(1).to_vec();
    let (rows, targets) = (Table::new(&table), Targets::new(&values));
    let boosted = Gbm::default().trees(3).fit(rows, &targets)?;
    let forest = ExtraTrees::default().trees(3).fit(rows, &targets)?;
    assert_eq!(
        GbmModel::from_bytes(&boosted.to_bytes()?)?.predict(&table)?,
        boosted.predict(&table)?
    );
    assert_eq!(ForestModel::from_bytes(&forest.to_bytes()?)?.predict_row(&[2.0, 2.0])?, 2.0);
    assert!(GbmModel::from_bytes(&forest.to_bytes()?).is_err());
    Ok(())
}
