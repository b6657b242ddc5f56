//! IP addresses as terms of 16 bytes, with IPv4 mapped into IPv6, so that a network is a range of terms.

use std::net::{IpAddr, Ipv6Addr};

use crate::error::{Error, preview};

#[inline]
pub fn parse(text: &str) -> Result<[u8; 16], Error> {
    // A zone, as in `fe80::1%eth0`, is no part of the address.
    let parsed = text.parse().or_else(|error| text.split_once('%').ok_or(error)?.0.parse().map(IpAddr::V6));
    match parsed {
        Ok(IpAddr::V4(address)) => Ok(address.to_ipv6_mapped().octets()),
        Ok(IpAddr::V6(address)) => Ok(address.octets()),
        Err(_) => Err(Error::Value(format!("'{}' is not an IP string literal", preview(text)))),
    }
}

/// The first and last address of a network in CIDR notation. A plain address is a network of one.
pub fn network(text: &str) -> Result<([u8; 16], [u8; 16]), Error> {
    let Some((address, prefix)) = text.split_once('/') else { return parse(text).map(|address| (address, address)) };
    let bits: u32 = if address.contains(':') { 128 } else { 32 };
    let address = u128::from_be_bytes(parse(address)?);
    let host_bits = prefix.parse().ok().and_then(|prefix| bits.checked_sub(prefix));
    let host_bits = host_bits
        .ok_or_else(|| Error::Value(format!("the prefix length in [{}] must be 0 to {bits}", preview(text))))?;
    let hosts = u128::MAX.unbounded_shr(128 - host_bits);
    Ok(((address & !hosts).to_be_bytes(), (address | hosts).to_be_bytes()))
}

/// The usual text of the address that `term` holds.
pub fn print(term: &[u8]) -> String {
    <[u8; 16]>::try_from(term).map(|octets| Ipv6Addr::from(octets).to_canonical().to_string()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_normalized() {
        for (text, normal) in
            [("2001:0DB8:0:0:0:0:0:7", "2001:db8::7"), ("::ffff:192.0.2.1", "192.0.2.1"), ("fe80::1%eth0", "fe80::1")]
        {
            assert_eq!(print(&parse(text).unwrap()), normal);
        }
        assert!(parse("192.0.2.256").is_err());
    }

    #[test]
    fn a_network_runs_from_its_first_address_to_its_last() {
        let ends = |text| network(text).map(|(first, last)| format!("{} {}", print(&first), print(&last)));
        assert_eq!(ends("192.0.2.77/26").unwrap(), "192.0.2.64 192.0.2.127");
        assert_eq!(ends("192.0.2.77/32").unwrap(), "192.0.2.77 192.0.2.77");
        assert_eq!(ends("192.0.2.77/0").unwrap(), "0.0.0.0 255.255.255.255");
        assert_eq!(ends("::/0").unwrap(), ":: ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff");
        assert!(ends("192.0.2.0/33").is_err());
    }
}
