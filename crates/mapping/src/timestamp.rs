//! The rule of a data stream's indices, `_data_stream_timestamp`: each document has exactly one time.

use crate::analyzed::Analyzed;
use crate::error::Error;
use crate::field::Field;
use crate::tree::Mapping;

/// The field that holds it.
pub const TIMESTAMP: &str = "@timestamp";

impl Mapping {
    pub(crate) fn require_timestamp(&mut self, is_required: bool) -> Result<(), Error> {
        if self.timestamp_required && !is_required {
            return Err(Error::Conflict("[_data_stream_timestamp] cannot be disabled".to_owned()));
        }
        self.timestamp_required = is_required;
        Ok(())
    }

    pub(crate) fn check_timestamp_field(&self) -> Result<(), Error> {
        let fits = |field: &Field| {
            field.kind.is_date() && field.name == TIMESTAMP && field.doc_values && field.null_value.is_none()
        };
        if self.timestamp_required && !self.field(TIMESTAMP).is_some_and(fits) {
            return Err(Error::Conflict(format!(
                "a data stream needs [{TIMESTAMP}] as a date or date_nanos, with doc values and no [null_value]"
            )));
        }
        Ok(())
    }

    /// Checks the document that is being added to `out`.
    #[inline]
    pub(crate) fn check_timestamp(&self, out: &Analyzed) -> Result<(), Error> {
        if !self.timestamp_required {
            return Ok(());
        }
        let fault = match self.field(TIMESTAMP).map_or(0, |field| out.count_numbers(field.id)) {
            0 => "is missing",
            1 => return Ok(()),
            _ => "has several values",
        };
        Err(Error::Document(format!("data stream timestamp field [{TIMESTAMP}] {fault}")))
    }
}
