//! Writes the text that LightGBM's `Booster` loads.

use std::fmt::{Debug, Display};

use lagwise_regress::{Error, Result};

use super::{CATEGORICAL, MISSING_LEFT, NAN_IS_MISSING, ZERO_IS_MISSING};
use crate::gbm::Link;
use crate::model::{Ensemble, LIGHTGBM_ZERO, Reading, Split, Tree};
use crate::{ForestModel, GbmModel, Vocabulary};

/// The format spends a bit a split on every code up to the highest, so this is 128 kB a split.
const MAX_CODE: f64 = 1_048_575.0;

/// A column's name, and what coded it if it was text.
type Named<'a> = (&'a str, Option<&'a Vocabulary>);

impl GbmModel {
    /// The model in LightGBM's text format, with which LightGBM predicts the same.
    ///
    /// `columns` is empty, or has each column's name and the [`Vocabulary`] that coded it, if any.
    /// LightGBM then takes texts as pandas categories, or as their codes; but if all of a column's
    /// texts are whole numbers, it takes those numbers.
    ///
    /// Several quantiles are refused, and so is a split on a code below 0 or above 1,048,575.
    pub fn to_lightgbm(&self, columns: &[(&str, Option<&Vocabulary>)]) -> Result<String> {
        let outputs = self.ensemble.outputs();
        let objective = match (self.link, outputs) {
            (Link::Identity, _) => identity(outputs),
            (Link::Exp, 1) => "poisson".into(),
            (Link::SignedSquare, 1) => "regression sqrt".into(),
            (Link::Logistic, 1) => "binary sigmoid:1".into(),
            (Link::Logistic, _) => format!("multiclassova num_class:{outputs} sigmoid:1"),
            (Link::Softmax, _) => format!("multiclass num_class:{outputs}"),
            (Link::Sorted, _) => return Err(unfit("several quantiles, which must be sorted")),
            (Link::Exp | Link::SignedSquare, _) => {
                return Err(unfit("several targets with a link"));
            }
        };
        Writer::new(&self.ensemble, columns, 1.0)?.model(&objective)
    }
}

impl ForestModel {
    /// As [`GbmModel::to_lightgbm`], for a forest of means or probabilities.
    pub fn to_lightgbm(&self, columns: &[(&str, Option<&Vocabulary>)]) -> Result<String> {
        if !self.levels.is_empty() {
            return Err(unfit("a forest's median or quantiles, which are no sum of trees"));
        }
        let writer = Writer::new(&self.ensemble, columns, 1.0 / self.trees() as f64)?;
        writer.model(&identity(self.ensemble.outputs()))
    }
}

/// The objective that leaves sums as they are. For several outputs, only having none does.
fn identity(outputs: usize) -> String {
    if outputs == 1 { "regression".into() } else { String::new() }
}

fn unfit(what: impl Display) -> Error {
    Error::Learner(format!("LightGBM's format cannot hold {what}"))
}

struct Column<'a> {
    name: String,
    /// The texts behind the codes, unless they are numbers.
    texts: Option<Vec<&'a str>>,
    /// The numbers behind the codes.
    numbers: Option<Vec<f64>>,
}

impl<'a> Column<'a> {
    fn new((name, vocabulary): Named<'a>) -> Self {
        let texts = vocabulary.map(Vocabulary::texts);
        let number = |text: &&str| {
            text.parse::<i64>()
                .ok()
                .filter(|number| number.to_string() == *text)
                .map(|number| number as f64)
        };
        let numbers: Option<Vec<f64>> =
            texts.as_ref().and_then(|texts| texts.iter().map(number).collect());
        Self { name: name.to_owned(), texts: texts.filter(|_| numbers.is_none()), numbers }
    }

    /// What LightGBM is given for a category with this `code`.
    fn code(&self, code: f64) -> f64 {
        self.numbers
            .as_ref()
            .and_then(|numbers| numbers.get(code as usize))
            .copied()
            .unwrap_or(code)
    }

    /// The name without what would end it, in the format or in LightGBM's JSON.
    fn safe_name(&self) -> String {
        let is_unsafe = |c: char| c.is_whitespace() || c.is_control() || "\",:[]{}\\".contains(c);
        if self.name.is_empty() { "_".into() } else { self.name.replace(is_unsafe, "_") }
    }
}

/// A split as the format has it.
struct Decision {
    bits: u8,
    threshold: f64,
    /// Whether its children change places: missing categories always go right there.
    is_mirrored: bool,
}

struct Writer<'a> {
    ensemble: &'a Ensemble,
    columns: Vec<Column<'a>>,
    /// What every tree is multiplied by.
    factor: f64,
}

impl<'a> Writer<'a> {
    fn new(ensemble: &'a Ensemble, named: &[Named<'a>], factor: f64) -> Result<Self> {
        let numbered = |at| Column { name: format!("Column_{at}"), texts: None, numbers: None };
        let columns: Vec<Column<'_>> = match named {
            [] => (0..ensemble.columns()).map(numbered).collect(),
            _ => named.iter().copied().map(Column::new).collect(),
        };
        Error::same_size("names of columns", ensemble.columns(), columns.len())?;
        if columns.is_empty() {
            return Err(unfit("a model of no columns"));
        }
        Ok(Self { ensemble, columns, factor })
    }

    fn model(&self, objective: &str) -> Result<String> {
        // Every round has a tree for each output, and the first holds the starting values.
        let (lists, blank) = (self.ensemble.trees_by_output(), Tree::constant(0, 0.0));
        let mut trees = Vec::new();
        for round in 0..lists.iter().map(Vec::len).fold(1, usize::max) {
            for (output, list) in lists.iter().enumerate() {
                let tree = list.get(round).copied().unwrap_or(&blank);
                let start = if round == 0 { self.ensemble.starts[output] } else { 0.0 };
                let fields = self.tree(tree, output % tree.width(), start)?;
                trees.push(format!("Tree={}\n{fields}shrinkage=1\n\n\n", trees.len()));
            }
        }

        let mut text = String::from("tree\nversion=v4\n");
        field(&mut text, "num_class", [lists.len()]);
        field(&mut text, "num_tree_per_iteration", [lists.len()]);
        field(&mut text, "label_index", [0]);
        field(&mut text, "max_feature_idx", [self.columns.len() - 1]);
        if !objective.is_empty() {
            text += &format!("objective={objective}\n");
        }
        let names = joined(self.columns.iter().map(Column::safe_name), " ");
        let ranges = joined((0..self.columns.len()).map(|column| self.range(column)), " ");
        text += &format!("feature_names={names}\nfeature_infos={ranges}\n");
        field(&mut text, "tree_sizes", trees.iter().map(String::len));
        let (trees, categories) = (trees.concat(), self.pandas_categories());
        Ok(format!("{text}\n{trees}end of trees\n\npandas_categorical:{categories}\n"))
    }

    /// A column's categories, or its range, which a model does not keep.
    fn range(&self, column: usize) -> String {
        let Some(levels) = self.ensemble.readings[column].levels() else {
            return "[-inf:inf]".into();
        };
        let codes = levels.codes().iter().map(|&code| self.columns[column].code(code));
        joined([-1.0].into_iter().chain(codes.filter(|code| (0.0..=MAX_CODE).contains(code))), ":")
    }

    /// The JSON from which LightGBM's Python package codes a data frame's categories.
    fn pandas_categories(&self) -> String {
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() || byte == b' ' => char::from(byte).into(),
            _ => format!("\\u{unit:04x}"),
        };
        let quote = |text: &&str| format!("\"{}\"", joined(text.encode_utf16().map(escape), ""));
        let lists = self.columns.iter().filter_map(|column| column.texts.as_ref());
        match joined(
            lists.map(|texts| format!("[{}]", joined(texts.iter().map(quote), ", "))),
            ", ",
        ) {
            lists if lists.is_empty() => "null".into(),
            lists => format!("[{lists}]"),
        }
    }

    /// The fields of `tree`, for the output at `place` among its own, with `start` added.
    fn tree(&self, tree: &Tree, place: usize, start: f64) -> Result<String> {
        let mut sets = Vec::new();
        let decisions = tree.splits.iter().map(|split| self.decision(split, &mut sets));
        let decisions = decisions.collect::<Result<Vec<_>>>()?;
        let child = |split: usize, is_right: bool| {
            2 * split + 1 + usize::from(is_right != decisions[split].is_mirrored)
        };
        // As here, a left child keeps its parent's number, and leaf `n` is written as `!n`.
        let (split_nodes, leaf_nodes) = tree.nodes();
        let mut names = vec![!0; 2 * tree.leaves() - 1];
        for (split, &node) in split_nodes.iter().enumerate() {
            names[child(split, false)] = std::mem::replace(&mut names[node], split as i64);
            names[child(split, true)] = !(split as i64 + 1);
        }
        let mut leaves: Vec<usize> = (0..tree.leaves()).collect();
        leaves.sort_by_key(|&leaf| !names[leaf_nodes[leaf]]);

        let value = |leaf: usize| start + self.factor * tree.values[leaf * tree.width() + place];
        let count = |leaf: usize| tree.counts[leaf].max(1);
        let rows = tree.node_sums(|leaf| count(leaf).into());
        let totals = tree.node_sums(|leaf| f64::from(count(leaf)) * value(leaf));
        let (splits, leaves) = (|| 0..tree.splits.len(), || leaves.iter().copied());
        let column = |split: &Split| self.ensemble.readings.column(split.column as usize);

        let mut fields = String::new();
        let text = &mut fields;
        field(text, "num_leaves", [tree.leaves()]);
        field(text, "num_cat", [sets.len()]);
        field(text, "split_feature", tree.splits.iter().map(column));
        field(
            text,
            "split_gain",
            tree.splits.iter().map(|split| (split.gain as f32).min(f32::MAX)),
        );
        field(text, "threshold", decisions.iter().map(|decision| Whole(decision.threshold)));
        field(text, "decision_type", decisions.iter().map(|decision| decision.bits));
        field(text, "left_child", splits().map(|split| names[child(split, false)]));
        field(text, "right_child", splits().map(|split| names[child(split, true)]));
        field(text, "leaf_value", leaves().map(value));
        field(text, "leaf_weight", leaves().map(count));
        field(text, "leaf_count", leaves().map(count));
        field(text, "internal_value", split_nodes.iter().map(|&node| totals[node] / rows[node]));
        field(text, "internal_weight", split_nodes.iter().map(|&node| rows[node] as u64));
        field(text, "internal_count", split_nodes.iter().map(|&node| rows[node] as u64));
        if !sets.is_empty() {
            let ends = sets.iter().scan(0, |end, set| {
                *end += set.len();
                Some(*end)
            });
            field(text, "cat_boundaries", [0].into_iter().chain(ends));
            field(text, "cat_threshold", sets.iter().flatten());
        }
        field(text, "is_linear", [u8::from(!tree.lines.is_empty())]);
        if !tree.lines.is_empty() {
            let lines = || leaves().map(|leaf| &tree.lines[leaf]);
            let terms = || lines().flat_map(|line| &line.terms);
            field(text, "leaf_const", lines().map(|line| start + self.factor * line.intercept));
            field(text, "num_features", lines().map(|line| line.terms.len()));
            field(text, "leaf_features", terms().map(|term| term.0));
            field(text, "leaf_coeff", terms().map(|term| self.factor * term.1));
        }
        Ok(fields)
    }

    /// Translates `split`. A set of categories is added to `sets`, as words with a bit a code.
    fn decision(&self, split: &Split, sets: &mut Vec<Vec<u32>>) -> Result<Decision> {
        let readings = &self.ensemble.readings;
        let reading = &readings[split.column as usize];
        let column = &self.columns[readings.column(split.column as usize)];
        let refusal = |what: String| unfit(format_args!("{what} of the column {:?}", column.name));
        if let Some((threshold, missing_left)) = split.test.threshold() {
            if threshold != 0.0 && threshold.abs() < LIGHTGBM_ZERO {
                return Err(refusal(format!("the threshold {threshold:e}, which it takes for 0,")));
            }
            let missing =
                if *reading == Reading::Number { NAN_IS_MISSING } else { ZERO_IS_MISSING };
            let bits = missing | if missing_left { MISSING_LEFT } else { 0 };
            return Ok(Decision { bits, threshold, is_mirrored: false });
        }
        let is_left = |level: usize| split.test.goes_left(level as f64);
        let codes = reading.levels().map_or(&[][..], |levels| levels.codes());
        let mut words = vec![0];
        for (&code, _) in codes.iter().zip(1..).filter(|pair| is_left(pair.1) != is_left(0)) {
            let code = column.code(code);
            if !(0.0..=MAX_CODE).contains(&code) {
                return Err(refusal(format!(
                    "the category {code}, which is not from 0 to {MAX_CODE},"
                )));
            }
            words.resize(words.len().max(code as usize / 32 + 1), 0);
            words[code as usize / 32] |= 1 << (code as usize % 32);
        }
        sets.push(words);
        let threshold = (sets.len() - 1) as f64;
        Ok(Decision { bits: CATEGORICAL | NAN_IS_MISSING, threshold, is_mirrored: is_left(0) })
    }
}

/// A float that drops the `.0` of a whole number, as other readers expect of the index of a set.
struct Whole(f64);

impl Debug for Whole {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(format!("{:?}", self.0).trim_end_matches(".0"))
    }
}

/// Appends a line. `Debug` gives a float's shortest exact spelling, with an exponent where needed.
fn field(text: &mut String, key: &str, values: impl IntoIterator<Item: Debug>) {
    let values = joined(values.into_iter().map(|value| format!("{value:?}")), " ");
    text.extend([key, "=", &values, "\n"]);
}

fn joined(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
