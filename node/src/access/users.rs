//! The users and roles that some [`Files`] define.
//!
//! The files hold passwords as a Secret does, in the clear, so a slow hash would protect nothing. A check is one HMAC
//! whether the guess is right or wrong, which needs no cache and gives a flood of guesses no lever.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::account::{self, DEFINITIONS, PASSWORD, ROLES, SUPERUSER, USERNAME};
use model::{Caller, Role, Roles};
use ring::hmac;

use super::files::{Files, Folder};

pub(crate) struct Users {
    key: hmac::Key,
    by_name: BTreeMap<String, User>,
}

struct User {
    password: hmac::Tag,
    caller: Arc<Caller>,
}

impl Users {
    /// What is faulty grants nothing, and takes nothing else with it. Also returns the faults, which quote no password.
    pub(super) fn parse(files: &Files) -> (Self, Vec<String>) {
        let mut faults = Vec::new();
        let roles = roles(files, &mut faults);
        let (key, mut users) = (hmac::Key::new(hmac::HMAC_SHA256, &model::random::next().to_le_bytes()), Vec::new());
        for (directory, folder) in files.iter().filter(|(_, folder)| folder.keys().any(|name| *name != DEFINITIONS)) {
            let (name, password, listed) = match account(directory, folder) {
                Ok(account) => account,
                Err(fault) => {
                    faults.push(format!("the user in [{directory}]: {fault}"));
                    continue;
                }
            };
            let listed = listed.split(|c: char| c == ',' || c.is_whitespace()).filter(|role| !role.is_empty());
            let (known, unknown): (Vec<_>, Vec<_>) = listed.partition(|role| roles.contains_key(*role));
            faults.extend(
                unknown.iter().map(|role| format!("user [{name}] has the role [{role}], which is not defined")),
            );
            let held: Roles = known.into_iter().map(|role| (role.to_owned(), roles[role].clone())).collect();
            let caller = Arc::new(Caller { user: name.to_owned(), roles: held.into(), key: None });
            users.push((name.to_owned(), User { password: hmac::sign(&key, password.as_bytes()), caller }));
        }
        (Self { key, by_name: unique("user", users, &mut faults) }, faults)
    }

    pub(super) fn count(&self) -> usize {
        self.by_name.len()
    }

    /// It takes as long for a name that nobody has.
    pub(super) fn authenticate(&self, name: &str, password: &str) -> Option<Arc<Caller>> {
        let user = self.by_name.get(name);
        let expected = user.map_or(&[0; 32][..], |user| user.password.as_ref());
        hmac::verify(&self.key, password.as_bytes(), expected).ok().and(user).map(|user| user.caller.clone())
    }

    pub(super) fn named(&self, name: &str) -> Option<&Caller> {
        self.by_name.get(name).map(|user| &*user.caller)
    }
}

fn roles(files: &Files, faults: &mut Vec<String>) -> Roles {
    let mut roles = Vec::new();
    for (directory, text) in files.iter().filter_map(|(directory, folder)| Some((directory, folder.get(DEFINITIONS)?)))
    {
        let parse = |text: String| serde_saphyr::from_str::<Option<Roles>>(&text).map_err(|error| error.to_string());
        match text.clone().and_then(parse) {
            Ok(defined) => roles.extend(defined.unwrap_or_default()),
            Err(fault) => faults.push(format!("[{directory}/{DEFINITIONS}]: {fault}")),
        }
    }
    let mut roles = unique("role", roles, faults);
    if roles.insert(SUPERUSER.to_owned(), Role::superuser()).is_some() {
        faults.push(format!("the role [{SUPERUSER}] is built in, and cannot be defined"));
    }
    roles
}

/// A user's name, password and list of roles.
fn account<'a>(directory: &'a str, folder: &'a Folder) -> Result<(&'a str, &'a str, &'a str), String> {
    let text = |name| folder.get(name).map(|text| text.as_deref().map_err(String::clone)).transpose();
    let name = text(USERNAME)?.map_or(directory, str::trim);
    if name.is_empty() || name.contains(|c: char| c == ':' || c.is_control()) {
        return Err("a name must not be empty, or have a colon or a control character".into());
    }
    let password = account::password(text(PASSWORD)?.ok_or("there is no file [password]")?)?;
    Ok((name, password, text(ROLES)?.unwrap_or_default()))
}

/// Of two with one name, neither counts: the order of directories must not decide who somebody is.
fn unique<T>(noun: &str, entries: Vec<(String, T)>, faults: &mut Vec<String>) -> BTreeMap<String, T> {
    let mut by_name = BTreeMap::<_, Option<T>>::new();
    for (name, entry) in entries {
        by_name.entry(name).and_modify(|earlier| *earlier = None).or_insert(Some(entry));
    }
    let repeated = by_name.iter().filter(|(_, entry)| entry.is_none());
    faults.extend(repeated.map(|(name, _)| format!("the {noun} [{name}] is defined more than once")));
    by_name.into_iter().filter_map(|(name, entry)| Some((name, entry?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "a long: secret ";

    fn parse(entries: &[(&str, &'static str, &str)]) -> (Users, String) {
        let mut files = Files::new();
        for &(directory, name, text) in entries {
            files.entry(directory.into()).or_default().insert(name, Ok(text.into()));
        }
        let (users, faults) = Users::parse(&files);
        (users, faults.join("\n"))
    }

    #[test]
    fn a_fault_costs_only_what_it_concerns() {
        let (users, faults) = parse(&[
            (".", DEFINITIONS, "watch: {cluster: [monitor]}\ntwice: {}\nsuperuser: {}"),
            ("blank", DEFINITIONS, "# None yet.\n"),
            ("more", DEFINITIONS, "twice: {cluster: [all]}"),
            ("typo", DEFINITIONS, "lost: {cluster: [monitr]}"),
            ("ada", PASSWORD, SECRET),
            ("ada", ROLES, "watch, twice\nlost"),
            ("brief", PASSWORD, "too brief"),
            ("half", ROLES, "watch"),
            ("bo", PASSWORD, SECRET),
            ("second", USERNAME, "bo\n"),
            ("second", PASSWORD, SECRET),
        ]);
        assert_eq!(users.count(), 1);
        assert!(users.authenticate("ada", SECRET).unwrap().roles.keys().eq(["watch"]));
        for named in ["role [twice]", "[superuser]", "monitr", "role [lost]", "[brief]", "[half]", "user [bo]"] {
            assert!(faults.contains(named), "{named} is not in {faults}");
        }
        assert!(!faults.contains("blank") && !faults.contains("too brief"), "{faults}");
    }

    #[test]
    fn only_the_end_of_its_line_is_no_part_of_a_password() {
        let (users, _) = parse(&[("ada", PASSWORD, &format!("{SECRET}\r\n"))]);
        assert!(users.authenticate("ada", SECRET).is_some());
        for (name, password) in [("ada", SECRET.trim()), ("ada", ""), ("Ada", SECRET), ("", "")] {
            assert!(users.authenticate(name, password).is_none(), "{name}:{password}");
        }
    }
}
