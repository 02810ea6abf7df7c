//! Roles that were read off the data, and that an earlier origin may therefore see otherwise.

use std::sync::Arc;

use super::{Covariate, Panel, Role, Series};

impl Covariate {
    /// Marks an observed column as one that nobody declared, and that is observed only because it
    /// varies. See [`Panel::with_roles_shown`]. The mark is not saved.
    #[doc(hidden)]
    pub fn inferred(self) -> Self {
        Self { is_inferred: self.role == Role::Observed, ..self }
    }
}

impl Panel {
    /// Gives each [inferred](Covariate::inferred) column the role that this cut of a panel shows by
    /// itself. One that has not yet varied within a series is static, and one that is still empty is left out.
    #[doc(hidden)]
    pub fn with_roles_shown(&self) -> Self {
        self.with_roles(|column| match column.is_inferred {
            true if column.values.values().iter().all(|cell| cell.is_nan()) => None,
            true if self.iter().all(|series| is_constant(series, column)) => Some(Role::Static),
            _ => Some(column.role),
        })
    }

    /// Gives the columns the roles that [`with_roles_shown`](Self::with_roles_shown) gave those of `other`.
    #[doc(hidden)]
    pub fn with_roles_of(&self, other: &Panel) -> Self {
        self.with_roles(|column| Some(other.covariate(&column.name).ok()?.role))
    }

    /// A column that becomes static takes its latest value.
    fn with_roles(&self, role: impl Fn(&Covariate) -> Option<Role>) -> Self {
        let settle = |column: &Covariate| {
            if role(column)? == column.role {
                return Some(column.clone());
            }
            let latest = |cells: &[f64]| {
                [cells.iter().copied().rfind(|cell| !cell.is_nan()).unwrap_or(f64::NAN)]
            };
            let values = Arc::new(column.values.iter().map(latest).collect());
            Some(Covariate { role: Role::Static, values, is_inferred: false, ..column.clone() })
        };
        Self { covariates: self.covariates.iter().filter_map(settle).collect(), ..self.clone() }
    }
}

/// An empty cell differs from a value, except at a gap or a zero, where there may have been no row.
fn is_constant(series: Series<'_>, column: &Covariate) -> bool {
    let rows = series.covariate(column).iter().zip(series.values());
    let rows = rows.filter(|(cell, target)| !cell.is_nan() || target.abs() > 0.0);
    let mut cells = rows.map(|(&cell, _)| Some(cell).filter(|cell| !cell.is_nan()));
    cells.next().is_none_or(|first| cells.all(|cell| cell == first))
}
