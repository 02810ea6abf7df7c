//! A weighted mean of forecasts that sets aside the most extreme ones.

use lagwise_core::{Forecast, internal};

use crate::ensemble::Weighted;

/// Gives each row of `like` the weighted mean of the members' points, with the share `trim` of the
/// weight cut from the lowest and again from the highest. A member may lack some series.
pub fn trimmed_mean(like: Forecast, members: &[(&Weighted, &Forecast)], trim: f64) -> Forecast {
    let of_series = |id: &str| {
        let present = members
            .iter()
            .filter_map(|(member, forecast)| Some((member.weight_in(id), forecast.get(id)?.point)));
        present.filter(|(weight, _)| *weight > 0.0).collect::<Vec<_>>()
    };
    let mut row = Vec::new();
    let mut centres = |(id, steps): (&str, usize)| {
        let members = of_series(id);
        let centre = |step: usize| {
            row.clear();
            row.extend(members.iter().map(|(weight, points)| (points[step], *weight)));
            row.sort_by(|left, right| left.0.total_cmp(&right.0));
            internal::trimmed_mean(&row, trim)
        };
        (0..steps).map(centre).collect::<Vec<f64>>()
    };
    let points: Vec<Vec<f64>> =
        like.iter().map(|rows| centres((rows.id, rows.point.len()))).collect();
    like.map(|series, step, _| points[series][step])
}

#[cfg(test)]
mod tests {
    use lagwise_core::Panel;

    use super::*;

    #[test]
    fn the_outer_weight_is_set_aside() {
        let panel = Panel::from_values([0.0]).unwrap();
        let forecasts =
            [100.0, 1.0, 2.0].map(|point| Forecast::from_points(&panel, 1, vec![point]).unwrap());
        let members = [0.1, 0.3, 0.6].map(|weight| Weighted { weight, ..Weighted::default() });
        let members: Vec<_> = members.iter().zip(&forecasts).collect();
        for (trim, right) in [(0.0, 11.5), (0.1, 1.75)] {
            assert!(
                (trimmed_mean(forecasts[0].clone(), &members, trim).points()[0] - right).abs()
                    < 1e-12
            );
        }
    }
}
