//! Regular expressions as values, and their derivatives.
//!
//! The derivative of an expression by a character matches whatever may follow that character. Each expression is
//! simplified and held once, so an expression has finitely many derivatives, and equal ones have one [`Id`].

use std::rc::Rc;

use foldhash::HashMap;

/// A new expression counts as this many steps, so that the limit on steps bounds memory too.
const HOLDING_STEPS: usize = 16;
const MAX_DEPTH: u32 = 512;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(u32);

#[derive(PartialEq, Eq, Hash)]
enum Shape {
    Nothing,
    Empty,
    /// One character, within any of these ranges or outside all of them.
    Character {
        ranges: Vec<(u32, u32)>,
        outside: bool,
    },
    Then(Id, Id),
    Either(Vec<Id>),
    Both(Vec<Id>),
    Not(Id),
    Repeat(Id, u32, Option<u32>),
}

pub(super) struct Algebra {
    /// Each with whether it matches the empty text.
    shapes: Vec<(Rc<Shape>, bool)>,
    ids: HashMap<Rc<Shape>, Id>,
    derivatives: HashMap<(Id, u32), Id>,
    steps: usize,
}

impl Algebra {
    pub(super) const NOTHING: Id = Id(0);
    pub(super) const EMPTY: Id = Id(1);
    pub(super) const ANY_CHARACTER: Id = Id(2);
    pub(super) const ANY_TEXT: Id = Id(3);

    pub(super) fn new() -> Self {
        let mut algebra = Self { shapes: Vec::new(), ids: <_>::default(), derivatives: <_>::default(), steps: 0 };
        let any = Shape::Character { ranges: Vec::new(), outside: true };
        for shape in [Shape::Nothing, Shape::Empty, any, Shape::Repeat(Self::ANY_CHARACTER, 0, None)] {
            algebra.hold(shape);
        }
        algebra
    }

    /// The work done so far.
    pub(super) fn steps(&self) -> usize {
        self.steps
    }

    pub(super) fn matches_empty(&self, id: Id) -> bool {
        self.shapes[id.0 as usize].1
    }

    /// The first character of each range within which no expression tells two characters apart.
    pub(super) fn classes(&self) -> Vec<u32> {
        let mut classes = vec![0];
        for (shape, _) in &self.shapes {
            if let Shape::Character { ranges, .. } = &**shape {
                classes.extend(ranges.iter().flat_map(|&(first, last)| [first, last + 1]));
            }
        }
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    /// The longest piece of text that the expression spells out, and that is therefore in all that it matches.
    pub(super) fn longest_piece(&self, id: Id) -> String {
        let (mut pieces, mut rest) = (vec![String::new()], vec![id]);
        // Parts may be shared, so that there are far more of them than expressions.
        for _ in 0..MAX_DEPTH {
            match rest.pop().map(|id| &*self.shapes[id.0 as usize].0) {
                None => break,
                Some(&Shape::Then(first, second)) => rest.extend([second, first]),
                Some(Shape::Character { ranges, outside: false })
                    if let [(code, last)] = ranges[..]
                        && code == last
                        && let Some((piece, character)) = pieces.last_mut().zip(char::from_u32(code)) =>
                {
                    piece.push(character);
                }
                Some(_) => pieces.push(String::new()),
            }
        }
        pieces.into_iter().max_by_key(String::len).unwrap_or_default()
    }

    pub(super) fn character(&mut self, ranges: Vec<(u32, u32)>, outside: bool) -> Id {
        self.hold(Shape::Character { ranges, outside })
    }

    pub(super) fn then(&mut self, first: Id, second: Id) -> Id {
        match (first, second) {
            (Self::NOTHING, _) | (_, Self::NOTHING) => Self::NOTHING,
            (Self::EMPTY, other) | (other, Self::EMPTY) => other,
            _ => self.hold(Shape::Then(first, second)),
        }
    }

    pub(super) fn sequence(&mut self, parts: &[Id]) -> Id {
        parts.iter().rfold(Self::EMPTY, |rest, &part| self.then(part, rest))
    }

    pub(super) fn either(&mut self, options: Vec<Id>) -> Id {
        self.set(options, Self::NOTHING, Self::ANY_TEXT, Shape::Either)
    }

    pub(super) fn both(&mut self, demands: Vec<Id>) -> Id {
        self.set(demands, Self::ANY_TEXT, Self::NOTHING, Shape::Both)
    }

    pub(super) fn not(&mut self, id: Id) -> Id {
        match (id, &*self.shape(id)) {
            (Self::NOTHING, _) => Self::ANY_TEXT,
            (Self::ANY_TEXT, _) => Self::NOTHING,
            (_, Shape::Not(inner)) => *inner,
            _ => self.hold(Shape::Not(id)),
        }
    }

    pub(super) fn repeat(&mut self, id: Id, least: u32, most: Option<u32>) -> Id {
        let least = if self.matches_empty(id) { 0 } else { least };
        match (least, most) {
            (_, Some(0)) => Self::EMPTY,
            (1, Some(1)) => id,
            _ => self.hold(Shape::Repeat(id, least, most)),
        }
    }

    /// `None` if that leads too deep for the stack.
    pub(super) fn derive(&mut self, id: Id, code: u32, depth: u32) -> Option<Id> {
        let depth = Some(depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        self.steps += 1;
        if let Some(&known) = self.derivatives.get(&(id, code)) {
            return Some(known);
        }
        let derived = match &*self.shape(id) {
            Shape::Nothing | Shape::Empty => return Some(Self::NOTHING),
            Shape::Character { ranges, outside } => {
                let is_within = ranges.iter().any(|range| (range.0..=range.1).contains(&code));
                return Some(if is_within == *outside { Self::NOTHING } else { Self::EMPTY });
            }
            &Shape::Then(first, second) => {
                let begun = self.derive(first, code, depth)?;
                let begun = self.then(begun, second);
                if !self.matches_empty(first) {
                    return Some(begun);
                }
                let skipped = self.derive(second, code, depth)?;
                self.either(vec![begun, skipped])
            }
            Shape::Either(options) => {
                let options = options.iter().map(|&option| self.derive(option, code, depth)).collect::<Option<_>>()?;
                self.either(options)
            }
            Shape::Both(demands) => {
                let demands = demands.iter().map(|&demand| self.derive(demand, code, depth)).collect::<Option<_>>()?;
                self.both(demands)
            }
            &Shape::Not(inner) => {
                let inner = self.derive(inner, code, depth)?;
                self.not(inner)
            }
            &Shape::Repeat(inner, least, most) => {
                let begun = self.derive(inner, code, depth)?;
                let rest = self.repeat(inner, least.saturating_sub(1), most.map(|most| most - 1));
                self.then(begun, rest)
            }
        };
        self.derivatives.insert((id, code), derived);
        Some(derived)
    }

    /// A union or an intersection, flat, in order and without repeats. `neutral` adds nothing to it, and `decisive`
    /// settles it.
    fn set(&mut self, members: Vec<Id>, neutral: Id, decisive: Id, shape: fn(Vec<Id>) -> Shape) -> Id {
        let kind = std::mem::discriminant(&shape(Vec::new()));
        let mut flat = Vec::with_capacity(members.len());
        for member in members.into_iter().filter(|&member| member != neutral) {
            match &*self.shape(member) {
                own @ (Shape::Either(inner) | Shape::Both(inner)) if std::mem::discriminant(own) == kind => {
                    flat.extend(inner);
                }
                _ => flat.push(member),
            }
        }
        self.steps += flat.len();
        flat.sort_unstable();
        flat.dedup();
        match flat[..] {
            [] => neutral,
            [only] => only,
            _ if flat.contains(&decisive) => decisive,
            _ => self.hold(shape(flat)),
        }
    }

    fn shape(&self, id: Id) -> Rc<Shape> {
        Rc::clone(&self.shapes[id.0 as usize].0)
    }

    fn hold(&mut self, shape: Shape) -> Id {
        if let Some(&id) = self.ids.get(&shape) {
            return id;
        }
        let matches_empty = match &shape {
            Shape::Nothing | Shape::Character { .. } => false,
            Shape::Empty => true,
            Shape::Then(first, second) => self.matches_empty(*first) && self.matches_empty(*second),
            Shape::Either(options) => options.iter().any(|&option| self.matches_empty(option)),
            Shape::Both(demands) => demands.iter().all(|&demand| self.matches_empty(demand)),
            Shape::Not(inner) => !self.matches_empty(*inner),
            Shape::Repeat(_, least, _) => *least == 0,
        };
        self.steps += HOLDING_STEPS;
        let (id, shape) = (Id(self.shapes.len() as u32), Rc::new(shape));
        self.shapes.push((Rc::clone(&shape), matches_empty));
        self.ids.insert(shape, id);
        id
    }
}
