//! Writes a bound query as Lucene does, which is what users know from `_validate/query` and from explanations.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use mapping::Field;

use super::{Bool, Expr, Role, Row};

/// The values of a longer list are left out.
const MAX_LISTED: usize = 32;

impl Expr<'_> {
    /// Describes a choice of values in the field called `name`.
    pub(in crate::query) fn show_any(name: &str, mut values: impl ExactSizeIterator<Item: Display>) -> String {
        match values.len() {
            1 => format!("{name}:{}", values.join("")),
            ..=MAX_LISTED => format!("{name}:({})", values.join(" ")),
            all => format!("{name}:({} and {} more)", values.take(MAX_LISTED).join(" "), all - MAX_LISTED),
        }
    }
}

impl Display for Expr<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("MatchNoDocsQuery"),
            Self::Everything => f.write_str("*:*"),
            Self::Term(field, term, _) => write!(f, "{}:{}", field.name, text(term)),
            Self::Flag(field, value) => write!(f, "{}:{value}", field.name),
            Self::Summed(fields, terms) => summed(f, fields, terms),
            Self::Phrase(field, rows, slop) => {
                write!(f, "{}", rows.iter().map(|row| format!("{}:\"{}\"", field.name, words(row))).format(" | "))?;
                if *slop > 0 { write!(f, "~{slop}") } else { Ok(()) }
            }
            Self::Terms(field, terms) => f.write_str(&Self::show_any(&field.name, terms.iter().map(|term| text(term)))),
            Self::Pattern(.., shown) | Self::Filter(_, shown) | Self::Expanded(.., shown) => f.write_str(shown),
            Self::Constant(inner) => write!(f, "ConstantScore({inner})"),
            Self::Bool(bool) if bool.needed > 0 => write!(f, "({bool})~{}", bool.needed),
            Self::Bool(bool) => bool.fmt(f),
            Self::Best(options, tie_breaker) => {
                write!(f, "({})", options.iter().map(Inner).format(" | "))?;
                if *tie_breaker > 0.0 { write!(f, "~{tie_breaker:?}") } else { Ok(()) }
            }
            Self::Enough(options, field) => write!(f, "({})~[{}]", options.iter().map(Inner).format(" "), field.name),
            Self::Boosted(inner, boost) => write!(f, "({inner})^{boost:?}"),
            Self::Adjusted(inner, scorers, _) => {
                let functions = scorers.iter().map(|scorer| format!("{} where {}", scorer.description, scorer.filter));
                write!(f, "function score ({inner}, functions: [{}])", functions.format(", "))
            }
            Self::Nested(inner, ..) => write!(f, "ToParentBlockJoinQuery ({inner})"),
            Self::Named(inner, _) => inner.fmt(f),
        }
    }
}

impl Display for Bool<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let sign = |role| match role {
            Role::Must => "+",
            Role::Filter => "#",
            Role::Should => "",
            Role::MustNot => "-",
        };
        self.clauses.iter().map(|(role, clause)| format!("{}{}", sign(*role), Inner(clause))).format(" ").fmt(f)
    }
}

/// A query within another.
struct Inner<'e, 'a>(&'e Expr<'a>);

impl Display for Inner<'_, '_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            Expr::Named(inner, _) => Inner(inner).fmt(f),
            bool @ Expr::Bool(_) => write!(f, "({bool})"),
            other => other.fmt(f),
        }
    }
}

fn text(term: &[u8]) -> impl Display {
    String::from_utf8_lossy(term)
}

fn summed(f: &mut Formatter, fields: &[(&Field, f32)], terms: &[Vec<u8>]) -> fmt::Result {
    if let [(field, 1.0)] = fields {
        return write!(f, "Synonym({})", terms.iter().map(|term| format!("{}:{}", field.name, text(term))).format(" "));
    }
    let fields = fields.iter().map(|(field, weight)| format!("{}^{weight:?}", field.name)).format(" ");
    write!(f, "CombinedFieldQuery(({fields})({}))", terms.iter().map(|term| text(term)).format(" "))
}

/// A question mark stands for each word that may be any.
fn words(row: &Row) -> String {
    let mut next = 0;
    let word = |(position, terms): &(u32, Vec<Vec<u8>>)| {
        let gap = "? ".repeat(position.saturating_sub(std::mem::replace(&mut next, position + 1)) as usize);
        let all = terms.iter().map(|term| text(term)).join(" ");
        if terms.len() == 1 { format!("{gap}{all}") } else { format!("{gap}({all})") }
    };
    row.iter().map(word).join(" ")
}
