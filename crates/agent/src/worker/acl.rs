//! The access control lists with which a file is lent to other users, as Linux stores them.

use std::collections::BTreeSet;

pub const ATTRIBUTE: &str = "system.posix_acl_access";
const VERSION: [u8; 4] = 2u32.to_le_bytes();
const OWNER: u16 = 0x01;
const NAMED_USER: u16 = 0x02;
const GROUP: u16 = 0x04;
const MASK: u16 = 0x10;
const OTHER: u16 = 0x20;
const NO_ID: u32 = u32::MAX;

#[derive(Debug, PartialEq)]
pub struct Acl {
    /// The permissions that the file has when it is not lent.
    pub mode: u32,
    pub borrowers: BTreeSet<u32>,
}

impl Acl {
    /// Nothing if the list is not a loan's. That one names the owner too, which no other has a reason to do.
    pub fn decode(bytes: &[u8], owner: u32) -> Option<Self> {
        let (mut mode, mut mask, mut borrowers) = (0, 0o7, BTreeSet::new());
        for &[tag, _, rights, _, a, b, c, d] in bytes.strip_prefix(&VERSION)?.as_chunks().0 {
            let rights = u32::from(rights);
            match tag.into() {
                OWNER => mode |= rights << 6,
                GROUP => mode |= rights << 3,
                OTHER => mode |= rights,
                MASK => mask = rights,
                NAMED_USER => drop(borrowers.insert(u32::from_le_bytes([a, b, c, d]))),
                _ => return None,
            }
        }
        // A `chmod` of the lent file has changed the mask, and not the group's rights.
        borrowers.remove(&owner).then_some(Self { mode: mode & (0o707 | mask << 3), borrowers })
    }

    /// Without borrowers, setting this removes the list and restores the mode.
    pub fn encode(&self, owner: u32, rights: u32) -> Vec<u8> {
        let (is_lent, group) = (!self.borrowers.is_empty(), self.mode >> 3 & 0o7);
        let named: BTreeSet<_> = self.borrowers.iter().copied().chain(is_lent.then_some(owner)).collect();
        let entries = [(OWNER, self.mode >> 6 & 0o7, NO_ID)]
            .into_iter()
            .chain(named.into_iter().map(|user| (NAMED_USER, rights, user)))
            .chain([(GROUP, group, NO_ID)])
            .chain(is_lent.then_some((MASK, rights | group, NO_ID)))
            .chain([(OTHER, self.mode & 0o7, NO_ID)]);
        let mut bytes = VERSION.to_vec();
        for (tag, rights, id) in entries {
            bytes.extend([tag, rights as u16].map(u16::to_le_bytes).concat());
            bytes.extend(id.to_le_bytes());
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loan_is_read_back_and_another_list_is_not_taken_for_one() {
        let loan = Acl { mode: 0o640, borrowers: [5, 2000].into() };
        let bytes = loan.encode(1000, 0o6);
        assert_eq!(Acl::decode(&bytes, 1000), Some(loan));
        assert_eq!(Acl::decode(&bytes, 1001), None);
    }
}
