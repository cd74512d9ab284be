//! Whose program is at the other end of a connection. Only Linux tells.

use std::net::SocketAddr;

use nix::unistd::Uid;

/// Root can act as anyone, so it is nobody's stranger, and has none.
pub async fn is_another_users(peer: SocketAddr, own_port: u16) -> bool {
    let me = Uid::effective();
    let mut table = String::new();
    for file in ["/proc/net/tcp", "/proc/net/tcp6"] {
        table += &tokio::fs::read_to_string(file).await.unwrap_or_default();
    }
    !me.is_root() && owners(&table, peer.port(), own_port).any(|owner| owner != 0 && owner != me.as_raw())
}

fn owners(table: &str, from: u16, to: u16) -> impl Iterator<Item = u32> {
    let (from, to) = (format!(":{from:04X}"), format!(":{to:04X}"));
    table.lines().filter_map(move |line| match Vec::from_iter(line.split_whitespace())[..] {
        [_, local, remote, _, _, _, _, user, ..] if local.ends_with(&from) && remote.ends_with(&to) => {
            user.parse().ok()
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn the_kernel_names_the_user_who_has_connected() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let table = std::fs::read_to_string("/proc/net/tcp").unwrap();
        let found =
            owners(&table, client.local_addr().unwrap().port(), listener.local_addr().unwrap().port());
        assert_eq!(Vec::from_iter(found), [Uid::effective().as_raw()]);
    }
}
