//! The stepwise search for an order.

use super::estimate::{Candidate, Estimator, Order};

const MOST_MODELS: usize = 94;
/// The search looks at no more values than this or ten seasons. The order that it finds is then
/// fitted to all.
const SEARCH_LENGTH: usize = 1000;
const STARTS: [[usize; 4]; 4] = [[0, 0, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [2, 2, 1, 1]];
/// The changes to a pair of AR and MA orders that are tried, in turn.
const MOVES: [[isize; 2]; 8] =
    [[-1, 0], [0, -1], [1, 0], [0, 1], [-1, -1], [-1, 1], [1, -1], [1, 1]];

/// The parts of an order that are not to be searched.
pub(super) struct Limits {
    pub(super) plain: Option<[usize; 2]>,
    pub(super) seasonal: Option<[usize; 2]>,
    pub(super) constant: Option<bool>,
}

impl Limits {
    /// The nearest order that is allowed.
    fn confine(&self, Order { terms, constant }: Order, estimator: &Estimator) -> Order {
        let (len, period) = (estimator.usable().len(), estimator.period);
        let most_plain = (len / 3).min(if period > 1 { period - 1 } else { 5 }).min(5);
        let most_seasonal = (len / (3 * period)).clamp(1, if period > 24 { 1 } else { 2 });
        let [ar, ma] =
            self.plain.unwrap_or([terms[0], terms[1]].map(|count| count.min(most_plain)));
        let [seasonal_ar, seasonal_ma] =
            self.seasonal.unwrap_or([terms[2], terms[3]].map(|count| count.min(most_seasonal)));
        Order {
            terms: [ar, ma, seasonal_ar, seasonal_ma],
            constant: self.constant.unwrap_or(constant),
        }
    }
}

/// The order with the least AICc that can be reached by small steps; `None` if no order can be
/// fitted.
pub(super) fn stepwise(whole: &Estimator, limits: &Limits) -> Option<Candidate> {
    let starts = STARTS.map(|terms| Order { terms, constant: true });
    if limits.plain.is_some() && limits.seasonal.is_some() {
        return whole.fit(limits.confine(starts[0], whole), None);
    }
    let tail = whole.tail(SEARCH_LENGTH.max(10 * whole.period));
    let mut search =
        Search { estimator: tail.as_ref().unwrap_or(whole), limits, tried: Vec::new(), best: None };
    for order in starts.into_iter().chain([Order { terms: [0; 4], constant: false }]) {
        search.improves(order, false);
    }
    while neighbours(search.best.as_ref()?.order).any(|order| search.improves(order, true)) {}
    let best = search.best?;
    if tail.is_some() { whole.fit(best.order, Some(&best)) } else { Some(best) }
}

fn neighbours(order: Order) -> impl Iterator<Item = Order> {
    let moved = move |(first, change): (usize, [isize; 2])| {
        let mut terms = order.terms;
        terms[first] = terms[first].checked_add_signed(change[0])?;
        terms[first + 1] = terms[first + 1].checked_add_signed(change[1])?;
        Some(Order { terms, ..order })
    };
    let seasonal_first = [2, 0].into_iter().flat_map(|first| MOVES.map(|change| (first, change)));
    seasonal_first.filter_map(moved).chain([Order { constant: !order.constant, ..order }])
}

struct Search<'a> {
    estimator: &'a Estimator,
    limits: &'a Limits,
    tried: Vec<Order>,
    best: Option<Candidate>,
}

impl Search<'_> {
    /// Fits an order that is new, and keeps it if it is the best so far.
    fn improves(&mut self, order: Order, from_best: bool) -> bool {
        let order = self.limits.confine(order, self.estimator);
        if self.tried.contains(&order) || self.tried.len() == MOST_MODELS {
            return false;
        }
        self.tried.push(order);
        let to_beat = self.best.as_ref().map_or(f64::INFINITY, |best| best.aicc);
        let Some(found) = self.estimator.fit(order, self.best.as_ref().filter(|_| from_best))
        else {
            return false;
        };
        let wins = found.aicc < to_beat
            && (self.limits.plain.is_some() || found.is_steady(self.estimator.period));
        if wins {
            self.best = Some(found);
        }
        wins
    }
}
