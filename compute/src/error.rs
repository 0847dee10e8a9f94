//! What can go wrong.

/// A failure that the caller can act on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no usable graphics driver.
    #[error(
        "no graphics adapter found: install a Vulkan driver for your GPU, or the software one \
         (Debian and Ubuntu: mesa-vulkan-drivers; Fedora: mesa-vulkan-drivers; Arch: vulkan-swrast)"
    )]
    NoAdapter,
    /// The device refused or failed a request.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// Something is larger than the device or this library can hold.
    #[error("{what}: {needed} is past the limit of {limit}")]
    Limit {
        /// What was too large, and its unit.
        what: String,
        /// How much was asked for.
        needed: u64,
        /// The most that there can be.
        limit: u64,
    },
    /// An argument or a setting makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// The mesh or instance was removed, or belongs to another scene.
    #[error("the {0} is not in the scene")]
    NotInScene(&'static str),
}

/// This crate's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Fails with [`Error::Limit`] if `needed` is more than `limit`.
    pub fn check_limit(what: &str, needed: u64, limit: u64) -> Result<()> {
        if needed <= limit {
            return Ok(());
        }
        Err(Self::Limit { what: what.to_owned(), needed, limit })
    }

    /// Fails with [`Error::Invalid`] unless `condition` holds.
    pub fn require(condition: bool, message: &str) -> Result<()> {
        condition.then_some(()).ok_or_else(|| Self::Invalid(message.to_owned()))
    }
}
