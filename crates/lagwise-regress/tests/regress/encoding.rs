use lagwise_regress::{Error, GroupMeans, NearbyMeans};

use crate::noise;

#[test]
fn a_row_is_encoded_from_the_other_folds_alone() {
    let encode = |first| GroupMeans::out_of_fold(&[7, 7, 7, 9], &[first, 2.0, 4.0, 8.0], 1.0, 2);
    assert_eq!(encode(0.0).unwrap(), [3.5, 2.0, 3.5, 2.0]);
    assert_eq!(encode(1e9).unwrap()[0], 3.5);
}

#[test]
fn unusable_rows_and_settings_are_refused() {
    assert!(matches!(GroupMeans::fit(&[1, 2], &[1.0], 1.0), Err(Error::Shape { .. })));
    assert!(matches!(GroupMeans::fit(&[1], &[1.0], f64::NAN), Err(Error::Setting { .. })));
    assert!(matches!(GroupMeans::out_of_fold(&[1], &[1.0], 0.0, 2), Err(Error::Setting { .. })));
    assert!(matches!(NearbyMeans::new(&[((), 0)], &[f64::NAN]), Err(Error::Value { row: 0, .. })));
    assert!(matches!(NearbyMeans::<()>::new(&[], &[]), Err(Error::NoRows)));
}

#[test]
fn nearby_means_match_a_scan_of_every_row() {
    let draws = noise(101, 3, 4);
    let keys: Vec<_> =
        draws.rows().into_iter().map(|row| (row[0] > 0.0, (row[1] * 40.0) as i64)).collect();
    let mut targets = draws.column(2).to_vec();
    targets[17] = 1e18;
    let means = NearbyMeans::new(&keys, &targets).unwrap();
    for (row, &(group, time)) in keys.iter().enumerate() {
        for offsets in [0..=0, -3..=3, -9..=-2, 1..=20, i64::MIN..=i64::MAX] {
            let scan = |left_out: Option<usize>| {
                let near = (0..keys.len())
                    .filter(|&other| Some(other) != left_out && keys[other].0 == group)
                    .filter(|&other| offsets.contains(&(keys[other].1 - time)));
                near.clone().map(|other| targets[other]).sum::<f64>() / near.count() as f64
            };
            for (found, expected) in [
                (means.around(&group, time, offsets.clone()), scan(None)),
                (means.around_row(row, offsets.clone()), scan(Some(row))),
            ] {
                let is_near = (found - expected).abs() <= 1e-12 * expected.abs().max(1.0);
                assert!(is_near || (found.is_nan() && expected.is_nan()), "{row} {offsets:?}");
            }
        }
    }
}
