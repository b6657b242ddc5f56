//! `weighted_avg`: the average of one field's values, each weighted by its document's value in another.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::budget::Budget;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::source::{Source, Values};
use crate::aggs::stats::{self, Sum};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct WeightedAvg {
    /// Of the values, and of the weights.
    fields: Box<[FieldOptions; 2]>,
}

impl WeightedAvg {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let mut field = |key| {
            let json = options.take(key).ok_or_else(|| options.error(format_args!("needs a [{key}]")))?;
            options.within(key, json, |options| FieldOptions::parse(options, Expects::Numbers))
        };
        let (value, weight) = (field("value")?, field("weight")?);
        Ok(Self { fields: Box::new([value.with_format(options.string("format")?), weight]) })
    }
}

fn average(parts: &mut dyn Iterator<Item = &Part>) -> f64 {
    let (mut all_products, mut all_weights) = (Sum::ZERO, Sum::ZERO);
    for part in parts {
        let Part::Weighted { products, weights } = part else { continue };
        all_products.merge(*products);
        all_weights.merge(*weights);
    }
    all_products.value() / all_weights.value()
}

impl Definition for WeightedAvg {
    fn fields(&self) -> &[FieldOptions] {
        self.fields.as_slice()
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "weighted_avg"
    }

    fn layout(&self) -> Layout {
        Layout::Metric
    }

    fn collector<'a>(&'a self, _: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let [value, weight] = &*self.fields;
        Ok(Box::new(WeightedCollector {
            weight_field: weight,
            sources: [Source::new(value, scope)?, Source::new(weight, scope)?],
            values: Values::default(),
            sums: Vec::new(),
            budget: scope.budget,
            paid: 0,
        }))
    }

    fn finish(&self, parts: Vec<Part>, types: &[FieldType], _: Level, out: &mut Map<String, Value>) -> Result<()> {
        let print = |number| types[0].print(number, &TimeZone::UTC).filter(|_| self.fields[0].has_format());
        stats::write_number("value", average(&mut parts.iter()), print, out);
        Ok(())
    }

    fn pointer(&self, key: Option<&str>) -> Option<String> {
        stats::only_value(key)
    }

    fn sort_value(&self, parts: &mut dyn Iterator<Item = &Part>, key: Option<&str>) -> Option<f64> {
        self.pointer(key).map(|_| average(parts))
    }
}

struct WeightedCollector<'a> {
    weight_field: &'a FieldOptions,
    sources: [Source<'a>; 2],
    values: Values,
    /// By owner: of the products, and of the weights.
    sums: Vec<[Sum; 2]>,
    budget: &'a Budget,
    paid: usize,
}

impl Collector for WeightedCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.budget.respend(&mut self.paid, block.owner_count * size_of::<[Sum; 2]>())?;
        self.sums.resize(block.owner_count, [Sum::ZERO; 2]);
        let [value_numbers, weight_numbers] = self.sources.each_ref().map(Source::numbers);
        let [values, weights] = &self.sources;
        let rows: Vec<Slot> = (0..block.docs.len() as Slot).collect();
        let by_row = Block { owners: &rows, owner_count: rows.len(), ..block };
        // How many weights each document has, and the last of them.
        let mut found = vec![(0_u32, 0.0); rows.len()];
        weights.read(by_row, &mut self.values, |weights| {
            for (&row, &code) in weights.owners.iter().zip(&weights.keys) {
                found[row as usize] = (found[row as usize].0 + 1, weight_numbers.decode(code));
            }
            Ok(())
        })?;
        values.read(by_row, &mut self.values, |values| {
            for (&row, &code) in values.owners.iter().zip(&values.keys) {
                let [products, weights] = &mut self.sums[block.owners[row as usize] as usize];
                match found[row as usize] {
                    (0, _) => {}
                    (1, weight) => {
                        products.add(value_numbers.decode(code) * weight);
                        weights.add(weight);
                    }
                    _ => {
                        return Err(self
                            .weight_field
                            .refusal("has several values in a document, and a [weight] takes one"));
                    }
                }
            }
            Ok(())
        })
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        let [products, weights] = self.sums.get(owner as usize).copied().unwrap_or([Sum::ZERO; 2]);
        Ok(Part::Weighted { products, weights })
    }
}
