//! Data streams: a name for a series of hidden indices, of which the last takes the writes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Catalog, Failure, Kind, Unknown, units};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    /// The names of its backing indices, oldest first. There is at least one.
    pub(crate) indices: Vec<String>,
    /// The number in the name of its write index.
    pub generation: u64,
    /// Whether patterns pass over it.
    pub hidden: bool,
    pub allow_custom_routing: bool,
    /// Whether the next write rolls it over first.
    pub rollover_on_write: bool,
    pub retention: Option<Retention>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// The `lifecycle` of a data stream, as the API shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    pub enabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    data_retention: Option<String>,
}

impl Retention {
    pub fn new(enabled: bool, data_retention: Option<String>) -> Result<Self, Failure> {
        data_retention.as_deref().map(|text| units::parse_time("data_retention", text)).transpose()?;
        Ok(Self { enabled, data_retention })
    }

    /// How long an index is kept after it has rolled over. `None` for ever.
    pub fn period(&self) -> Option<Duration> {
        units::parse_time("", self.data_retention.as_deref()?).ok()?
    }

    /// This, with the period of `earlier` if it names none.
    pub fn over(&self, earlier: Option<Self>) -> Self {
        let data_retention = self.data_retention.clone().or_else(|| earlier?.data_retention);
        Self { enabled: self.enabled, data_retention }
    }
}

impl Stream {
    pub fn new(first_index: String, generation: u64) -> Self {
        Self {
            indices: vec![first_index],
            generation,
            hidden: false,
            allow_custom_routing: false,
            rollover_on_write: false,
            retention: None,
            unknown: Unknown::new(),
        }
    }

    pub fn indices(&self) -> &[String] {
        &self.indices
    }

    pub fn write_index(&self) -> &str {
        self.indices.last().expect("a stream has an index")
    }
}

impl Catalog {
    pub fn stream_mut(&mut self, name: &str) -> Result<&mut Stream, Failure> {
        self.streams.get_mut(name).ok_or_else(|| Failure::no_such_index(name))
    }

    /// The data stream that an index backs.
    pub fn stream_of(&self, index: &str) -> Option<(&String, &Stream)> {
        self.streams.iter().find(|(_, stream)| stream.indices.iter().any(|backing| backing == index))
    }

    /// Gives `name` to a stream whose index has its own already.
    pub fn add_stream(&mut self, name: &str, stream: Stream) -> Result<(), Failure> {
        self.check_free(name)?;
        self.streams.insert(name.to_owned(), stream);
        Ok(())
    }

    /// Deletes a stream with its indices.
    pub fn remove_stream(&mut self, name: &str) {
        let indices = self.streams.get(name).into_iter().flat_map(|stream| &stream.indices);
        let ids: Vec<_> = indices.filter_map(|index| self.indices.get(index).copied()).collect();
        ids.into_iter().for_each(|index| self.remove(index));
    }

    /// Puts an index at the old end of a stream. It may have taken writes until now, so its age counts from now.
    pub fn add_backing(&mut self, stream: &str, index: &str, now_ms: u64) -> Result<(), Failure> {
        let &id = self.indices.get(index).ok_or_else(|| Failure::no_such_index(index))?;
        let aliased = || self.alias_pairs().find(|&(_, member, _)| member == index);
        let fault = match self.stream_of(index) {
            Some((owner, _)) if owner == stream => return Ok(()),
            Some((owner, _)) => Some(format!("backs the data stream [{owner}]")),
            None => aliased().map(|(alias, ..)| format!("has the alias [{alias}]")),
        };
        if let Some(fault) = fault {
            let reason = format!("index [{index}] cannot join data stream [{stream}]: it {fault}");
            return Err(Kind::IllegalArgument.because(reason));
        }
        self.stream_mut(stream)?.indices.insert(0, index.to_owned());
        self.rolled_over.entry(id).or_insert(now_ms);
        Ok(())
    }

    /// Takes an index out of a stream, and keeps it.
    pub fn remove_backing(&mut self, name: &str, index: &str) -> Result<(), Failure> {
        let stream = self.stream_mut(name)?;
        let fault = match stream.indices.iter().position(|backing| backing == index) {
            None => "is not part",
            Some(_) if stream.write_index() == index => "is the write index",
            Some(at) => {
                stream.indices.remove(at);
                return Ok(());
            }
        };
        Err(Kind::IllegalArgument.because(format_args!("index [{index}] {fault} of data stream [{name}]")))
    }
}
