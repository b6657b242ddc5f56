//! What the schemas of several fields check.

/// The pattern of the name of a Secret, a claim or a storage class.
pub(crate) const OBJECT_NAME: &str = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$";

/// The CEL rule that one quantity is at least another. One that is malformed is left to its own rule.
pub(crate) fn never_less(high: &str, low: &str) -> String {
    let (high, low) = (format!("string({high})"), format!("string({low})"));
    format!("!isQuantity({high}) || !isQuantity({low}) || !quantity({high}).isLessThan(quantity({low}))")
}
