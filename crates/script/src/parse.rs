//! Compiles a script, by recursive descent.

use serde_json::Value as Json;

use crate::function::Function;
use crate::method::Method;
use crate::operator::Operator;
use crate::token::{self, Token};
use crate::tree::{CTX, Expr, PARAMS, Place, Program, Slot, Statement};
use crate::value::Type;
use crate::{Purpose, Result};

/// These two bound the depth of every recursion over a script.
const MAX_NESTING: usize = 40;
const MAX_OPERATORS: usize = 300;

/// The binary operators, from the loosest binding to the tightest.
const LEVELS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">=", "instanceof"], &["+", "-"], &["*", "/", "%"]];

const UNSUPPORTED_WORDS: [&str; 9] = ["for", "while", "do", "break", "continue", "try", "throw", "void", "doc"];

pub(crate) fn program(source: &str, purpose: Purpose) -> Result<Program> {
    let rest = token::skip_blanks(source)?;
    let scope = [("params", PARAMS), ("ctx", CTX)][..if purpose == Purpose::Formula { 1 } else { 2 }].to_vec();
    let slots = vec![Type::Any; 2];
    let mut parser = Parser { token: Token::End, here: rest, rest, purpose, scope, slots, nesting: 0, operators: 0 };
    parser.advance()?;
    let mut statements = Vec::new();
    while parser.token != Token::End {
        statements.push(parser.statement()?);
    }
    match statements.pop() {
        None => return parser.refuse("the script is empty"),
        Some(Statement::Do(last)) => statements.push(Statement::Return(last)),
        Some(last) => statements.push(last),
    }
    Ok(Program { statements, slots: parser.slots })
}

struct Parser<'a> {
    token: Token<'a>,
    /// The source from `token` on, and from the one after.
    here: &'a str,
    rest: &'a str,
    purpose: Purpose,
    scope: Vec<(&'a str, Slot)>,
    slots: Vec<Type>,
    nesting: usize,
    /// In the current statement.
    operators: usize,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<Token<'a>> {
        let (token, rest) = token::next(self.rest)?;
        (self.here, self.rest) = (self.rest, rest);
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn refuse<T>(&self, problem: impl ToString) -> Result<T> {
        Err(token::refusal(problem, self.here))
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        match self.token {
            Token::Symbol(found @ ("=~" | "==~" | "/")) => {
                self.refuse(format_args!("regular expressions ([{found}]) are not supported"))
            }
            Token::Symbol(found @ ("->" | "::")) => self.refuse(format_args!("lambdas ([{found}]) are not supported")),
            Token::Symbol(found @ ("&" | "|" | "^" | "~" | "<<" | ">>" | ">>>" | "===" | "!==")) => {
                self.refuse(format_args!("[{found}] is not supported"))
            }
            _ => self.refuse(format_args!("expected {wanted}")),
        }
    }

    /// Takes the next token if it is one of these words or symbols.
    fn take(&mut self, wanted: &[&'static str]) -> Result<Option<&'static str>> {
        let (Token::Word(text) | Token::Symbol(text)) = self.token else { return Ok(None) };
        let found = wanted.iter().copied().find(|wanted| *wanted == text);
        found.map(|found| self.advance().map(|_| found)).transpose()
    }

    fn skip(&mut self, wanted: &'static str) -> Result<bool> {
        Ok(self.take(&[wanted])?.is_some())
    }

    fn expect(&mut self, wanted: &'static str) -> Result<()> {
        if self.skip(wanted)? { Ok(()) } else { self.unexpected(&format!("[{wanted}]")) }
    }

    fn word(&mut self) -> Result<&'a str> {
        let Token::Word(word) = self.token else { return self.unexpected("a name") };
        self.advance().map(|_| word)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return self.refuse(format_args!("it is nested more than {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn count_operator(&mut self) -> Result<()> {
        self.operators += 1;
        if self.operators > MAX_OPERATORS {
            return self.refuse(format_args!("a statement has more than {MAX_OPERATORS} operators"));
        }
        Ok(())
    }

    /// Items with commas between them, up to `close`.
    fn list<T>(&mut self, close: &'static str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.skip(close)? {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The type that the next token names, if `is_next` accepts the token after it.
    fn type_before(&self, is_next: impl Fn(&Token) -> bool) -> Result<Option<Type>> {
        let Token::Word(word) = self.token else { return Ok(None) };
        let after = token::next(self.rest)?.0;
        Ok(Type::named(word).filter(|_| is_next(&after)))
    }
}

/// Statements.
impl Parser<'_> {
    fn statement(&mut self) -> Result<Statement> {
        self.operators = 0;
        if self.skip("if")? {
            return self.conditional();
        }
        let ends = |parser: &Self| matches!(parser.token, Token::End | Token::Symbol(";" | "}"));
        let statement = if self.skip("return")? {
            Statement::Return(if ends(self) { Expr::Constant(Json::Null) } else { self.expression()? })
        } else if let Some(declared) = self.type_before(|next| matches!(next, Token::Word(_)))? {
            Statement::Do(self.declaration(declared)?)
        } else {
            Statement::Do(self.expression()?)
        };
        if !ends(self) {
            return self.unexpected("[;]");
        }
        while self.skip(";")? {}
        Ok(statement)
    }

    fn conditional(&mut self) -> Result<Statement> {
        let mut branches = Vec::new();
        loop {
            self.operators = 0;
            self.expect("(")?;
            let condition = self.expression()?;
            self.expect(")")?;
            branches.push((condition, self.nested(Self::block)?));
            if !self.skip("else")? {
                break;
            }
            if !self.skip("if")? {
                branches.push((Expr::Constant(true.into()), self.nested(Self::block)?));
                break;
            }
        }
        while self.skip(";")? {}
        Ok(Statement::If(branches))
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        let (outer, mut statements) = (self.scope.len(), Vec::new());
        if self.skip("{")? {
            while !self.skip("}")? {
                statements.push(self.statement()?);
            }
        } else {
            statements.push(self.statement()?);
        }
        self.scope.truncate(outer);
        Ok(statements)
    }

    fn declaration(&mut self, declared: Type) -> Result<Expr> {
        self.advance()?;
        let name = self.word()?;
        if self.token == Token::Symbol("(") {
            return self.refuse(format_args!("functions ([{name}]) are not supported"));
        }
        if self.scope.iter().any(|(known, _)| *known == name) {
            return self.refuse(format_args!("the variable [{name}] is already defined"));
        }
        let value = if self.skip("=")? { self.expression()? } else { Expr::Constant(declared.blank()) };
        let slot = self.slots.len();
        self.slots.push(declared);
        self.scope.push((name, slot));
        Ok(Expr::Assign { place: Place::Variable(slot), operator: None, value: value.into(), gives_before: false })
    }
}

/// Expressions.
impl Parser<'_> {
    fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            let left = parser.binary(0)?;
            Ok(match parser.take(&["?", "?:", "=", "+=", "-=", "*=", "/=", "%="])? {
                None => left,
                Some("?:") => Expr::OrElse([left, parser.expression()?].into()),
                Some("?") => {
                    let then = parser.expression()?;
                    parser.expect(":")?;
                    Expr::Choice([left, then, parser.expression()?].into())
                }
                Some(symbol) => {
                    let value = parser.expression()?;
                    parser.assignment(left, Operator::named(&symbol[..symbol.len() - 1]), value, false)?
                }
            })
        })
    }

    fn assignment(&self, target: Expr, operator: Option<Operator>, value: Expr, gives_before: bool) -> Result<Expr> {
        let place = match target {
            Expr::Read(place @ Place::Variable(slot)) if slot > CTX => place,
            Expr::Read(place @ Place::Member { is_null_safe: false, .. }) => self.check_edit().map(|()| place)?,
            _ => return self.refuse("only a variable or a member can be assigned"),
        };
        Ok(Expr::Assign { place, operator, value: value.into(), gives_before })
    }

    fn increment(&self, target: Expr, symbol: &str, gives_before: bool) -> Result<Expr> {
        self.assignment(target, Operator::named(&symbol[..1]), Expr::Constant(1.into()), gives_before)
    }

    fn check_edit(&self) -> Result<()> {
        if self.purpose == Purpose::Condition { self.refuse("a condition may change nothing") } else { Ok(()) }
    }

    fn binary(&mut self, lowest: usize) -> Result<Expr> {
        let mut left = self.unary()?;
        while let Token::Word(text) | Token::Symbol(text) = self.token
            && let Some(level) = (lowest..LEVELS.len()).find(|&level| LEVELS[level].contains(&text))
        {
            self.count_operator()?;
            self.advance()?;
            if text == "instanceof" {
                left = Expr::Is(left.into(), self.type_name()?);
                continue;
            }
            let right = self.binary(level + 1)?;
            left = match Operator::named(text) {
                Some(operator) => Expr::Binary(operator, [left, right].into()),
                None if text == "&&" => Expr::Choice([left, boolean(right), Expr::Constant(false.into())].into()),
                None => Expr::Choice([left, Expr::Constant(true.into()), boolean(right)].into()),
            };
        }
        Ok(left)
    }

    fn type_name(&mut self) -> Result<Type> {
        let name = self.word()?;
        Type::named(name).map_or_else(|| self.refuse(format_args!("the type [{name}] is not supported")), Ok)
    }

    fn unary(&mut self) -> Result<Expr> {
        let Some(symbol) = self.take(&["!", "-", "+", "++", "--"])? else { return self.postfix() };
        let operand = self.nested(Self::unary)?;
        let times =
            |sign: i64, operand| Expr::Binary(Operator::Multiply, [Expr::Constant(sign.into()), operand].into());
        match symbol {
            "!" => Ok(Expr::Not(operand.into())),
            "-" => Ok(times(-1, operand)),
            "+" => Ok(times(1, operand)),
            _ => self.increment(operand, symbol, false),
        }
    }

    fn postfix(&mut self) -> Result<Expr> {
        let mut left = self.primary()?;
        while let Some(symbol) = self.take(&[".", "?.", "[", "++", "--"])? {
            self.count_operator()?;
            left = match symbol {
                "++" | "--" => self.increment(left, symbol, true)?,
                "[" => {
                    let key = self.expression()?;
                    self.expect("]")?;
                    Expr::Read(Place::Member { of: left.into(), key: key.into(), is_null_safe: false })
                }
                _ => self.member(left.into(), symbol == "?.")?,
            };
        }
        Ok(left)
    }

    fn member(&mut self, of: Box<Expr>, is_null_safe: bool) -> Result<Expr> {
        let (at, name) = (self.here, self.word()?);
        if !self.skip("(")? {
            return Ok(Expr::Read(Place::Member { of, key: Expr::Constant(name.into()).into(), is_null_safe }));
        }
        let unsupported = |what: String| token::refusal(format_args!("the method [{name}]{what} is not supported"), at);
        if !Method::exists(name) {
            return Err(unsupported(String::new()));
        }
        let arguments = self.list(")", Self::expression)?;
        let count = arguments.len();
        let method = Method::named(name, count).ok_or_else(|| unsupported(format!(" with {count} arguments")))?;
        if method.edits() {
            self.check_edit()?;
        }
        Ok(Expr::Call { of, method, arguments, is_null_safe })
    }

    fn primary(&mut self) -> Result<Expr> {
        if self.skip("(")? {
            return self.parenthesis();
        }
        if self.skip("[")? {
            return self.collection();
        }
        let constant = match &self.token {
            Token::Whole(number) => Json::from(*number),
            Token::Double(number) if number.is_finite() => Json::from(*number),
            Token::Text(text) => Json::from(text.as_str()),
            Token::Word("true") => Json::Bool(true),
            Token::Word("false") => Json::Bool(false),
            Token::Word("null") => Json::Null,
            Token::Word(_) => return self.name(),
            _ => return self.unexpected("a value"),
        };
        self.advance().map(|_| Expr::Constant(constant))
    }

    fn parenthesis(&mut self) -> Result<Expr> {
        if let Some(cast) = self.type_before(|next| *next == Token::Symbol(")"))? {
            self.advance()?;
            self.advance()?;
            return Ok(Expr::Cast(self.nested(Self::unary)?.into(), cast));
        }
        let inner = self.expression()?;
        self.expect(")").map(|()| inner)
    }

    fn collection(&mut self) -> Result<Expr> {
        if self.skip(":")? {
            return self.expect("]").map(|()| Expr::Map(Vec::new()));
        }
        let item = |parser: &mut Self| {
            let first = parser.expression()?;
            Ok((first, parser.skip(":")?.then(|| parser.expression()).transpose()?))
        };
        let items = self.list("]", item)?;
        if items.iter().all(|(_, value)| value.is_none()) {
            return Ok(Expr::List(items.into_iter().map(|(item, _)| item).collect()));
        }
        let entries: Option<_> = items.into_iter().map(|(key, value)| Some((key, value?))).collect();
        entries.map_or_else(|| self.refuse("every entry of a map needs a key"), |entries| Ok(Expr::Map(entries)))
    }

    fn name(&mut self) -> Result<Expr> {
        let (at, name) = (self.here, self.word()?);
        let unsupported = |what: &str| Err(token::refusal(format_args!("[{what}] is not supported"), at));
        if let Some(&(_, slot)) = self.scope.iter().find(|(known, _)| *known == name) {
            return Ok(Expr::Read(Place::Variable(slot)));
        }
        if name == "new" {
            let class = self.word()?;
            self.expect("(")?;
            return match (class, self.skip(")")?) {
                ("ArrayList", true) => Ok(Expr::List(Vec::new())),
                ("HashMap" | "LinkedHashMap", true) => Ok(Expr::Map(Vec::new())),
                (_, is_bare) => unsupported(&format!("new {class}({})", if is_bare { "" } else { "..." })),
            };
        }
        let is_class = name.starts_with(char::is_uppercase);
        if is_class && self.skip(".")? {
            let name = format!("{name}.{}", self.word()?);
            let arguments = if self.skip("(")? { self.list(")", Self::expression)? } else { Vec::new() };
            let function = Function::named(&name, arguments.len());
            return function.map_or_else(|| unsupported(&name), |function| Ok(Expr::Apply(function, arguments)));
        }
        if self.token == Token::Symbol("->") {
            return self.unexpected("an operator");
        }
        if is_class || UNSUPPORTED_WORDS.contains(&name) || self.token == Token::Symbol("(") {
            return unsupported(name);
        }
        Err(token::refusal(format_args!("the variable [{name}] is not defined"), at))
    }
}

/// The same value, which must be true or false.
fn boolean(expr: Expr) -> Expr {
    Expr::Cast(expr.into(), Type::Boolean)
}
