//! Reads the text files that LightGBM's `save_model` writes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::str::FromStr;

use lagwise_regress::{Error, Result};

use super::{CATEGORICAL, MISSING_LEFT, NAN_IS_MISSING, ZERO_IS_MISSING};
use crate::classes::MAX_CLASSES;
use crate::data::Levels;
use crate::gbm::{GbmModel, Link};
use crate::model::{Ensemble, Line, Reading, Readings, Split, Test, Tree};

impl GbmModel {
    /// Imports a regressor or classifier from the text that LightGBM's `save_model` writes. It predicts
    /// what LightGBM does. Categories must be given as the codes that LightGBM was trained on.
    pub fn from_lightgbm(text: &str) -> Result<Self> {
        let sections = sections(text)?;
        let (header, sections) = (&sections[0], &sections[1..]);
        let (link, factor) = link(header)?;
        let outputs = header.count("num_tree_per_iteration")?;
        let fewest = if link == Link::Softmax { 2 } else { 1 };
        if !(fewest..=MAX_CLASSES).contains(&outputs) || sections.len() % outputs != 0 {
            let problem =
                format_args!("does not suit the objective and the {} trees", sections.len());
            return Err(header.error("num_tree_per_iteration", problem));
        }
        let columns = header.text("feature_names")?.split(' ').count();
        let drafts = sections
            .iter()
            .map(|section| Draft::read(section, columns))
            .collect::<Result<Vec<_>>>()?;
        let (readings, indices) = readings(&drafts, columns)?;
        let is_averaged = header.fields.contains_key("average_output");
        let factor = factor / if is_averaged { (drafts.len() / outputs) as f64 } else { 1.0 };
        let finish = |(index, draft): (usize, Draft)| Tree {
            output: index % outputs,
            ..draft.finish(&readings, &indices, factor)
        };
        let trees = drafts.into_iter().enumerate().map(finish).collect();
        Ok(Self { ensemble: Ensemble::new(readings, vec![0.0; outputs], trees)?, link })
    }
}

fn unreadable(cause: impl Display) -> Error {
    Error::Learner(format!("cannot import the LightGBM model: {cause}"))
}

/// The `key=value` lines of the header or of one tree.
struct Section<'a> {
    first_line: usize,
    fields: BTreeMap<&'a str, (usize, &'a str)>,
}

fn sections(text: &str) -> Result<Vec<Section<'_>>> {
    let mut lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    if lines.next().is_none_or(|(line, _)| line.trim() != "tree") {
        return Err(unreadable("its first line is not `tree`, so it is not from `save_model`"));
    }
    let mut sections = Vec::new();
    let mut section = Section { first_line: 1, fields: BTreeMap::new() };
    for (line, number) in lines {
        let (key, value) = line.trim().split_once('=').unwrap_or((line.trim(), ""));
        if key == "Tree" || key == "end of trees" {
            sections.push(std::mem::replace(
                &mut section,
                Section { first_line: number, fields: BTreeMap::new() },
            ));
        }
        if key == "end of trees" {
            return Ok(sections);
        }
        section.fields.insert(key, (number, value));
    }
    Err(unreadable("it is cut short before `end of trees`"))
}

impl<'a> Section<'a> {
    fn error(&self, key: &str, problem: impl Display) -> Error {
        let line = self.fields.get(key).map_or(self.first_line, |field| field.0);
        unreadable(format_args!("line {line}: `{key}` {problem}"))
    }

    fn text(&self, key: &str) -> Result<&'a str> {
        self.fields.get(key).map(|field| field.1).ok_or_else(|| self.error(key, "is missing"))
    }

    /// Exactly `count` numbers.
    fn list<T: FromStr>(&self, key: &str, count: usize) -> Result<Vec<T>> {
        let words = if count == 0 { "" } else { self.text(key)? }.split_whitespace();
        let parse = |word: &str| {
            word.parse().map_err(|_| self.error(key, format_args!("cannot be {word:?}")))
        };
        let values = words.map(parse).collect::<Result<Vec<T>>>()?;
        if values.len() != count {
            return Err(self.error(key, format_args!("has {} values, not {count}", values.len())));
        }
        Ok(values)
    }

    fn count(&self, key: &str) -> Result<usize> {
        Ok(self.list::<i32>(key, 1)?[0].max(0) as usize)
    }
}

/// The link, and what the trees' sum is multiplied by before it.
fn link(header: &Section<'_>) -> Result<(Link, f64)> {
    let mut words = header.text("objective").unwrap_or("custom").split(' ');
    Ok(match words.next().unwrap_or_default() {
        "poisson" | "gamma" | "tweedie" => (Link::Exp, 1.0),
        "regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape" | "custom" => (
            if words.any(|word| word == "sqrt") { Link::SignedSquare } else { Link::Identity },
            1.0,
        ),
        "cross_entropy" => (Link::Logistic, 1.0),
        "binary" | "multiclassova" => {
            let slope = words.find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok());
            (Link::Logistic, slope.ok_or_else(|| header.error("objective", "lacks its sigmoid"))?)
        }
        "multiclass" => (Link::Softmax, 1.0),
        other => {
            return Err(
                header.error("objective", format_args!("is {other:?}, which is not supported"))
            );
        }
    })
}

/// A tree whose sets of categories are still codes, since levels are numbered across all trees.
struct Draft {
    tree: Tree,
    /// For each split, what it shows of its column.
    kinds: Vec<Kind>,
}

#[derive(Clone)]
enum Kind {
    Number,
    NonZeroNumber,
    /// With the codes that go left.
    Category(Vec<usize>),
}

impl Kind {
    fn place(&self) -> usize {
        match self {
            Self::Number => 0,
            Self::NonZeroNumber => 1,
            Self::Category(_) => 2,
        }
    }
}

/// For each column, the index of its reading for each [`Kind`] of split.
type Indices = Vec<[u32; 3]>;

impl Draft {
    fn read(section: &Section<'_>, columns: usize) -> Result<Self> {
        let leaves = section.count("num_leaves")?.max(1);
        let values = section.list("leaf_value", leaves)?;
        let counts = if leaves == 1 { vec![1] } else { section.list("leaf_count", leaves)? };
        let features: Vec<u32> = section.list("split_feature", leaves - 1)?;
        if features.iter().any(|&feature| feature as usize >= columns) {
            return Err(section.error("split_feature", "names a feature that the model lacks"));
        }
        let gains = section.list("split_gain", leaves - 1)?;
        let thresholds: Vec<f64> = section.list("threshold", leaves - 1)?;
        let decisions: Vec<u8> = section.list("decision_type", leaves - 1)?;
        let sets = sets(section)?;

        let (mut splits, mut kinds) = (Vec::new(), Vec::new());
        for (index, leaf) in split_leaves(section, leaves - 1)?.into_iter().enumerate() {
            let (has, threshold) = (|bits: u8| decisions[index] & bits != 0, thresholds[index]);
            let missing_left = if has(ZERO_IS_MISSING | NAN_IS_MISSING) {
                has(MISSING_LEFT)
            } else {
                threshold >= 0.0
            };
            kinds.push(match (has(CATEGORICAL), sets.get(threshold as usize)) {
                (false, _) if has(ZERO_IS_MISSING) => Kind::NonZeroNumber,
                (false, _) => Kind::Number,
                (_, Some(set)) => Kind::Category(set.clone()),
                _ => {
                    return Err(
                        section.error("threshold", "names a set of categories that the tree lacks")
                    );
                }
            });
            splits.push(Split {
                leaf,
                column: features[index],
                test: Test::at_most(threshold, missing_left),
                gain: gains[index],
            });
        }
        let lines =
            if section.text("is_linear") == Ok("1") { lines(section, leaves)? } else { Vec::new() };
        Ok(Self { tree: Tree { splits, output: 0, values, counts, lines }, kinds })
    }

    fn finish(mut self, readings: &Readings, indices: &Indices, factor: f64) -> Tree {
        for (split, kind) in self.tree.splits.iter_mut().zip(self.kinds) {
            split.column = indices[split.column as usize][kind.place()];
            if let (Kind::Category(codes), Some(levels)) =
                (kind, readings[split.column as usize].levels())
            {
                split.test =
                    Test::Among(codes.iter().map(|&code| levels.level(code as f64)).collect());
            }
        }
        self.tree.scale(factor);
        self.tree
    }
}

/// The leaf that each split divides. LightGBM numbers leaves as [`Split`] does, and writes leaf
/// `n` as the child `!n`.
fn split_leaves(section: &Section<'_>, splits: usize) -> Result<Vec<u32>> {
    let (lefts, rights): (Vec<i32>, Vec<i32>) =
        (section.list("left_child", splits)?, section.list("right_child", splits)?);
    // Undo the splits from the last: each must have the newest leaf on its right.
    let mut leaf_of: BTreeMap<i32, u32> =
        (0..=splits as u32).map(|leaf| (!(leaf as i32), leaf)).collect();
    let mut leaves = vec![0; splits];
    for split in (0..splits).rev() {
        match (leaf_of.remove(&lefts[split]), leaf_of.remove(&rights[split])) {
            (Some(left), Some(right)) if right as usize == split + 1 => leaves[split] = left,
            _ => return Err(section.error("left_child", "and `right_child` do not form a tree")),
        }
        leaf_of.insert(split as i32, leaves[split]);
    }
    Ok(leaves)
}

/// A tree's sets of categories, which are stored as stretches of 32-bit words.
fn sets(section: &Section<'_>) -> Result<Vec<Vec<usize>>> {
    let count = section.count("num_cat")?;
    let bounds: Vec<usize> =
        section.list("cat_boundaries", if count == 0 { 0 } else { count + 1 })?;
    if !bounds.is_sorted() {
        return Err(section.error("cat_boundaries", "must rise"));
    }
    let words: Vec<u32> = section.list("cat_threshold", bounds.last().copied().unwrap_or(0))?;
    let codes = |words: &[u32]| {
        (0..32 * words.len()).filter(|code| words[code / 32] >> (code % 32) & 1 == 1).collect()
    };
    Ok(bounds.windows(2).map(|ends| codes(&words[ends[0]..ends[1]])).collect())
}

fn lines(section: &Section<'_>, leaves: usize) -> Result<Vec<Line>> {
    let sizes: Vec<usize> = section.list("num_features", leaves)?;
    let total = sizes.iter().copied().fold(0, usize::saturating_add);
    let mut terms =
        section.list("leaf_features", total)?.into_iter().zip(section.list("leaf_coeff", total)?);
    let line = |(intercept, size)| Line { intercept, terms: terms.by_ref().take(size).collect() };
    Ok(section.list("leaf_const", leaves)?.into_iter().zip(sizes).map(line).collect())
}

/// The ways in which each column is read. There can be several if training was continued.
fn readings(drafts: &[Draft], columns: usize) -> Result<(Readings, Indices)> {
    let mut uses = vec![([false; 3], BTreeSet::new()); columns];
    for (split, kind) in drafts.iter().flat_map(|draft| draft.tree.splits.iter().zip(&draft.kinds))
    {
        let (is_used, codes) = &mut uses[split.column as usize];
        is_used[kind.place()] = true;
        if let Kind::Category(set) = kind {
            codes.extend(set.iter().copied());
        }
    }
    let mut ways: Vec<Vec<(usize, Reading)>> = Vec::new();
    for (is_used, codes) in uses {
        let codes: Vec<f64> = codes.into_iter().map(|code| code as f64).collect();
        let categories = Reading::TruncatedCategory(Levels::try_from(codes).map_err(unreadable)?);
        let all = [Reading::Number, Reading::NonZeroNumber, categories];
        ways.push(all.into_iter().enumerate().filter(|way| is_used[way.0]).collect());
    }
    let first =
        |ways: &Vec<(usize, Reading)>| ways.first().map_or(Reading::Number, |way| way.1.clone());
    let mut readings = Readings::new(ways.iter().map(first).collect());
    let mut indices = vec![[0; 3]; columns];
    for (column, ways) in ways.into_iter().enumerate() {
        for (place, reading) in ways {
            indices[column][place] = readings.include(column, reading);
        }
    }
    Ok((readings, indices))
}
