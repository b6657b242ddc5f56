//! A compiled script.

use crate::function::Function;
use crate::method::Method;
use crate::operator::Operator;
use crate::value::Type;

/// A variable's number. The first two are `params` and `ctx`.
pub(crate) type Slot = usize;

pub(crate) const PARAMS: Slot = 0;
pub(crate) const CTX: Slot = 1;

#[derive(Debug)]
pub(crate) struct Program {
    pub(crate) statements: Vec<Statement>,
    /// The declared type of each variable.
    pub(crate) slots: Vec<Type>,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Do(Expr),
    Return(Expr),
    /// The first block whose condition holds. `else` is one whose condition is `true`.
    If(Vec<(Expr, Vec<Statement>)>),
}

#[derive(Debug)]
pub(crate) enum Expr {
    Constant(serde_json::Value),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Read(Place),
    /// `=`, or with an operator `+=` and its like. `x++` gives the value from `before`.
    Assign {
        place: Place,
        operator: Option<Operator>,
        value: Box<Expr>,
        gives_before: bool,
    },
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// A condition, and the value if it holds and if not. `&&` and `||` are this too.
    Choice(Box<[Expr; 3]>),
    /// `?:`
    OrElse(Box<[Expr; 2]>),
    Is(Box<Expr>, Type),
    Cast(Box<Expr>, Type),
    Call {
        of: Box<Expr>,
        method: Method,
        arguments: Vec<Expr>,
        is_null_safe: bool,
    },
    Apply(Function, Vec<Expr>),
}

#[derive(Debug)]
pub(crate) enum Place {
    Variable(Slot),
    /// `of.key`, `of?.key` or `of[key]`.
    Member {
        of: Box<Expr>,
        key: Box<Expr>,
        is_null_safe: bool,
    },
}
