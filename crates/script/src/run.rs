//! Runs a compiled script once.

use serde_json::Value as Json;

use crate::heap::Heap;
use crate::method::Method;
use crate::operator::Operator;
use crate::tree::{CTX, Expr, PARAMS, Place, Program, Statement};
use crate::value::Value;
use crate::{Result, failed};

pub(crate) struct Run<'a> {
    program: &'a Program,
    variables: Vec<Value<'a>>,
    heap: Heap,
    /// `ctx`, if the script cannot change it.
    frozen: Option<&'a Json>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(program: &'a Program, params: &'a Json, ctx: &'a Json) -> Result<Self> {
        let (mut heap, mut variables) = (Heap::default(), vec![Value::Null; program.slots.len()]);
        (variables[PARAMS], variables[CTX]) = (heap.load(params)?, heap.load(ctx)?);
        Ok(Self { program, variables, heap, frozen: None })
    }

    /// For a script that changes nothing. Its paths, such as `ctx.a?.b`, are followed without copying a map.
    pub(crate) fn reading(program: &'a Program, params: &'a Json, ctx: &'a Json) -> Self {
        let mut variables = vec![Value::Null; program.slots.len()];
        (variables[PARAMS], variables[CTX]) = (Value::Unread(params), Value::Unread(ctx));
        Self { program, variables, heap: Heap::default(), frozen: Some(ctx) }
    }

    /// The value of a path of plain keys from a frozen `ctx`. `None` for anything else, errors among it.
    fn peek(&self, expr: &Expr) -> Option<&'a Json> {
        match expr {
            Expr::Read(Place::Variable(CTX)) => self.frozen,
            Expr::Read(Place::Member { of, key, is_null_safe }) => {
                match (self.frozen.and_then(|_| self.peek(of))?, &**key) {
                    (Json::Object(members), Expr::Constant(Json::String(key))) => {
                        members.get(key).or(Some(&Json::Null))
                    }
                    (Json::Null, _) if *is_null_safe => Some(&Json::Null),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(crate) fn set_param(&mut self, name: &'a str, value: Value<'a>) -> Result<()> {
        Method::PUT.call(&mut self.heap, &self.variables[PARAMS], &[Value::text(name), value]).map(drop)
    }

    /// The value that the script returns.
    pub(crate) fn finish(&mut self) -> Result<Value<'a>> {
        Ok(self.block(&self.program.statements)?.unwrap_or(Value::Null))
    }

    pub(crate) fn into_ctx(mut self) -> Result<Json> {
        self.heap.json(&self.variables[CTX])
    }

    fn block(&mut self, statements: &'a [Statement]) -> Result<Option<Value<'a>>> {
        for statement in statements {
            let returned = match statement {
                Statement::Do(expr) => self.value(expr).map(|_| None)?,
                Statement::Return(expr) => Some(self.value(expr)?),
                Statement::If(branches) => self.first_branch(branches)?,
            };
            if returned.is_some() {
                return Ok(returned);
            }
        }
        Ok(None)
    }

    fn first_branch(&mut self, branches: &'a [(Expr, Vec<Statement>)]) -> Result<Option<Value<'a>>> {
        for (condition, block) in branches {
            if self.value(condition)?.truth()? {
                return self.block(block);
            }
        }
        Ok(None)
    }

    fn values(&mut self, exprs: &'a [Expr]) -> Result<Vec<Value<'a>>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn value(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        match expr {
            Expr::Constant(json) => self.heap.load(json),
            Expr::List(items) => self.values(items).and_then(|items| self.heap.list(items)),
            Expr::Map(entries) => self.map(entries),
            Expr::Read(Place::Variable(slot)) => self.heap.read(Some(&mut self.variables[*slot])),
            Expr::Read(_) if let Some(json) = self.peek(expr) => self.heap.load(json),
            Expr::Read(Place::Member { of, key, is_null_safe }) => match self.value(of)? {
                Value::Null if *is_null_safe => Ok(Value::Null),
                of => self.value(key).and_then(|key| self.member(&of, &key)),
            },
            Expr::Assign { place, operator, value, gives_before } => {
                self.assign(place, *operator, value, *gives_before)
            }
            Expr::Not(operand) => self.value(operand).and_then(|value| value.truth()).map(|it| Value::Boolean(!it)),
            Expr::Binary(operator, sides) => self.binary(*operator, sides),
            Expr::Choice(parts) => self.choose(parts),
            Expr::OrElse(sides) => match self.value(&sides[0])? {
                Value::Null => self.value(&sides[1]),
                value => Ok(value),
            },
            Expr::Is(operand, wanted) => self.value(operand).map(|value| Value::Boolean(value.is(*wanted))),
            Expr::Cast(operand, wanted) => self.value(operand).and_then(|value| value.cast(*wanted)),
            Expr::Call { of, method, arguments, is_null_safe } => match self.value(of)? {
                Value::Null if *is_null_safe => Ok(Value::Null),
                of => self.values(arguments).and_then(|arguments| method.call(&mut self.heap, &of, &arguments)),
            },
            Expr::Apply(function, arguments) => {
                self.values(arguments).and_then(|it| function.call(&mut self.heap, &it))
            }
        }
    }

    fn binary(&mut self, operator: Operator, [a, b]: &'a [Expr; 2]) -> Result<Value<'a>> {
        let (a, b) = (self.value(a)?, self.value(b)?);
        operator.apply(&mut self.heap, &a, &b)
    }

    fn choose(&mut self, [condition, then, otherwise]: &'a [Expr; 3]) -> Result<Value<'a>> {
        if self.value(condition)?.truth()? { self.value(then) } else { self.value(otherwise) }
    }

    fn map(&mut self, entries: &'a [(Expr, Expr)]) -> Result<Value<'a>> {
        let map = self.heap.map(Default::default())?;
        for (key, item) in entries {
            let entry = [self.value(key)?, self.value(item)?];
            Method::PUT.call(&mut self.heap, &map, &entry)?;
        }
        Ok(map)
    }

    fn member(&mut self, of: &Value<'a>, key: &Value<'a>) -> Result<Value<'a>> {
        match (of, key) {
            (Value::Map(entries), Value::Text(key)) => self.heap.read(entries.borrow_mut().get_mut(&***key)),
            (Value::Map(_), _) => Ok(Value::Null),
            (Value::List(items), Value::Text(key)) if **key == "length" => {
                Ok(Value::Whole(items.borrow().len() as i64))
            }
            (Value::List(items), _) => {
                let place = key.index(items.borrow().len())?;
                self.heap.read(items.borrow_mut().get_mut(place))
            }
            _ => self.no_member(of, key),
        }
    }

    fn no_member<T>(&mut self, of: &Value, key: &Value) -> Result<T> {
        let mut name = String::new();
        self.heap.print(key, &mut name)?;
        failed(format_args!("cannot access [{name:.100}] of {}", of.kind()))
    }

    fn assign(
        &mut self,
        place: &'a Place,
        operator: Option<Operator>,
        value: &'a Expr,
        gives_before: bool,
    ) -> Result<Value<'a>> {
        let combine = |run: &mut Self, before: &Value<'a>| {
            let value = run.value(value)?;
            operator.map_or_else(|| Ok(value.clone()), |operator| operator.apply(&mut run.heap, before, &value))
        };
        let (before, after) = match place {
            Place::Variable(slot) => {
                let before = self.variables[*slot].clone();
                self.variables[*slot] = combine(self, &before)?.cast(self.program.slots[*slot])?;
                (before, self.variables[*slot].clone())
            }
            Place::Member { of, key, .. } => {
                let (of, key) = (self.value(of)?, self.value(key)?);
                let before = self.member(&of, &key)?;
                let after = combine(self, &before)?;
                self.store(&of, key, after.clone())?;
                (before, after)
            }
        };
        Ok(if gives_before { before } else { after })
    }

    fn store(&mut self, of: &Value<'a>, key: Value<'a>, item: Value<'a>) -> Result<()> {
        let Value::List(items) = of else { return Method::PUT.call(&mut self.heap, of, &[key, item]).map(drop) };
        self.heap.check_acyclic(&item, of)?;
        let place = key.index(items.borrow().len())?;
        items.borrow_mut()[place] = item;
        Ok(())
    }
}
