//! A cluster's own authority, and the two certificates that it issues: one for clients, and one between nodes.
//!
//! The authority keeps its key when it is renewed. So every certificate is good under every edition of the authority's
//! own, and it does not matter which pod or client gets a renewal first.

use std::time::{Duration, SystemTime};

use model::PEER_NAME;
use rcgen::ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
use rcgen::KeyUsagePurpose::{DigitalSignature, KeyCertSign};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use serde::{Deserialize, Serialize};

use super::{Data, text};

pub(crate) const AUTHORITY: &str = "ca.crt";
const AUTHORITY_KEY: &str = "ca.key";
const TRANSPORT: [&str; 2] = ["transport.crt", "transport.key"];
const HTTP: [&str; 2] = ["http.crt", "http.key"];
const ISSUED: &str = "issued.json";

/// What nodes get. The authority's key is not among it.
pub(crate) const MOUNTED: [&str; 5] = [AUTHORITY, TRANSPORT[0], TRANSPORT[1], HTTP[0], HTTP[1]];

const DAY_MS: u64 = 86_400_000;
/// Each is renewed when half of its life has passed.
const LIFE_MS: u64 = 365 * DAY_MS;
const AUTHORITY_LIFE_MS: u64 = 10 * LIFE_MS;

/// When the certificates were made, and for what.
#[derive(Default, Serialize, Deserialize)]
struct Issued {
    authority_ms: u64,
    certificates_ms: u64,
    names: Vec<String>,
    /// Of the other keys. If anybody changes one of those, all certificates are made anew.
    digest: String,
}

fn digest(data: &Data) -> String {
    let parts = MOUNTED.iter().chain([&AUTHORITY_KEY]).filter_map(|key| data.get(*key)).flatten();
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&Vec::from_iter(parts.copied())))
}

/// Makes whatever is missing or due. `names` are those at which clients reach the cluster.
pub(super) fn renew(data: &mut Data, names: &[String], now_ms: u64) -> Result<(), rcgen::Error> {
    let issued = text(data, ISSUED).and_then(|json| serde_json::from_str::<Issued>(json).ok());
    let mut issued = issued.filter(|issued| issued.digest == digest(data)).unwrap_or_default();
    // A certificate that was made under a clock that ran ahead is not valid yet.
    let is_due = |made_ms: u64, life_ms: u64| now_ms >= made_ms + life_ms / 2 || made_ms > now_ms + DAY_MS / 2;
    let key = text(data, AUTHORITY_KEY).and_then(|pem| KeyPair::from_pem(pem).ok());
    let key = key.map_or_else(KeyPair::generate, Ok)?;

    let mut authority = template(&authority_name(&key), &[], now_ms, AUTHORITY_LIFE_MS)?;
    (authority.is_ca, authority.key_usages) = (IsCa::Ca(BasicConstraints::Constrained(0)), vec![KeyCertSign]);
    if is_due(issued.authority_ms, AUTHORITY_LIFE_MS) {
        data.insert(AUTHORITY.into(), authority.self_signed(&key)?.pem().into());
        data.insert(AUTHORITY_KEY.into(), key.serialize_pem().into());
        issued.authority_ms = now_ms;
    }

    if is_due(issued.certificates_ms, LIFE_MS) || issued.names != names {
        let issuer = Issuer::new(authority, key);
        // The one for clients cannot pass for a node.
        let peer = [PEER_NAME.to_owned()];
        for (files, names, uses) in
            [(TRANSPORT, &peer[..], vec![ServerAuth, ClientAuth]), (HTTP, names, vec![ServerAuth])]
        {
            let (mut params, key) = (template(&names[0], names, now_ms, LIFE_MS)?, KeyPair::generate()?);
            (params.is_ca, params.key_usages) = (IsCa::ExplicitNoCa, vec![DigitalSignature]);
            (params.extended_key_usages, params.use_authority_key_identifier_extension) = (uses, true);
            data.insert(files[0].into(), params.signed_by(&key, &issuer)?.pem().into());
            data.insert(files[1].into(), key.serialize_pem().into());
        }
        (issued.certificates_ms, issued.names) = (now_ms, names.to_vec());
    }
    issued.digest = digest(data);
    data.insert(ISSUED.into(), serde_json::to_vec(&issued).expect("it has only strings for keys"));
    Ok(())
}

/// It follows from the key, so that a client can trust several clusters at once.
fn authority_name(key: &KeyPair) -> String {
    format!("Ostraca CA {:016x}", xxhash_rust::xxh3::xxh3_64(key.public_key_raw()))
}

/// It is valid from a day before, for hosts whose clocks are behind.
fn template(subject: &str, names: &[String], now_ms: u64, life_ms: u64) -> Result<CertificateParams, rcgen::Error> {
    let at = |ms| (SystemTime::UNIX_EPOCH + Duration::from_millis(ms)).into();
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, subject);
    params.serial_number = Some(model::random::next().to_be_bytes().to_vec().into());
    (params.not_before, params.not_after) = (at(now_ms - DAY_MS), at(now_ms + life_ms));
    Ok(params)
}

#[cfg(test)]
mod tests {
    use rustls::client::WebPkiServerVerifier;
    use rustls::client::danger::ServerCertVerifier;
    use rustls::pki_types::pem::PemObject;
    use rustls::pki_types::{CertificateDer, UnixTime};
    use rustls::server::WebPkiClientVerifier;

    use super::*;
    use crate::api::{provider, roots};

    const START_MS: u64 = 20_000 * DAY_MS;

    fn renewed(data: &Data, names: &[&str], now_ms: u64) -> Data {
        let mut data = data.clone();
        renew(&mut data, &Vec::from_iter(names.iter().map(|name| name.to_string())), now_ms).unwrap();
        data
    }

    /// Whether someone who has the authority of `trusting` takes a certificate of `showing`, from a server of that
    /// name or else from a client.
    fn takes(trusting: &Data, showing: &Data, file: &str, server: Option<&str>, now_ms: u64) -> bool {
        let (roots, shown) =
            (roots(&trusting[AUTHORITY]).into(), CertificateDer::from_pem_slice(&showing[file]).unwrap());
        let now = UnixTime::since_unix_epoch(Duration::from_millis(now_ms));
        match server {
            Some(name) => {
                let verifier = WebPkiServerVerifier::builder_with_provider(roots, provider()).build().unwrap();
                verifier.verify_server_cert(&shown, &[], &name.try_into().unwrap(), &[], now).is_ok()
            }
            None => {
                let verifier = WebPkiClientVerifier::builder_with_provider(roots, provider()).build().unwrap();
                verifier.verify_client_cert(&shown, &[], now).is_ok()
            }
        }
    }

    #[test]
    fn over_twelve_years_the_old_and_the_new_always_take_each_other() {
        let mut old = renewed(&Data::new(), &["logs"], START_MS);
        let (mut renewals, mut authorities) = (0, 0);
        for now_ms in (0..12 * 365).step_by(10).map(|days| START_MS + days * DAY_MS) {
            let new = renewed(&old, &["logs"], now_ms);
            for (a, b) in [(&old, &new), (&new, &old)].into_iter().filter(|_| new != old) {
                // A host's clock may be behind, and the operator may then be away for months.
                for at_ms in [now_ms - DAY_MS / 2, now_ms + 150 * DAY_MS] {
                    assert!(takes(a, b, HTTP[0], Some("logs"), at_ms));
                    assert!([Some(PEER_NAME), None].iter().all(|&server| takes(a, b, TRANSPORT[0], server, at_ms)));
                }
            }
            renewals += u32::from(new[HTTP[1]] != old[HTTP[1]]);
            authorities += u32::from(new[AUTHORITY] != old[AUTHORITY]);
            old = new;
        }
        assert_eq!((renewals, authorities), (23, 2));
        assert!(!takes(&old, &old, HTTP[0], Some("logs"), START_MS + 14 * LIFE_MS));
    }

    #[test]
    fn a_certificate_opens_only_what_it_is_for() {
        let [ours, theirs] = [(); 2].map(|()| renewed(&Data::new(), &["logs", "10.0.0.1", "*.shop.test"], START_MS));
        let names = ["logs", "10.0.0.1", "a.shop.test", "other", PEER_NAME];
        assert_eq!(
            names.map(|name| takes(&ours, &ours, HTTP[0], Some(name), START_MS)),
            [true, true, true, false, false]
        );
        assert!(!takes(&ours, &ours, HTTP[0], None, START_MS));
        assert!([Some(PEER_NAME), None].iter().all(|&server| !takes(&ours, &theirs, TRANSPORT[0], server, START_MS)));
    }

    #[test]
    fn a_new_name_a_spoilt_key_or_a_clock_that_ran_ahead_is_made_good_at_once() {
        let first = renewed(&Data::new(), &["logs"], START_MS);
        assert!(takes(&first, &renewed(&first, &["logs", "new"], START_MS), HTTP[0], Some("new"), START_MS));
        assert!(takes(
            &first,
            &renewed(&first, &["logs"], START_MS - LIFE_MS),
            HTTP[0],
            Some("logs"),
            START_MS - LIFE_MS
        ));
        for lost in first.keys() {
            let mut damaged = first.clone();
            damaged.insert(lost.clone(), "spoilt".into());
            let mended = renewed(&damaged, &["logs"], START_MS);
            assert!(mended[lost] != b"spoilt" && takes(&mended, &mended, TRANSPORT[0], None, START_MS), "{lost}");
            assert_eq!(takes(&first, &mended, TRANSPORT[0], None, START_MS), lost != AUTHORITY_KEY, "{lost}");
        }
    }
}
