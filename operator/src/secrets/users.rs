//! The admin's Secret, and the one Secret in which nodes get all users, so that adding one restarts no pod.

use std::collections::BTreeSet;

use model::account::{self, DEFINITIONS, FILES, PASSWORD, ROLES, SUPERUSER, USERNAME};

use super::certificates::AUTHORITY;
use super::{Data, text};

/// No Secret can have this name.
pub(super) const OPERATOR: &str = "_operator";

/// Fills in what a person has not set. `authorities` is what clients need to trust the cluster, if that is known.
pub(super) fn complete_admin(admin: &mut Data, authorities: Option<Vec<u8>>) {
    admin.entry(USERNAME.into()).or_insert_with(|| "admin".into());
    admin.entry(PASSWORD.into()).or_insert_with(new_password);
    admin.extend(authorities.map(|pem| (AUTHORITY.into(), pem)));
}

/// Replaces the users in `all` by the operator and those of these Secrets. Returns what is wrong with any of them.
pub(super) fn gather(all: &mut Data, admin: Option<(&str, &Data)>, others: &[(&str, &Data)]) -> Vec<String> {
    let password = all.remove(&key(OPERATOR, PASSWORD)).unwrap_or_else(new_password);
    *all = Data::from([(key(OPERATOR, PASSWORD), password)]);
    let (mut taken, mut faults) = (BTreeSet::from([OPERATOR]), Vec::new());
    for &(name, data) in admin.iter().chain(others) {
        // Nodes would let in neither of two users with one name.
        let user = text(data, USERNAME).map_or(name, str::trim);
        if data.contains_key(PASSWORD) && !taken.insert(user) {
            faults.push(format!("the Secret {name} is left out, since another has the same username"));
            continue;
        }
        faults.extend(fault(data).map(|why| format!("the Secret {name} holds no user: {why}")));
        all.extend(FILES.iter().filter_map(|file| Some((key(name, file), data.get(*file)?.clone()))));
    }
    let superusers = admin.map(|(name, _)| name).into_iter().chain([OPERATOR]);
    all.extend(superusers.map(|name| (key(name, ROLES), SUPERUSER.into())));
    faults
}

pub(super) fn operator_password(all: &Data) -> Option<&str> {
    text(all, &key(OPERATOR, PASSWORD))
}

/// Why the nodes will make no use of a Secret.
fn fault(secret: &Data) -> Option<String> {
    match text(secret, PASSWORD) {
        Some(file) => account::password(file).err(),
        None if secret.contains_key(DEFINITIONS) && !secret.contains_key(ROLES) => None,
        None => Some(format!("it needs the key {PASSWORD}, or else only {DEFINITIONS}")),
    }
}

fn key(secret: &str, file: &str) -> String {
    format!("{secret}.{file}")
}

fn new_password() -> Vec<u8> {
    format!("{:032x}", model::random::next()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn data(entries: &[(&str, &str)]) -> Data {
        entries.iter().map(|&(key, value)| (key.into(), value.into())).collect()
    }

    #[test]
    fn a_password_that_a_person_has_set_stays_and_none_is_made_twice() {
        let (mut made, mut chosen) = (Data::new(), data(&[(PASSWORD, "correct horse"), (AUTHORITY, "old")]));
        complete_admin(&mut made, Some("pem".into()));
        complete_admin(&mut chosen, None);
        assert_eq!(chosen, data(&[(USERNAME, "admin"), (PASSWORD, "correct horse"), (AUTHORITY, "old")]));
        assert_eq!(fault(&made), None);

        let before = made.clone();
        complete_admin(&mut made, Some("pem".into()));
        assert_eq!(made, before);
    }

    #[test]
    fn only_the_files_of_users_who_are_still_listed_reach_the_nodes() {
        let (admin, ada) = (data(&[(PASSWORD, "a"), (AUTHORITY, "pem")]), data(&[(PASSWORD, "b"), ("token", "c")]));
        let mut all = data(&[("_operator.password", "kept"), ("gone.password", "d")]);
        let twins = ["logs-admin\n", OPERATOR].map(|name| data(&[(USERNAME, name), (PASSWORD, "e")]));
        let faults =
            gather(&mut all, Some(("logs-admin", &admin)), &[("ada", &ada), ("x", &twins[0]), ("y", &twins[1])]);
        assert_eq!(faults.iter().filter(|fault| fault.contains("same username")).count(), 2);
        let expected = [
            ("_operator.password", "kept"),
            ("_operator.roles", SUPERUSER),
            ("logs-admin.password", "a"),
            ("logs-admin.roles", SUPERUSER),
            ("ada.password", "b"),
        ];
        assert_eq!(all, data(&expected));
    }

    #[test]
    fn a_secret_holds_a_user_or_roles() {
        assert_eq!(fault(&data(&[(DEFINITIONS, "")])), None);
        assert!(fault(&data(&[("pasword", "correct horse")])).unwrap().contains("needs the key password"));
        assert!(fault(&data(&[(PASSWORD, "brief")])).is_some_and(|why| why.contains("12") && !why.contains("brief")));
    }
}
