//! A regressor that knows which k-means cluster each row is in.

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::sample::Sample;
use crate::{
    Clusters, Error, KMeans, Matrix, Predictor, Regressor, Result, Table, Targets, Validation,
};

/// Clusters the training rows, and then fits a regressor that makes use of the clusters.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Clustered<R> {
    regressor: R,
    #[serde(default)]
    kmeans: KMeans,
    #[serde(default)]
    as_feature: bool,
}

impl<R> Clustered<R> {
    /// One model for each cluster, fitted to that cluster's rows alone.
    pub fn one_each(regressor: R, kmeans: KMeans) -> Self {
        Self { regressor, kmeans, as_feature: false }
    }

    /// One model, with the cluster as a last, categorical column.
    pub fn as_feature(regressor: R, kmeans: KMeans) -> Self {
        Self { regressor, kmeans, as_feature: true }
    }
}

impl<R: Regressor> Clustered<R> {
    fn fit_with_feature(
        &self,
        clusters: &Clusters,
        table: Table<'_>,
        targets: &Targets<'_>,
    ) -> Result<R::Model> {
        let widened = with_cluster(clusters, table.matrix)?;
        let held_out = targets.validation.map(|block| with_cluster(clusters, block.matrix));
        let held_out = held_out.transpose()?;
        let validation = targets
            .validation
            .zip(held_out.as_ref())
            .map(|(block, matrix)| Validation { matrix: matrix.into(), ..block });
        let categorical = [table.categorical, &[table.matrix.columns()]].concat();
        let targets = Targets { validation, ..*targets };
        self.regressor.fit(Table::new(&widened).categorical(&categorical), &targets)
    }

    /// Fits to one cluster's rows, or to all if none of them has any weight.
    fn fit_cluster(
        &self,
        (clusters, cluster): (&Clusters, usize),
        table: Table<'_>,
        targets: &Targets<'_>,
    ) -> Result<R::Model> {
        let part = |matrix, values, weights| Part::new(clusters, cluster, matrix, values, weights);
        let Some(train) = part(table.matrix, targets.values, targets.weights)? else {
            return self.regressor.fit(table, targets);
        };
        let held_out = match targets.validation {
            Some(block) => part(block.matrix, block.values, block.weights)?,
            None => None,
        };
        let (block, validation) = (train.view(), held_out.as_ref().map(Part::view));
        let targets =
            Targets { values: block.values, weights: block.weights, validation, ..*targets };
        self.regressor.fit(Table::new(block.matrix).categorical(table.categorical), &targets)
    }
}

impl<R: Regressor> Regressor for Clustered<R> {
    type Model = ClusteredModel<R::Model>;

    fn name(&self) -> String {
        format!("clustered-{}", self.regressor.name())
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<Self::Model> {
        targets.check(&table)?;
        let sample = Sample::new(table.matrix.rows(), targets.weights);
        let clusters = self.kmeans.fit_sample(table, &sample)?;
        let models = if self.as_feature {
            Models::WithFeature(self.fit_with_feature(&clusters, table, targets)?)
        } else {
            let fit = |cluster| self.fit_cluster((&clusters, cluster), table, targets);
            Models::OneEach((0..clusters.count()).map(fit).collect::<Result<_>>()?)
        };
        Ok(ClusteredModel { clusters, models })
    }

    fn is_multi_output(&self) -> bool {
        self.regressor.is_multi_output()
    }

    fn needs_non_negative_targets(&self) -> bool {
        self.regressor.needs_non_negative_targets()
    }
}

/// A copy of one cluster's rows.
struct Part {
    matrix: Array2<f64>,
    values: Array2<f64>,
    weights: Option<Vec<f64>>,
}

impl Part {
    fn new(
        clusters: &Clusters,
        cluster: usize,
        matrix: Matrix<'_>,
        values: ArrayView2<'_, f64>,
        weights: Option<&[f64]>,
    ) -> Result<Option<Self>> {
        let (labels, mut rows) =
            (clusters.assign(matrix)?, Sample::new(matrix.rows(), weights).rows);
        rows.retain(|&row| labels[row] == cluster);
        Ok((!rows.is_empty()).then(|| Self {
            matrix: select(matrix, &rows),
            values: values.select(Axis(0), &rows),
            weights: weights.map(|weights| rows.iter().map(|&row| weights[row]).collect()),
        }))
    }

    fn view(&self) -> Validation<'_> {
        let weights = self.weights.as_deref();
        Validation { matrix: (&self.matrix).into(), values: self.values.view(), weights }
    }
}

fn select(matrix: Matrix<'_>, rows: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((rows.len(), matrix.columns()), |(at, column)| {
        matrix.get(rows[at], column)
    })
}

fn with_cluster(clusters: &Clusters, matrix: Matrix<'_>) -> Result<Array2<f64>> {
    let (labels, last) = (clusters.assign(matrix)?, matrix.columns());
    Ok(Array2::from_shape_fn((matrix.rows(), last + 1), |(row, column)| {
        if column == last { labels[row] as f64 } else { matrix.get(row, column) }
    }))
}

/// What [`Clustered`] learns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClusteredModel<M> {
    clusters: Clusters,
    models: Models<M>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Models<M> {
    OneEach(Vec<M>),
    WithFeature(M),
}

impl<M: Predictor> Predictor for ClusteredModel<M> {
    fn predict_outputs(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        let models = match &self.models {
            Models::WithFeature(model) => {
                return model.predict_outputs((&with_cluster(&self.clusters, matrix)?).into());
            }
            Models::OneEach(models) => models,
        };
        Error::same_size("models", self.clusters.count(), models.len())?;
        let labels = self.clusters.assign(matrix)?;
        let mut predicted = None;
        for (cluster, model) in models.iter().enumerate() {
            let rows: Vec<usize> =
                (0..labels.len()).filter(|&row| labels[row] == cluster).collect();
            let part = model.predict_outputs((&select(matrix, &rows)).into())?;
            let all = predicted.get_or_insert_with(|| Array2::zeros((labels.len(), part.ncols())));
            Error::same_size("outputs", all.ncols(), part.ncols())?;
            rows.iter().zip(part.rows()).for_each(|(&row, part)| all.row_mut(row).assign(&part));
        }
        Ok(predicted.unwrap_or_default())
    }
}
