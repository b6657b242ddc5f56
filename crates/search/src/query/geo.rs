//! `geo_distance`, `geo_bounding_box`, `geo_polygon` and `geo_shape`: the documents with a point in a region.

use mapping::geo::{self, Point};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::binder::Binder;
use super::expr::Expr;
use super::run::{Node, Points};
use crate::Error;
use crate::geo::{MAX_CORNERS, Rectangle, Shape, Validation};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Geo {
    pub(super) field: String,
    /// A point may be in any.
    shapes: Vec<Shape>,
    ignore_unmapped: bool,
}

impl Geo {
    pub(super) fn parse(name: &str, options: &mut Options) -> Result<Self, Error> {
        let (validation, ignore_unmapped) =
            (Validation::parse(options)?, options.flag("ignore_unmapped")?.unwrap_or(false));
        // Elasticsearch too finds the same points whatever these say.
        options.word("distance_type", &["arc", "plane"])?;
        options.word("type", &["memory", "indexed"])?;
        let radius = (name == "geo_distance").then(|| radius(options)).transpose()?;
        let (field, json) = options.field(&["boost", "_name"])?;
        let shape = match radius {
            Some(metres) => Shape::circle(validation.point(json)?, metres)?,
            None if name == "geo_polygon" => {
                Shape::Polygon(vec![options.within(&field, json, |it| corners(it, validation))?])
            }
            None => Shape::Rectangle(options.within(&field, json, |it| Rectangle::parse(it, validation))?),
        };
        Ok(Self { field, shapes: vec![shape], ignore_unmapped })
    }

    pub(super) fn parse_shape(options: &mut Options) -> Result<Self, Error> {
        let ignore_unmapped = options.flag("ignore_unmapped")?.unwrap_or(false);
        let (field, json) = options.field(&["boost", "_name"])?;
        let shapes = options.within(&field, json, |options| {
            options.word("relation", &["intersects"])?;
            match options.take("indexed_shape") {
                Some(_) => Err(options.error("does not support [indexed_shape]")),
                None => Shape::parse_all(options),
            }
        })?;
        Ok(Self { field, shapes, ignore_unmapped })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        binder.count_clauses(self.shapes.len())?;
        let field = crate::geo::field(binder.shard.mapping, &self.field, self.ignore_unmapped)?;
        let nodes = self.shapes.iter().filter_map(|shape| Some(Points::within(field?, shape.region()?)));
        Ok(Expr::filter(Node::any_of(nodes.collect(), 1), format!("{}:{:?}", self.field, self.shapes)))
    }
}

fn radius(options: &mut Options) -> Result<f64, Error> {
    let (distance, unit) = (options.required_text("distance")?, options.string("unit")?);
    let unit = unit.filter(|_| distance.parse::<f64>().is_ok()).map_or(Ok(1.0), geo::unit)?;
    Ok(geo::distance(&distance)? * unit)
}

fn corners(options: &mut Options, validation: Validation) -> Result<Vec<Point>, Error> {
    let listed =
        options.take("points").and_then(Value::as_array).filter(|listed| (3..=MAX_CORNERS).contains(&listed.len()));
    let listed = listed.ok_or_else(|| options.invalid("points", &format!("from 3 to {MAX_CORNERS} points")))?;
    listed.iter().map(|json| validation.point(json)).collect()
}
