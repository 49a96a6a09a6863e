//! Shapes: JSON with each value replaced by its kind, and the items of an array merged.

use std::collections::{BTreeMap, BTreeSet};

use crate::capture::model::Body;
use crate::support::json::Json;

/// An object is tried against this many of an array's merged objects, which bounds the work on mixed data.
const MAX_CANDIDATES: usize = 64;

pub fn shape_of(body: Body, media_type: &str) -> Body {
    match body {
        Body::Json(text) => match Json::parse(&text) {
            Some(json) => Body::Json(Shape::of(&json).to_json().compact()),
            None => Body::TextType(media_type.to_owned()),
        },
        Body::Text(_) | Body::Events(_) => Body::TextType(media_type.to_owned()),
        Body::Binary(binary) => {
            Body::Binary(crate::capture::model::Binary { digest: None, image: Vec::new(), ..binary })
        }
        Body::Empty | Body::TextType(_) => body,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scalar {
    Null,
    Bool,
    Number,
    String,
}

enum Shape<'a> {
    Scalar(Scalar),
    Object(BTreeMap<&'a str, Shape<'a>>),
    Array { scalars: BTreeSet<Scalar>, objects: Vec<Shape<'a>>, arrays: Option<Box<Shape<'a>>> },
}

const UNKNOWN: Shape = Shape::Scalar(Scalar::Null);

impl Scalar {
    fn of(json: &Json) -> Option<Scalar> {
        match json {
            Json::Null => Some(Scalar::Null),
            Json::Bool(_) => Some(Scalar::Bool),
            Json::Number(_) => Some(Scalar::Number),
            Json::String(_) => Some(Scalar::String),
            Json::Array(_) | Json::Object(_) => None,
        }
    }

    fn to_json(self) -> Json<'static> {
        match self {
            Scalar::Null => Json::Null,
            Scalar::Bool => Json::Bool(false),
            Scalar::Number => Json::Number("1"),
            Scalar::String => Json::String("string".into()),
        }
    }
}

impl<'a> Shape<'a> {
    fn of(json: &'a Json) -> Shape<'a> {
        let mut shape = match json {
            Json::Object(_) => Shape::Object(BTreeMap::new()),
            Json::Array(_) => Shape::Array { scalars: BTreeSet::new(), objects: Vec::new(), arrays: None },
            scalar => return Scalar::of(scalar).map_or(UNKNOWN, Shape::Scalar),
        };
        shape.absorb(json);
        shape
    }

    fn fits(&self, json: &Json) -> bool {
        match (self, json) {
            (Shape::Scalar(Scalar::Null), _) | (_, Json::Null) | (Shape::Array { .. }, Json::Array(_)) => true,
            (Shape::Scalar(scalar), _) => Scalar::of(json) == Some(*scalar),
            (Shape::Object(fields), Json::Object(members)) => {
                members.iter().all(|(key, value)| fields.get(key.as_ref()).is_none_or(|field| field.fits(value)))
            }
            _ => false,
        }
    }

    /// Merges in a value that fits.
    fn absorb(&mut self, json: &'a Json) {
        match (&mut *self, json) {
            (Shape::Scalar(Scalar::Null), _) => *self = Shape::of(json),
            (Shape::Object(fields), Json::Object(members)) => {
                members.iter().for_each(|(key, value)| fields.entry(key).or_insert(UNKNOWN).absorb(value));
            }
            (Shape::Array { scalars, objects, arrays }, Json::Array(items)) => {
                for item in items {
                    if let Some(scalar) = Scalar::of(item) {
                        scalars.insert(scalar);
                    } else if let Json::Array(_) = item {
                        arrays.get_or_insert_with(|| Box::new(UNKNOWN)).absorb(item);
                    } else if let Some(object) = objects.iter_mut().take(MAX_CANDIDATES).find(|shape| shape.fits(item))
                    {
                        object.absorb(item);
                    } else {
                        objects.push(Shape::of(item));
                    }
                }
            }
            _ => {}
        }
    }

    fn to_json(&self) -> Json<'a> {
        match self {
            Shape::Scalar(scalar) => scalar.to_json(),
            Shape::Object(fields) => {
                Json::Object(fields.iter().map(|(key, shape)| ((*key).into(), shape.to_json())).collect())
            }
            Shape::Array { scalars, objects, arrays } => {
                let containers = objects.iter().chain(arrays.as_deref()).map(Shape::to_json);
                Json::Array(scalars.iter().map(|scalar| scalar.to_json()).chain(containers).collect())
            }
        }
    }
}
