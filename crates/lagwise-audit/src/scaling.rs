//! An honest window whose centre or scale was taken from all the data.

use lagwise_core::{Covariate, Panel, Series};

use crate::dropped::{Dropped, Values};
use crate::numbers::{Line, Precision, deviation, is_round, mean};
use crate::shape::Statistic;
use crate::verify::Match;
use crate::view::cell;

/// What a scaling makes of a statistic of the values that it was fitted on, and what it is called.
const SIGNS: [(Statistic, f64, &str); 6] = [
    (Statistic::Deviation, 1.0, "scaled by the standard deviation"),
    (Statistic::Max, 1.0, "scaled by the maximum"),
    (Statistic::Mean, 1.0, "scaled by the mean"),
    (Statistic::Mean, 0.0, "centred on the mean"),
    (Statistic::Median, 0.0, "centred on the median"),
    (Statistic::Min, 0.0, "measured from the minimum"),
];

pub(crate) struct Scaling<'a> {
    pub(crate) panel: &'a Panel,
    pub(crate) column: &'a Covariate,
    pub(crate) precision: Precision,
}

impl Scaling<'_> {
    /// For a rolling window, whose scale is known: was it fitted on the target, or on the window?
    pub(crate) fn of_window(&self, found: &Match<'_>, dropped: Dropped) -> Option<String> {
        let &(_, first) = found.lines.first().filter(|_| !found.is_unscaled)?;
        let line_of = |series: Series<'_>| {
            found
                .lines
                .iter()
                .find(|(own, _)| own.index() == series.index())
                .map_or(first, |found| found.1)
        };
        let target = |series: Series<'_>| {
            let (line, [inner, outer]) = (line_of(series), found.maps);
            Vec::from_iter(
                series.values().iter().map(|&value| line.at(outer.apply(inner.apply(value)))),
            )
        };
        let is_fitted = |statistic: Statistic, image: f64| {
            let fitted = found
                .lines
                .iter()
                .filter(|(series, line)| !self.is_chosen(*series, *line, statistic, image));
            2 * fitted.count() > found.lines.len()
        };
        let series: Vec<Series<'_>> = found.lines.iter().map(|found| found.0).collect();
        let on_target = || self.find(&series, &target, dropped, &is_fitted);
        let on_window = || self.find(&series, &|series| self.cells(series), dropped, &is_fitted);
        found.statistic.is_level().then(on_target).flatten().or_else(on_window)
    }

    /// For a column whose scale is not known, only its own exact moments can tell.
    pub(crate) fn of_curve(&self, series: &[Series<'_>]) -> Option<String> {
        let is_telling =
            |statistic: Statistic, _| matches!(statistic, Statistic::Mean | Statistic::Max);
        let cause = self.find(series, &|series| self.cells(series), Dropped::None, &is_telling);
        cause.filter(|_| self.precision.quantum < 0.005 && !self.precision.is_whole)
    }

    fn cells(&self, series: Series<'_>) -> Vec<f64> {
        (0..series.len()).map(|position| cell(series, self.column, position)).collect()
    }

    /// Whether the centre (for an image of 0) or the unit is a number that someone would type.
    /// The extreme of counts is such a number too, so there only a power of ten is excused.
    fn is_chosen(&self, series: Series<'_>, line: Line, statistic: Statistic, image: f64) -> bool {
        let cells = self.cells(series);
        let slack = self.precision.slack(mean(cells.iter().map(|cell| cell.abs())));
        let relative = (slack / 4.0 / deviation(cells)).max(1e-9);
        let (unit, centre) = (line.slope.abs().recip(), -line.intercept / line.slope);
        match (image == 0.0, statistic.commutes()) {
            (true, true) => line.intercept.abs() <= 4.0 * slack.max(1e-9),
            (true, false) => is_round(centre, 2, unit * slack / 4.0 + 1e-9 * (centre.abs() + unit)),
            (false, true) => (unit.log10() - unit.log10().round()).abs() <= relative,
            (false, false) => {
                [unit, unit.recip()].iter().any(|&value| is_round(value, 2, relative * value))
            }
        }
    }

    /// The first sign that the scaled values show, in most series or else in the whole panel.
    fn find(
        &self,
        sample: &[Series<'_>],
        scaled: &dyn Fn(Series<'_>) -> Vec<f64>,
        dropped: Dropped,
        may_tell: &dyn Fn(Statistic, f64) -> bool,
    ) -> Option<String> {
        let gather = |series: &mut dyn Iterator<Item = Series<'_>>| {
            let mut values = Values::default();
            for series in series {
                let early = dropped.rows(series.len());
                scaled(series)
                    .into_iter()
                    .enumerate()
                    .for_each(|(row, value)| values.push(value, row < early));
            }
            values
        };
        let signs: Vec<_> = SIGNS.into_iter().filter(|sign| may_tell(sign.0, sign.1)).collect();
        let first_sign = |groups: Vec<Values>| {
            let shows = |values: &Values, statistic, image: f64| {
                let (value, tolerance) = values.estimate(statistic);
                (value - image).abs() <= tolerance + 2.0 * self.precision.slack(1.0) + 1e-9
            };
            signs.iter().find(|&&(statistic, image, _)| {
                10 * groups.iter().filter(|values| shows(values, statistic, image)).count()
                    >= 7 * groups.len().max(1)
            })
        };
        signs.first()?;
        let by_series =
            first_sign(sample.iter().map(|&series| gather(&mut [series].into_iter())).collect());
        let sign = by_series.or_else(|| first_sign(vec![gather(&mut self.panel.iter())]))?;
        Some(format!("{} of all the data, later targets included", sign.2))
    }
}
