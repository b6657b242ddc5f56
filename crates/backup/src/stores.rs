//! Opens the directory or the bucket of a repository, as far as this node's flags allow.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{Certificate, ClientOptions, ObjectStore, RetryConfig};
use parking_lot::Mutex;

use crate::keys::Keys;
use crate::settings::{Bucket, Place};
use crate::{Repository, Result, Settings, fault};

/// For one request, which carries one part at most.
const TIMEOUT: Duration = Duration::from_secs(120);
const RETRIES: usize = 6;

type Store = Arc<dyn ObjectStore>;
/// With what it was made from.
type Client = (Bucket, Keys, Store);

/// The default allows no repository. Clones share their connections.
#[derive(Clone, Default)]
pub struct Stores {
    roots: Vec<PathBuf>,
    keys_dir: Option<PathBuf>,
    /// By repository.
    clients: Arc<Mutex<HashMap<String, Client>>>,
}

impl Stores {
    /// Directories must lie under one of `roots`. `keys_dir` has a directory of keys for each S3 client.
    pub fn new(roots: Vec<PathBuf>, keys_dir: Option<PathBuf>) -> Self {
        Self { roots, keys_dir, clients: Arc::default() }
    }

    /// A directory that is missing is an error, since it may be a share that is not mounted.
    pub async fn open(&self, settings: &Settings) -> Result<Repository> {
        self.reach(settings, false).await
    }

    /// The same for a repository that is being registered, whose directory is made if it may be written.
    pub async fn establish(&self, settings: &Settings) -> Result<Repository> {
        self.reach(settings, !settings.readonly).await
    }

    async fn reach(&self, settings: &Settings, may_make: bool) -> Result<Repository> {
        let (stores, Settings { name, place, .. }) = (self.clone(), settings.clone());
        let opened = tokio::task::spawn_blocking(move || match place {
            Place::Directory(location) => Ok((stores.directory(Path::new(&location), may_make)?, Keys::default())),
            Place::Bucket(bucket) => stores.bucket(name, bucket),
        });
        let opened = opened.await.map_err(|error| error.to_string()).flatten();
        let (store, keys) = opened.map_err(|why| fault(&settings.name, why))?;
        Ok(Repository::new(settings.clone(), store, keys))
    }

    fn directory(&self, location: &Path, may_make: bool) -> Result<Store, String> {
        let path = self.confine(location)?;
        let unusable = |why: &dyn std::fmt::Display| format!("cannot use location [{}]: {why}", location.display());
        if may_make {
            fs::create_dir_all(&path).map_err(|error| unusable(&error))?;
        }
        let store = LocalFileSystem::new_with_prefix(&path).map_err(|error| unusable(&error))?;
        Ok(Arc::new(store.with_fsync(true).with_automatic_cleanup(true)))
    }

    /// The path of a location, if it lies under a root once links are followed. A relative one starts at the first.
    fn confine(&self, location: &Path) -> Result<PathBuf, String> {
        let outside =
            || format!("location [{}] is not under a directory that --snapshot-dir names", location.display());
        let path =
            std::path::absolute(self.roots.first().ok_or_else(outside)?.join(location)).map_err(|_| outside())?;
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).ok_or_else(outside)?;
        let rest = path.strip_prefix(existing).expect("it is an ancestor");
        let real = existing.canonicalize().map_err(|_| outside())?;
        let is_inside =
            self.roots.iter().filter_map(|root| root.canonicalize().ok()).any(|root| real.starts_with(root));
        let only_descends = rest.components().all(|step| matches!(step, Component::Normal(_)));
        if is_inside && only_descends { Ok(real.join(rest)) } else { Err(outside()) }
    }

    /// The keys are read each time, so new ones count at once.
    fn bucket(&self, repository: String, bucket: Bucket) -> Result<(Store, Keys), String> {
        let keys_dir = self.keys_dir.as_ref().ok_or("the node has no keys for S3: start it with --s3-keys-dir")?;
        let keys = Keys::read(&keys_dir.join(&bucket.client))?;
        let mut clients = self.clients.lock();
        if let Some((.., store)) = clients.get(&repository).filter(|known| known.0 == bucket && known.1 == keys) {
            return Ok((Arc::clone(store), keys));
        }
        let store = connect(&bucket, &keys).map_err(|error| keys.redact(&error.to_string()))?;
        clients.insert(repository, (bucket, keys.clone(), Arc::clone(&store)));
        Ok((store, keys))
    }
}

/// With its keys given, the client asks neither the environment nor a metadata service for any.
fn connect(bucket: &Bucket, keys: &Keys) -> object_store::Result<Store> {
    #[expect(deprecated, reason = "the Kubernetes client links ring, and one library for TLS is enough")]
    drop(rustls::crypto::ring::default_provider().install_default());
    let is_plain = bucket.endpoint.as_ref().is_some_and(|endpoint| endpoint.starts_with("http:"));
    let mut options = ClientOptions::new().with_allow_http(is_plain).with_timeout(TIMEOUT);
    // Beside the machine's own, of which a small image has none.
    for root in webpki_root_certs::TLS_SERVER_ROOT_CERTS {
        options = options.with_root_certificate(Certificate::from_der(root)?);
    }
    let mut builder = AmazonS3Builder::new()
        .with_client_options(options)
        .with_retry(RetryConfig { max_retries: RETRIES, ..RetryConfig::default() })
        .with_bucket_name(&bucket.name)
        .with_region(&bucket.region)
        .with_virtual_hosted_style_request(!bucket.is_path_style)
        .with_access_key_id(&keys.access)
        .with_secret_access_key(&keys.secret);
    builder = keys.token.iter().fold(builder, AmazonS3Builder::with_token);
    builder = bucket.endpoint.iter().fold(builder, AmazonS3Builder::with_endpoint);
    Ok(Arc::new(PrefixStore::new(builder.build()?, object_store::path::Path::parse(&bucket.base_path)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_location_leaves_the_allowed_directories() {
        let temp = tempfile::tempdir().unwrap();
        let [first, second, other] =
            ["first", "second", "first-not"].map(|name| temp.path().canonicalize().unwrap().join(name));
        [&first, &second, &other].into_iter().for_each(|dir| fs::create_dir(dir).unwrap());
        std::os::unix::fs::symlink(&other, first.join("link")).unwrap();
        std::os::unix::fs::symlink(other.join("absent"), first.join("dangling")).unwrap();
        let stores = Stores::new(vec![first.clone(), second.clone()], None);

        assert_eq!(stores.confine(Path::new("a/b c")), Ok(first.join("a/b c")));
        assert_eq!(stores.confine(&second.join("a")), Ok(second.join("a")));
        for bad in
            ["..", "../first-not", "a/../../first-not", "link", "link/a", "dangling", "/", other.to_str().unwrap()]
        {
            assert!(stores.confine(Path::new(bad)).is_err(), "{bad}");
        }
        assert!(Stores::default().confine(&first).is_err());
    }
}
