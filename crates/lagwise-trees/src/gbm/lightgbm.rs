//! Reads the text files that LightGBM's `save_model` writes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::str::FromStr;

use lagwise_regress::{Error, Result};

use super::GbmModel;
use super::model::Link;
use crate::data::Levels;
use crate::model::{Ensemble, Line, Reading, Split, Test, Tree};

impl GbmModel {
    /// Imports a regression model from the text that LightGBM's `save_model` writes. It predicts
    /// what LightGBM does. Categories must be given as the codes that LightGBM was trained on.
    pub fn from_lightgbm(text: &str) -> Result<Self> {
        let sections = sections(text)?;
        let (header, sections) = (&sections[0], &sections[1..]);
        let link = link(header)?;
        let columns = header.text("feature_names")?.split(' ').count();
        let drafts = sections
            .iter()
            .map(|section| Draft::read(section, columns))
            .collect::<Result<Vec<_>>>()?;
        let readings = readings(&drafts, columns)?;
        let averaged = if header.fields.contains_key("average_output") { drafts.len() } else { 1 };
        let trees =
            drafts.into_iter().map(|draft| draft.finish(&readings, averaged as f64)).collect();
        Ok(Self { ensemble: Ensemble::new(readings, vec![0.0], trees)?, link })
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

fn link(header: &Section<'_>) -> Result<Link> {
    let mut words = header.text("objective").unwrap_or("custom").split(' ');
    let link = match words.next().unwrap_or_default() {
        "poisson" | "gamma" | "tweedie" => Link::Exp,
        "regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape" | "custom" => {
            if words.any(|word| word == "sqrt") {
                Link::SignedSquare
            } else {
                Link::Identity
            }
        }
        other => {
            return Err(
                header.error("objective", format_args!("is {other:?}, which is not regression"))
            );
        }
    };
    match header.count("num_tree_per_iteration")? {
        1 => Ok(link),
        _ => Err(header.error("num_tree_per_iteration", "is not 1, as it is in regression")),
    }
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
            // Bit 0 marks a category, bit 1 sends missing values left, and the next two say what is
            // missing: nothing (NaN is read as 0), zero, or NaN.
            let (decision, threshold) = (decisions[index], thresholds[index]);
            let missing_left =
                if decision >> 2 == 0 { threshold >= 0.0 } else { decision & 2 != 0 };
            kinds.push(match (decision & 1, decision >> 2, sets.get(threshold as usize)) {
                (0, 1, _) => Kind::NonZeroNumber,
                (0, _, _) => Kind::Number,
                (_, _, Some(set)) => Kind::Category(set.clone()),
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

    fn finish(mut self, readings: &[Reading], divisor: f64) -> Tree {
        for (split, kind) in self.tree.splits.iter_mut().zip(self.kinds) {
            if let (Kind::Category(codes), Some(levels)) =
                (kind, readings[split.column as usize].levels())
            {
                split.test =
                    Test::Among(codes.iter().map(|&code| levels.level(code as f64)).collect());
            }
        }
        self.tree.scale(1.0 / divisor);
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

/// How each column is read, from all the splits on it.
fn readings(drafts: &[Draft], columns: usize) -> Result<Vec<Reading>> {
    let mut uses = vec![Vec::new(); columns];
    for (split, kind) in drafts.iter().flat_map(|draft| draft.tree.splits.iter().zip(&draft.kinds))
    {
        uses[split.column as usize].push(kind);
    }
    let reading = |(column, kinds): (usize, Vec<&Kind>)| {
        let mut codes = BTreeSet::new();
        for &kind in &kinds {
            if std::mem::discriminant(kind) != std::mem::discriminant(kinds[0]) {
                return Err(unreadable(format_args!(
                    "its trees disagree on the type of feature {column}"
                )));
            } else if let Kind::Category(set) = kind {
                codes.extend(set.iter().copied());
            }
        }
        Ok(match kinds.first() {
            None | Some(Kind::Number) => Reading::Number,
            Some(Kind::NonZeroNumber) => Reading::NonZeroNumber,
            Some(Kind::Category(_)) => {
                let codes: Vec<f64> = codes.into_iter().map(|code| code as f64).collect();
                Reading::TruncatedCategory(Levels::try_from(codes).map_err(unreadable)?)
            }
        })
    };
    uses.into_iter().enumerate().map(reading).collect()
}
