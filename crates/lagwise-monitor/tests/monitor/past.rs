//! Whole histories.

use lagwise_core::{Panel, Time};
use lagwise_monitor::{ChangeKind, changes};

use crate::*;

#[test]
fn each_outlier_and_change_point_has_its_date_and_size() -> lagwise_core::Result<()> {
    let mut noise = Noise::new(1);
    let quiet: Vec<f64> =
        (0..1000).map(|day| 100.0 + 3.0 * (day % 7) as f64 + noise.normal()).collect();
    let mut eventful = quiet.clone();
    let spikes = [31, 90, 152, 207, 261, 330, 378, 443];
    spikes.iter().for_each(|&day| eventful[day] += 40.0);
    eventful[520..540].iter_mut().for_each(|value| *value -= 30.0);
    eventful[800..].iter_mut().for_each(|value| *value += 25.0);

    let found = changes(
        &Panel::from_series([("eventful", eventful), ("quiet", quiet)])?.with_seasons([7]),
    )?;
    let spikes = spikes.map(|day| (ChangeKind::Spike, day, day, 40.0));
    let right =
        [&spikes[..], &[(ChangeKind::Shock, 520, 539, -30.0), (ChangeKind::Shift, 800, 800, 25.0)]]
            .concat();
    assert_eq!(found.len(), right.len(), "{found:?}");
    for (change, (kind, from, to, size)) in found.iter().zip(right) {
        let times = [from, to].map(|position| Time::Step(position as i64 + 1));
        assert_eq!((&*change.id, change.kind, [change.from, change.to]), ("eventful", kind, times));
        assert!((change.size - size).abs() < 4.0, "{change:?}");
    }
    Ok(())
}
