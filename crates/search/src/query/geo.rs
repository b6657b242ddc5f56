//! `geo_distance`, `geo_bounding_box` and `geo_polygon`: the documents with a point in a region.

use mapping::geo::{self, Point};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::binder::Binder;
use super::expr::Expr;
use super::run::{Node, Points};
use crate::Error;
use crate::geo::{Circle, Polygon, Rectangle, Region, Validation};
use crate::options::Options;

const MAX_CORNERS: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Geo {
    field: String,
    shape: Shape,
    ignore_unmapped: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Shape {
    Circle { centre: Point, metres: f64 },
    Rectangle(Rectangle),
    Polygon(Vec<Point>),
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
            Some(metres) => Shape::Circle { centre: validation.point(json)?, metres },
            None if name == "geo_polygon" => {
                Shape::Polygon(options.within(&field, json, |it| corners(it, validation))?)
            }
            None => Shape::Rectangle(options.within(&field, json, |it| Rectangle::parse(it, validation))?),
        };
        Ok(Self { field, shape, ignore_unmapped })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        binder.count_clauses(1)?;
        let field = crate::geo::field(binder.shard.mapping, &self.field, self.ignore_unmapped)?;
        let region = match &self.shape {
            &Shape::Circle { centre, metres } => Some(Region::Circle(Circle::new(centre, metres))),
            Shape::Rectangle(rectangle) => rectangle.bounds().map(Region::Rectangle),
            Shape::Polygon(corners) => Some(Region::Polygon(Polygon::new(corners))),
        };
        let node = field.zip(region).map_or(Node::Nothing, |(field, region)| Points::within(field, region));
        Ok(Expr::filter(node, format!("{}:{:?}", self.field, self.shape)))
    }
}

fn radius(options: &mut Options) -> Result<f64, Error> {
    let (distance, unit) = (options.required_text("distance")?, options.string("unit")?);
    let unit = unit.filter(|_| distance.parse::<f64>().is_ok()).map_or(Ok(1.0), geo::unit)?;
    let metres = Some(geo::distance(&distance)? * unit).filter(|metres| *metres > 0.0);
    metres.ok_or_else(|| Error::IllegalArgument("[distance] must be greater than zero".into()))
}

fn corners(options: &mut Options, validation: Validation) -> Result<Vec<Point>, Error> {
    let listed =
        options.take("points").and_then(Value::as_array).filter(|listed| (3..=MAX_CORNERS).contains(&listed.len()));
    let listed = listed.ok_or_else(|| options.invalid("points", &format!("from 3 to {MAX_CORNERS} points")))?;
    listed.iter().map(|json| validation.point(json)).collect()
}
