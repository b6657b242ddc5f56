//! One data set's index on one engine.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::data::DataSet;
use crate::engine::{Engine, Product};
use crate::options::Options;

/// Dropping it deletes it, unless it is `lasting`.
pub(crate) struct Index<'a> {
    pub engine: &'a Engine,
    pub name: String,
    pub lasting: bool,
}

impl<'a> Index<'a> {
    pub(crate) fn create(engine: &'a Engine, data: &DataSet, options: &Options) -> Result<Self> {
        let name = format!("{}-{}", options.prefix, data.schema.name);
        Self::with_settings(engine, name, data, json!({"number_of_shards": options.shards}))
    }

    pub(crate) fn with_settings(engine: &'a Engine, name: String, data: &DataSet, mut settings: Value) -> Result<Self> {
        settings["number_of_replicas"] = json!(settings["number_of_replicas"].as_u64().unwrap_or(0));
        if engine.product == Product::OpenSearch {
            // The default, unless a template overrides it. Ostraca has no other mode.
            settings["translog.durability"] = json!("request");
        }
        let body = json!({"settings": settings, "mappings": data.schema.mappings});
        engine.client().send("PUT", &format!("/{name}"), body.to_string().as_bytes())?;
        Ok(Self { engine, name, lasting: false })
    }

    /// The path of one of its endpoints.
    pub(crate) fn path(&self, endpoint: &str) -> String {
        format!("/{}/{endpoint}", self.name)
    }

    pub(crate) fn refresh(&self) -> Result<()> {
        self.engine.client().send("POST", &self.path("_refresh"), b"").map(drop)
    }

    /// Lets its merges finish, and leaves their result both on disk and in view of searches.
    pub(crate) fn settle(&self) -> Result<()> {
        // The first flush may start merges; the second lets go of the segments that they replaced.
        for _ in 0..2 {
            self.engine.client().send("POST", &self.path("_flush"), b"")?;
            self.refresh()?;
            self.engine.come_to_rest()?;
        }
        Ok(())
    }

    pub(crate) fn count(&self) -> Result<u64> {
        let reply: Value = self.engine.client().get(&self.path("_count"))?;
        reply["count"].as_u64().with_context(|| format!("no count in {reply}"))
    }

    pub(crate) fn disk_bytes(&self) -> Result<Option<f64>> {
        let path = format!("/_cat/indices/{}?format=json&bytes=b&h=store.size", self.name);
        let rows: Value = self.engine.client().get(&path)?;
        Ok(rows[0]["store.size"].as_str().and_then(|bytes| bytes.parse().ok()))
    }
}

impl Drop for Index<'_> {
    fn drop(&mut self) {
        if !self.lasting
            && let Err(error) = self.engine.client().send("DELETE", &format!("/{}", self.name), b"")
        {
            eprintln!("The index {} is left on {}: {error:#}", self.name, self.engine);
        }
    }
}
