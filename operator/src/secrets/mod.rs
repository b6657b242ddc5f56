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

/// What is wrong with a cluster's Secrets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Faults {
    /// With those that pods mount. A pod that is made now might not start.
    pub(crate) mounted: Vec<String>,
    pub(crate) others: Vec<String>,
}

/// A fault of one Secret holds up no other, least of all the removal of a user.
pub(crate) async fn keep(client: &Client, cluster: &SearchCluster, now_ms: u64) -> Faults {
    let (secrets, mut faults) = (Secrets::of(client, cluster), Faults::default());
    let authorities = keep_certificates(&secrets, now_ms).await.map_err(|error| faults.mounted.push(error.to_string()));
    if let Err(error) = keep_users(&secrets, authorities.ok(), &mut faults.others).await {
        faults.mounted.push(error.to_string());
    }
    faults
}

/// Returns the authorities that clients need. The cluster's own stays among them, for pods that have yet to restart.
async fn keep_certificates(secrets: &Secrets<'_>, now_ms: u64) -> Result<Vec<u8>, Error> {
    let renew = |data: &mut Data| Ok(certificates::renew(data, &names(secrets.cluster), now_ms)?);
    let generated = secrets.revise(Kept::Certificates, renew).await?.remove(AUTHORITY).unwrap_or_default();
    let Some(name) = &secrets.cluster.spec.http.secret_name else { return Ok(generated) };
    let own = secrets.read(name).await?.unwrap_or_default();
    if let Some(key) = OWN_CERTIFICATE.iter().find(|key| !own.contains_key(**key)) {
        return Err(Error::Secret(format!("the Secret {name} of spec.http.secretName must exist, with the key {key}")));
    }
    Ok(own.get(AUTHORITY).map(|pem| [pem.trim_ascii(), b"\n", &generated].concat()).unwrap_or(generated))
}

async fn keep_users(
    secrets: &Secrets<'_>,
    authorities: Option<Vec<u8>>,
    faults: &mut Vec<String>,
) -> Result<(), Error> {
    let (admin_name, names) = (Kept::Admin.name(secrets.cluster), &secrets.cluster.spec.users);
    let complete = |admin: &mut Data| {
        users::complete_admin(admin, authorities);
        Ok(())
    };
    let admin = match secrets.revise(Kept::Admin, complete).await {
        Ok(admin) => Some(admin),
        Err(error) => {
            faults.push(error.to_string());
            if matches!(error, Error::Secret(_)) { None } else { secrets.read(&admin_name).await? }
        }
    };
    let (listed, mut others) = (try_join_all(names.iter().map(|name| secrets.read(name))).await?, Vec::new());
    for (name, data) in names.iter().zip(&listed) {
        match data {
            Some(data) => others.push((name.as_str(), data)),
            None => faults.push(format!("the Secret {name} of spec.users does not exist")),
        }
    }
    let gather = |all: &mut Data| {
        faults.extend(users::gather(all, admin.as_ref().map(|admin| (admin_name.as_str(), admin)), &others));
        Ok(())
    };
    secrets.revise(Kept::Users, gather).await.map(drop)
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
            let fix = match kept {
                Kept::Admin => format!("hand it over with the label {CLUSTER_LABEL}={owner}"),
                Kept::Certificates | Kept::Users => "give this cluster another name".to_owned(),
            };
            return Err(Error::Secret(format!("the Secret {name} belongs to something else: delete it, or {fix}")));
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
