//! The Tracy client. It exists only under `--tracy`, so no port is open otherwise.

use std::{thread, time::Duration};

use tracy_client::Client;

use crate::console;

/// The release of Tracy whose protocol the client speaks. It follows the pins in `Cargo.toml`.
pub const TRACY_VERSION: &str = "0.15.0";

/// Keeps the client running. Dropping it sends the profiler whatever is still queued.
pub struct Tracy(());

impl Tracy {
    /// Starts the client if it is wanted. The profiler may connect at any time.
    pub fn start(wanted: bool) -> Option<Self> {
        wanted.then(|| {
            Client::start();
            console::note(&format!("listening on localhost for a Tracy {TRACY_VERSION} profiler"));
            Self(())
        })
    }

    /// Also waits for the profiler, since a command may end before it could connect.
    pub fn start_and_wait(wanted: bool) -> Option<Self> {
        let tracy = Self::start(wanted)?;
        console::note("waiting for it to connect");
        while !Client::is_connected() {
            thread::sleep(Duration::from_millis(20));
        }
        Some(tracy)
    }
}

impl Drop for Tracy {
    fn drop(&mut self) {
        // SAFETY: this is dropped last in its command, when no zone is open and none will be.
        unsafe { tracy_client::sys::___tracy_shutdown_profiler() }
    }
}
