//! The files that describe a user, which are also the keys of that user's Secret.

pub const USERNAME: &str = "username";
pub const PASSWORD: &str = "password";
pub const ROLES: &str = "roles";
pub const DEFINITIONS: &str = "roles.yml";
pub const FILES: [&str; 4] = [USERNAME, PASSWORD, ROLES, DEFINITIONS];

/// The role that may do everything.
pub const SUPERUSER: &str = "superuser";

/// Guesses are cheap for whoever makes them, so length must protect a password.
const MIN_PASSWORD_CHARS: usize = 12;

/// The password that a file holds. The error does not quote it.
pub fn password(file: &str) -> Result<&str, String> {
    let password = file.trim_end_matches(['\r', '\n']);
    if password.chars().count() < MIN_PASSWORD_CHARS || password.contains(char::is_control) {
        return Err(format!("a password must be one line of at least {MIN_PASSWORD_CHARS} characters"));
    }
    Ok(password)
}
