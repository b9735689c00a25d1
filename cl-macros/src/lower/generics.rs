//! Finds the generic Rust type that stands for a different C type in each variant.

use std::collections::{BTreeMap, HashMap};

use proc_macro2::Ident;

use super::kernels::Reading;
use super::types::Table;
use crate::model::{Choices, Data, Selection};
use crate::names::Namespace;
use crate::number::Numeric;
use crate::options::Options;
use crate::variants::{Variant, digits};

/// A C type whose definition depends on generics.
pub struct Alias {
    pub c_name: String,
    selection: usize,
}

pub struct Selector {
    /// The types listed for each generic.
    listed: Vec<Vec<Numeric>>,
    /// For each variant, the index of each generic's type, if its `param`s have their defaults.
    variants: Vec<Option<Vec<usize>>>,
    selections: Vec<Choices>,
}

impl Selector {
    pub fn new(options: &Options, variants: &[Variant]) -> Self {
        Self {
            listed: options
                .generics
                .iter()
                .map(|generic| generic.types.clone())
                .collect(),
            variants: variants
                .iter()
                .map(|variant| variant.is_default.then(|| variant.types.clone()))
                .collect(),
            selections: Vec::new(),
        }
    }

    /// The type that is each sample in its variant. Variants with the same generic types must
    /// have equal samples, and there must be at least one.
    pub fn unify(&mut self, samples: &[(Vec<usize>, Data)]) -> Data {
        let first = &samples[0].1;
        if samples.iter().all(|(_, data)| data == first) {
            return first.clone();
        }
        let is_generic = |&generic: &usize| {
            let listed = &self.listed[generic];
            samples
                .iter()
                .all(|(types, data)| *data == Data::Numeric(listed[types[generic]]))
        };
        if let Some(generic) = (0..self.listed.len()).find(is_generic) {
            return Data::Generic(generic);
        }
        if let Data::Array(_, length) = first {
            let element = |(types, data): &(Vec<usize>, Data)| match data {
                Data::Array(element, other) if other == length => {
                    Some((types.clone(), (**element).clone()))
                }
                _ => None,
            };
            if let Some(elements) = samples.iter().map(element).collect::<Option<Vec<_>>>() {
                return Data::Array(Box::new(self.unify(&elements)), *length);
            }
        }
        let choices = self.choices(samples);
        let known = self.selections.iter().position(|known| *known == choices);
        Data::Selected(known.unwrap_or_else(|| {
            self.selections.push(choices);
            self.selections.len() - 1
        }))
    }

    /// Tabulates the samples over as few generics as decide them.
    fn choices(&self, samples: &[(Vec<usize>, Data)]) -> Choices {
        let tabulate = |generics: &[usize]| {
            let mut table = HashMap::new();
            for (types, data) in samples {
                let key: Vec<_> = generics.iter().map(|&generic| types[generic]).collect();
                if *table.entry(key).or_insert(data) != data {
                    return None;
                }
            }
            Some(table)
        };
        let mut generics: Vec<_> = (0..self.listed.len()).collect();
        for candidate in generics.clone() {
            let fewer: Vec<_> = generics
                .iter()
                .copied()
                .filter(|&generic| generic != candidate)
                .collect();
            if tabulate(&fewer).is_some() {
                generics = fewer;
            }
        }
        let table = tabulate(&generics).unwrap_or_default();
        let counts = self.counts(&generics);
        // A combination without a sample lacks the kernel, so any type will do there.
        let choice = |index| {
            table
                .get(&digits(index, &counts))
                .copied()
                .unwrap_or(&samples[0].1)
                .clone()
        };
        Choices {
            types: (0..counts.iter().product()).map(choice).collect(),
            generics,
        }
    }

    fn counts(&self, generics: &[usize]) -> Vec<usize> {
        generics
            .iter()
            .map(|&generic| self.listed[generic].len())
            .collect()
    }

    /// The named types that differ between generic types.
    pub fn aliases(&mut self, readings: &[Reading], table: &Table) -> Vec<Alias> {
        let mut by_name: BTreeMap<_, Vec<(Vec<usize>, Data)>> = BTreeMap::new();
        for (types, reading) in self.variants.iter().zip(readings) {
            let Some(types) = types else { continue };
            for &index in &reading.types {
                let entry = &table.entries[index];
                let samples = by_name
                    .entry((&entry.shape.c_name, entry.is_typedef))
                    .or_default();
                if samples.last().is_none_or(|(last, _)| last != types) {
                    samples.push((types.clone(), Data::Defined(index)));
                }
            }
        }
        let alias = |((c_name, _), samples): ((&String, _), Vec<_>)| match self.unify(&samples) {
            Data::Selected(selection) => Some(Alias {
                c_name: c_name.clone(),
                selection,
            }),
            _ => None,
        };
        by_name.into_iter().filter_map(alias).collect()
    }

    /// Each definition behind `alias`, with what to add to its name: `_f32` for `T = f32`.
    pub fn suffixes(&self, alias: &Alias) -> Vec<(usize, String)> {
        let Choices { generics, types } = &self.selections[alias.selection];
        let counts = self.counts(generics);
        let suffix = |(index, data): (usize, &Data)| {
            let Data::Defined(entry) = data else {
                return None;
            };
            let names = generics.iter().zip(digits(index, &counts));
            let names =
                names.map(|(&generic, ty)| format!("_{}", self.listed[generic][ty].rust_name()));
            Some((*entry, names.collect()))
        };
        // Reversed, so that a definition that several combinations share is named for the first.
        types.iter().enumerate().rev().filter_map(suffix).collect()
    }

    pub fn finish(self, aliases: &[Alias], alias_names: Vec<Ident>) -> Vec<Selection> {
        let mut scope = Namespace::default();
        alias_names.iter().for_each(|name| scope.reserve(name));
        let mut named: HashMap<_, _> = aliases
            .iter()
            .map(|alias| alias.selection)
            .zip(alias_names)
            .collect();
        let selection = |(index, choices)| {
            let alias = named.remove(&index);
            Selection {
                is_alias: alias.is_some(),
                name: alias.unwrap_or_else(|| scope.claim(&format!("Type{index}"))),
                choices,
            }
        };
        self.selections
            .into_iter()
            .enumerate()
            .map(selection)
            .collect()
    }
}
