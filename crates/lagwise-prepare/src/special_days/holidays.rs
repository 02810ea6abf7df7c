//! Public holidays as declared days.

use lagwise_core::jiff::civil::Date;
use lagwise_core::{Error, Result};

use super::declared::Layer;

/// Adds the holidays of a country or region. A history may begin before the years that are covered,
/// but the forecast must lie within them.
#[cfg(feature = "holidays")]
pub(super) fn holidays(code: &str, (first, last): (Date, Date), layer: &mut Layer) -> Result<()> {
    use lagwise_core::jiff::{ToSpan, civil::date};

    use super::grid::day_of;
    use super::pattern::Anchor;

    let fault = |cause| {
        Error::Config(format!("`holidays` is {code:?}, which is no static covariate, and {cause}"))
    };
    let calendar = lagwise_holidays::Calendar::new(code).map_err(fault)?;
    calendar.between(last, last).map_err(|cause| Error::Config(cause.to_string()))?;
    // The days before a holiday may be in the horizon when the holiday is not.
    let (years, margin) = (calendar.years(), 2.months());
    let first = first.saturating_sub(margin).max(date(*years.start(), 1, 1));
    let last = last.saturating_add(margin).min(date(*years.end(), 12, 31));
    for holiday in calendar.between(first, last).map_err(fault)? {
        let name = format!("{}{}", holiday.name, if holiday.observed { " (observed)" } else { "" });
        for anchor in [Anchor::Holiday, Anchor::Event(name)] {
            layer
                .entry(anchor)
                .or_default()
                .runs
                .push((day_of(holiday.date), day_of(holiday.date)));
        }
    }
    Ok(())
}

#[cfg(not(feature = "holidays"))]
pub(super) fn holidays(_: &str, _: (Date, Date), _: &mut Layer) -> Result<()> {
    Err(Error::Config("public holidays need the cargo feature `holidays`".into()))
}
