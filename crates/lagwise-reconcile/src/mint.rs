//! MinT: the coherent values nearest to the base forecasts, measured by their errors' covariance.
//!
//! The unknowns are one multiplier an aggregate and one amount a shared factor. Two aggregates are
//! coupled only if they have a leaf in common, so their system is sparse, and eliminating the
//! smallest first keeps it so: a tree gains no entry at all. The factors then form a small dense one.

use lagwise_core::internal::{Sort, parallel};
use lagwise_core::{Error, Result};
use lagwise_regress::linalg::Symmetric;
use ndarray::{Array1, Array2, ArrayView1, Axis, aview1};

use crate::Hierarchy;
use crate::covariance::Covariance;
use crate::sparse::Factor;

/// How often all wrongly held or freed leaves may be swapped without their number falling.
const PATIENCE: usize = 3;

const MAX_SWAPS: usize = 1000;

pub(crate) struct Mint<'a> {
    hierarchy: &'a Hierarchy,
    covariance: Covariance,
    /// The aggregates, smallest first.
    aggregates: Vec<usize>,
    /// For each leaf, the rising places in `aggregates` of those above it.
    above: Vec<Vec<usize>>,
}

/// The factorised equations, with some leaves held at zero.
struct System {
    is_held: Vec<bool>,
    aggregates: Factor,
    /// For each factor, the multipliers that one unit of it calls for.
    responses: Array2<f64>,
    factors: Symmetric,
}

impl<'a> Mint<'a> {
    pub(crate) fn new(hierarchy: &'a Hierarchy, covariance: Covariance) -> Self {
        let mut aggregates: Vec<usize> =
            (0..hierarchy.len()).filter(|&node| !hierarchy.is_leaf(node)).collect();
        aggregates.order_by_key(|&node| hierarchy.leaves(node).len());
        let mut above = vec![Vec::new(); hierarchy.len()];
        for (place, &node) in aggregates.iter().enumerate() {
            hierarchy.leaves(node).iter().for_each(|&leaf| above[leaf].push(place));
        }
        Self { hierarchy, covariance, aggregates, above }
    }

    /// Replaces the leaves' base forecasts by reconciled ones, at each time.
    pub(crate) fn reconcile(&self, times: &mut [Vec<f64>], non_negative: bool) -> Result<()> {
        let free = self.system(vec![false; self.hierarchy.len()])?;
        let reconcile = |values: &mut Vec<f64>| {
            let wanted = self.wanted(&free, values)?;
            *values = if non_negative { self.hold_negative(values, wanted)? } else { wanted };
            Ok(())
        };
        parallel::map(times, reconcile).into_iter().collect()
    }

    fn system(&self, is_held: Vec<bool>) -> Result<System> {
        let Covariance { own, shared } = &self.covariance;
        let aggregates = Factor::new(self.aggregates.len(), |place, column| {
            let node = self.aggregates[place];
            column.add(place, own[node]);
            for &leaf in self.hierarchy.leaves(node).iter().filter(|&&leaf| !is_held[leaf]) {
                let later = self.above[leaf].iter().rev().take_while(|&&other| other >= place);
                later.for_each(|&other| column.add(other, own[leaf]));
            }
        })?;
        let mut gaps = Array2::zeros((shared.ncols(), self.aggregates.len()));
        let mut responses = gaps.clone();
        for (index, factor) in shared.columns().into_iter().enumerate() {
            let gap = self.gaps(&is_held, &factor.to_vec());
            gaps.row_mut(index).assign(&aview1(&gap));
            responses.row_mut(index).assign(&aview1(&aggregates.solve(gap)));
        }
        let held: Vec<usize> = (0..own.len()).filter(|&node| is_held[node]).collect();
        let spreads = Array1::from_iter(held.iter().map(|&leaf| own[leaf].sqrt()));
        let pulls = shared.select(Axis(0), &held) / spreads.insert_axis(Axis(1));
        let precision =
            Array2::eye(shared.ncols()) + gaps.dot(&responses.t()) + pulls.t().dot(&pulls);
        let factors = Symmetric::new(precision.view()).map_err(Error::other)?;
        Ok(System { is_held, aggregates, responses, factors })
    }

    /// By how much each aggregate exceeds the sum of its free leaves.
    fn gaps(&self, is_held: &[bool], values: &[f64]) -> Vec<f64> {
        let gap = |&node: &usize| {
            let free = self.hierarchy.leaves(node).iter().filter(|&&leaf| !is_held[leaf]);
            values[node] - free.map(|&leaf| values[leaf]).sum::<f64>()
        };
        self.aggregates.iter().map(gap).collect()
    }

    /// Each free leaf's reconciled value. A held leaf's is positive if freeing it would pay.
    fn wanted(&self, system: &System, base: &[f64]) -> Result<Vec<f64>> {
        let Covariance { own, shared } = &self.covariance;
        let mut pull = system.responses.dot(&aview1(&self.gaps(&system.is_held, base)));
        for leaf in (0..base.len()).filter(|&leaf| system.is_held[leaf]) {
            pull.scaled_add(base[leaf] / own[leaf], &shared.row(leaf));
        }
        let amounts = system.factors.solve(pull.view()).map_err(Error::other)?;
        let less_factors = |(base, row): (&f64, ArrayView1<'_, f64>)| base - row.dot(&amounts);
        let mut values: Vec<f64> = base.iter().zip(shared.outer_iter()).map(less_factors).collect();
        let multipliers = system.aggregates.solve(self.gaps(&system.is_held, &values));
        for ((value, own), above) in values.iter_mut().zip(own).zip(&self.above) {
            *value += own * above.iter().map(|&place| multipliers[place]).sum::<f64>();
        }
        Ok(values)
    }

    /// Finds which leaves to hold at zero by block principal pivoting (Júdice and Pires, 1994).
    fn hold_negative(&self, base: &[f64], mut wanted: Vec<f64>) -> Result<Vec<f64>> {
        let rounding = 1e-13 * base.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let mut is_held = vec![false; base.len()];
        let (mut fewest, mut stalls) = (usize::MAX, 0);
        for _ in 0..MAX_SWAPS {
            let is_wrong =
                |&leaf: &usize| wanted[leaf] * if is_held[leaf] { 1.0 } else { -1.0 } > rounding;
            let wrong: Vec<usize> = self.hierarchy.leaf_nodes().filter(is_wrong).collect();
            if wrong.is_empty() {
                break;
            }
            stalls = if wrong.len() < fewest { 0 } else { stalls + 1 };
            fewest = fewest.min(wrong.len());
            // Swapping all at once can go round in circles; swapping the first alone cannot.
            let swapped = if stalls > PATIENCE { &wrong[..1] } else { &wrong };
            swapped.iter().for_each(|&leaf| is_held[leaf] ^= true);
            wanted = self.wanted(&self.system(is_held.clone())?, base)?;
        }
        Ok(wanted
            .iter()
            .zip(is_held)
            .map(|(value, is_held)| if is_held { 0.0 } else { value.max(0.0) })
            .collect())
    }
}
