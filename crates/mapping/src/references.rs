//! Checks what the fields of a changed mapping say about each other, and notes what every document needs of them.

use crate::error::{Error, preview};
use crate::field::{Field, Form};
use crate::tree::{Mapping, Node, is_metadata};

impl Mapping {
    /// The last step of every change.
    pub(crate) fn settle(mut self) -> Result<Self, Error> {
        self.check_aliases()?;
        self.check_timestamp_field()?;
        let mut may_ignore = false;
        for field in self.fields() {
            field.copy_to.iter().try_for_each(|target| self.check_copy(field, target))?;
            may_ignore |= field.ignore_malformed;
            if matches!(field.form, Form::Constant(_)) && !self.nesting(&field.name).is_empty() {
                return Err(Error::Definition(format!("constant_keyword [{}] may not be nested", field.name)));
            }
        }
        self.context_paths = self.find_context_paths()?;
        self.may_ignore = may_ignore;
        Ok(self)
    }

    /// Fails unless each alias leads straight to a field, within the same nested object.
    fn check_aliases(&self) -> Result<(), Error> {
        let is_alias = |path: &str| matches!(self.root.descend(path), Some((Node::Alias(_), _)));
        let is_field = |path: &str| !is_alias(path) && !is_metadata(path) && self.field(path).is_some();
        let around = |name: &str| name.rsplit_once('.').and_then(|(object, _)| self.nesting(object).pop());
        match self.aliases().into_iter().find(|it| !is_field(&it.path) || around(&it.name) != around(&it.path)) {
            Some(alias) => Err(Error::Definition(format!(
                "the [path] of alias [{}] must be a field in the same nested scope, and [{}] is none",
                alias.name,
                preview(&alias.path)
            ))),
            None => Ok(()),
        }
    }

    /// A target that is not mapped yet is added when the first value is copied to it.
    fn check_copy(&self, field: &Field, target: &str) -> Result<(), Error> {
        let problem = match self.root.descend(target) {
            _ if self.root.check_key(target).is_err() => "is not a name that a field can have",
            Some((Node::Object(_), _)) => "is an object",
            Some((Node::Alias(_), _)) => "is an alias",
            Some((Node::Field(_), Some(_))) => "is within another field",
            Some((Node::Field(target), None)) if target.keyed().is_some() => "is flattened",
            _ if !self.nesting(&field.name).starts_with(&self.nesting(target)) => "is in another nested object",
            _ => return Ok(()),
        };
        Err(Error::Conflict(format!("field [{}] cannot [copy_to] [{}], which {problem}", field.name, preview(target))))
    }
}
