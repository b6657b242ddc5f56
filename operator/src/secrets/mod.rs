//! Keeps the three Secrets of a cluster: its certificates, its admin, and all of its users as the nodes get them.
//!
//! Each is read, revised without I/O, and swapped if that changed it. They have no owner, so that a cluster which is
//! deleted and applied again lets the same clients in. No message here quotes a Secret.

pub(crate) mod certificates;
mod users;

use std::collections::BTreeMap;

use futures::future::try_join_all;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client, ResourceExt};
use kubernetes::{CLUSTER_LABEL, SearchCluster, Tls};

use self::certificates::AUTHORITY;
use crate::api::Credentials;
use crate::error::Error;

/// The keys of a Secret of the type `kubernetes.io/tls`.
pub(crate) const OWN_CERTIFICATE: [&str; 2] = ["tls.crt", "tls.key"];

type Data = BTreeMap<String, Vec<u8>>;

fn text<'a>(data: &'a Data, key: &str) -> Option<&'a str> {
    str::from_utf8(data.get(key)?).ok()
}

#[derive(Clone, Copy)]
pub(crate) enum Kept {
    Certificates,
    Admin,
    Users,
}

impl Kept {
    pub(crate) fn name(self, cluster: &SearchCluster) -> String {
        let suffix = match self {
            Self::Certificates => "certificates",
            Self::Admin => "admin",
            Self::Users => "users",
        };
        format!("{}-{suffix}", cluster.name_any())
    }
}

/// Returns what is wrong with the Secrets that people provide. The rest is done all the same.
pub(crate) async fn keep(client: &Client, cluster: &SearchCluster, now_ms: u64) -> Result<Vec<String>, Error> {
    let (secrets, spec, mut faults) = (Secrets::of(client, cluster), &cluster.spec, Vec::new());
    let mut note =
        |name: &str, fault: Option<String>| faults.extend(fault.map(|why| format!("the Secret {name}: {why}")));

    let renew = |data: &mut Data| Ok(certificates::renew(data, &names(cluster), now_ms)?);
    let mut served = secrets.revise(Kept::Certificates, renew).await?;
    if let Some(name) = &spec.http.secret_name {
        served = secrets.read(name).await?.unwrap_or_default();
        let lacks = OWN_CERTIFICATE.iter().find(|key| !served.contains_key(**key));
        note(name, lacks.map(|key| format!("spec.http.secretName names it, so it must exist and have the key {key}")));
    }

    let complete = |admin: &mut Data| {
        users::complete_admin(admin, served.get(AUTHORITY));
        Ok(())
    };
    let (admin_name, admin) = (Kept::Admin.name(cluster), secrets.revise(Kept::Admin, complete).await?);
    let listed = try_join_all(spec.users.iter().map(|name| secrets.read(name))).await?;
    let mut all = vec![(admin_name.as_str(), &admin)];
    for (name, data) in spec.users.iter().zip(&listed) {
        all.extend(data.as_ref().map(|data| (name.as_str(), data)));
        note(name, data.is_none().then(|| "spec.users names it, but it does not exist".to_owned()));
    }
    all.iter().for_each(|(name, data)| note(name, users::fault(data)));
    let gather = |data: &mut Data| {
        users::gather(data, &all);
        Ok(())
    };
    secrets.revise(Kept::Users, gather).await?;
    Ok(faults)
}

/// What the operator itself signs in with; `None` until the Secrets are made.
pub(crate) async fn credentials(client: &Client, cluster: &SearchCluster) -> Result<Option<Credentials>, Error> {
    let secrets = Secrets::of(client, cluster);
    let read = async |kept: Kept| secrets.read(&kept.name(cluster)).await.map(Option::unwrap_or_default);
    let (all, certificates) = futures::try_join!(read(Kept::Users), read(Kept::Certificates))?;
    Ok(users::operator_password(&all).zip(certificates.get(AUTHORITY)).map(|(password, authority)| {
        let authority = (cluster.spec.http.tls == Tls::Enabled).then_some(&authority[..]);
        Credentials::new(users::OPERATOR, password, authority)
    }))
}

/// Those of the Service, those of a forwarded port, and the spec's.
fn names(cluster: &SearchCluster) -> Vec<String> {
    let (name, namespace) = (cluster.name_any(), cluster.namespace().unwrap_or_default());
    let longer = ["", ".svc", ".svc.cluster.local"].map(|domain| format!("{name}.{namespace}{domain}"));
    let local = ["localhost", "127.0.0.1", "::1"].map(String::from);
    [&[name][..], &longer, &local, &cluster.spec.http.extra_names].concat()
}

struct Secrets<'a> {
    api: Api<Secret>,
    cluster: &'a SearchCluster,
}

impl<'a> Secrets<'a> {
    fn of(client: &Client, cluster: &'a SearchCluster) -> Self {
        Self { api: Api::namespaced(client.clone(), &cluster.namespace().unwrap_or_default()), cluster }
    }

    async fn read(&self, name: &str) -> Result<Option<Data>, Error> {
        Ok(self.api.get_opt(name).await?.map(|mut secret| take_data(&mut secret)))
    }

    /// Returns what the Secret holds afterwards.
    async fn revise(&self, kept: Kept, change: impl FnOnce(&mut Data) -> Result<(), Error>) -> Result<Data, Error> {
        let (name, owner) = (kept.name(self.cluster), self.cluster.name_any());
        let mut secret = self.api.get_opt(&name).await?.unwrap_or_else(|| {
            let labels = Some([(CLUSTER_LABEL.to_owned(), owner.clone())].into());
            Secret {
                metadata: ObjectMeta { name: Some(name.clone()), labels, ..ObjectMeta::default() },
                ..Secret::default()
            }
        });
        if secret.labels().get(CLUSTER_LABEL) != Some(&owner) {
            return Err(Error::ForeignSecret { name, owner });
        }
        let before = take_data(&mut secret);
        let mut data = before.clone();
        change(&mut data)?;
        if data != before {
            secret.data = Some(data.iter().map(|(key, value)| (key.clone(), ByteString(value.clone()))).collect());
            match secret.resource_version() {
                Some(_) => self.api.replace(&name, &PostParams::default(), &secret).await?,
                None => self.api.create(&PostParams::default(), &secret).await?,
            };
            tracing::info!("write Secret {name}");
        }
        Ok(data)
    }
}

fn take_data(secret: &mut Secret) -> Data {
    secret.data.take().into_iter().flatten().map(|(key, ByteString(value))| (key, value)).collect()
}
