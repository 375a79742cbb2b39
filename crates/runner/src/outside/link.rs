//! The socket between survlab and one worker.
//!
//! A socket is the only binary channel that base R has on every platform. survlab listens on the
//! loopback address, where any user of the machine can connect. So a caller must first send a
//! secret, which only the worker has, in its environment. Nothing is sent to any other caller, and
//! nothing that it sends is used.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

/// The length of the secret: 128 bits as hexadecimal digits.
const SECRET_BYTES: usize = 32;

/// The most callers that may wait without having sent a secret. A further one displaces the oldest.
const MOST_CALLERS: usize = 8;

/// Whether bytes are to be read from the worker or written to it.
#[derive(Clone, Copy)]
pub(super) enum Transfer {
    Read,
    Write,
}

/// A listener and the worker's connection to it. None of its sockets blocks.
pub(super) struct Link {
    /// This stays open, since a worker connects again if the user's code closes all R's connections.
    listener: TcpListener,
    secret: String,
    worker: Option<TcpStream>,
    /// The callers that have not yet sent a whole secret, the oldest first.
    callers: VecDeque<TcpStream>,
}

impl Link {
    /// Listens on a free port of the loopback address.
    pub fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            listener,
            secret: format!("{:0SECRET_BYTES$x}", rand::random::<u128>()),
            worker: None,
            callers: VecDeque::new(),
        })
    }

    /// What a worker needs to connect: the port and the secret, with a space between them.
    pub fn invitation(&self) -> io::Result<String> {
        let port = self.listener.local_addr()?.port();
        Ok(format!("{port} {}", self.secret))
    }

    /// The count of bytes that `transfer` moved, or `None` if the worker is not ready or not connected.
    pub fn attempt(
        &mut self,
        transfer: impl FnOnce(&mut TcpStream) -> io::Result<usize>,
    ) -> Option<usize> {
        match transfer(self.worker.as_mut()?) {
            Ok(count @ 1..) => return Some(count),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.worker = None,
        }
        None
    }

    /// Waits at most `limit` for a `transfer` to be possible or for a caller, and says whether
    /// either came. A signal also ends the wait.
    pub fn wait(&mut self, transfer: Transfer, limit: Duration) -> bool {
        let event = match transfer {
            Transfer::Read => PollFlags::IN,
            Transfer::Write => PollFlags::OUT,
        };
        let mut sockets = vec![PollFd::new(&self.listener, PollFlags::IN)];
        sockets.extend((self.callers.iter()).map(|caller| PollFd::new(caller, PollFlags::IN)));
        let newcomers = sockets.len();
        sockets.extend(
            self.worker
                .as_ref()
                .map(|worker| PollFd::new(worker, event)),
        );
        let ready = poll(&mut sockets, limit.try_into().ok().as_ref());
        if (sockets[..newcomers].iter()).any(|socket| !socket.revents().is_empty()) {
            self.admit();
        }
        ready.map_or_else(|error| error == rustix::io::Errno::INTR, |count| count > 0)
    }

    /// Takes one new caller, and makes any caller that has sent the secret the worker. A worker sends
    /// its secret in one piece, so a caller that sends anything else is dropped at once.
    fn admit(&mut self) {
        if let Ok((caller, _)) = self.listener.accept()
            && caller
                .set_nonblocking(true)
                .and(caller.set_nodelay(true))
                .is_ok()
        {
            self.callers.push_back(caller);
        }
        for mut caller in std::mem::take(&mut self.callers) {
            let mut sent = [0; SECRET_BYTES];
            match caller.read(&mut sent) {
                Ok(_) if sent == self.secret.as_bytes() => self.worker = Some(caller),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.callers.push_back(caller)
                }
                _ => {}
            }
        }
        if self.callers.len() > MOST_CALLERS {
            self.callers.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn call(link: &mut Link, bytes: &[u8]) -> TcpStream {
        let mut caller = TcpStream::connect(link.listener.local_addr().unwrap()).unwrap();
        caller.write_all(bytes).unwrap();
        assert!(link.wait(Transfer::Read, Duration::from_secs(60)));
        caller
    }

    fn next_byte(link: &mut Link) -> u8 {
        let mut byte = [0];
        while link.attempt(|worker| worker.read(&mut byte)).is_none() {
            assert!(link.wait(Transfer::Read, Duration::from_secs(60)));
        }
        byte[0]
    }

    #[test]
    fn only_a_caller_with_the_secret_is_heard_or_told_anything() {
        let mut link = Link::open().unwrap();
        assert!(link.listener.local_addr().unwrap().ip().is_loopback());
        let (secret, another) = (link.secret.clone(), Link::open().unwrap().secret);
        let mut strangers = Vec::from_iter((0..2 * MOST_CALLERS).map(|_| call(&mut link, b"")));
        for wrong in [&another, &secret[..SECRET_BYTES - 1]] {
            strangers.push(call(&mut link, wrong.as_bytes()));
        }
        let mut worker = call(&mut link, format!("{secret}a").as_bytes());
        assert_eq!(next_byte(&mut link), b'a');

        strangers.push(call(&mut link, format!("{another}x").as_bytes()));
        worker.write_all(b"b").unwrap();
        assert_eq!(next_byte(&mut link), b'b');
        assert_eq!(link.attempt(|worker| worker.write(b"data")), Some(4));
        assert!(link.callers.len() <= MOST_CALLERS);
        drop(link);
        for mut stranger in strangers {
            assert_eq!(stranger.read(&mut [0]).unwrap_or(0), 0);
        }
    }

    #[test]
    fn a_worker_may_connect_again_while_its_child_holds_the_old_connection() {
        let mut link = Link::open().unwrap();
        let secret = link.secret.clone();
        let _held = call(&mut link, format!("{secret}a").as_bytes());
        assert_eq!(next_byte(&mut link), b'a');
        let _again = call(&mut link, format!("{secret}b").as_bytes());
        assert_eq!(next_byte(&mut link), b'b');
    }
}
